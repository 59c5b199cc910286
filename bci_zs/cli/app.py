"""The `bci-zs` command: its subcommands, and how errors reach the user."""

import io
import sys
from importlib import import_module

import typer

from bci_zs.errors import InputError

COMMANDS = (
    "demo", "calibrate", "train", "run", "replay", "evaluate", "compare", "parcellate", "embed",
    "inspect", "streams", "doctor", "simulate", "play",
)  # fmt: skip

app = typer.Typer(
    help="Rank what a person sees or thinks of, live, among classes that were never trained on.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
app.callback()(lambda: None)
for name in COMMANDS:
    app.command()(getattr(import_module(f"bci_zs.cli.{name}"), name))


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")  # class names may be beyond a console's character set
    try:
        app(prog_name="bci-zs")
    except InputError as error:
        sys.exit(f"Error: {error}")
