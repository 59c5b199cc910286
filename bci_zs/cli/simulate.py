"""`bci-zs simulate`."""

import random
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option, echo

from bci_zs.cli.options import Local
from bci_zs.errors import InputError
from bci_zs.lsl.local import stay_local
from bci_zs.simulation import PAPER_CLASSES

if TYPE_CHECKING:
    from bci_zs.io.recording import Recording


def simulate(
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE", help="Write a new .xdf or .fif file.")
    ] = None,
    attributes: Annotated[
        Path | None, Option(metavar="TABLE", help="The table the brain is tuned to; built-in by default.")
    ] = None,
    classes: Annotated[
        int | None,
        Option(min=1, metavar="N", help="Show the table's first N classes: 60 in a file, all in a stream."),
    ] = None,
    blocks: Annotated[int, Option(min=1, metavar="N", help="How often each class is shown.")] = 6,
    interval: Annotated[float, Option(metavar="SECONDS", help="From one onset to the next, ±10%.")] = 5.0,
    channels: Annotated[int, Option(metavar="N", help="How many electrodes.")] = 64,
    rate: Annotated[float, Option(metavar="HZ", help="The sampling rate, from 160 to 30000.")] = 1000.0,
    seed: Annotated[int, Option(min=0, metavar="N", help="Which participant.")] = 0,
    noise_seed: Annotated[
        int | None, Option(min=0, metavar="N", help="Which session: 0 in a file, a fresh one in a stream.")
    ] = None,
    local: Local = False,
) -> None:
    """Simulate an ECoG session, as a file or as live LSL streams.

    The same --seed, --channels and --attributes give the same participant, so a model trained on the
    file decodes the stream.
    """
    from bci_zs.io.tables.attributes import read_attributes
    from calibration.practice import simulated_recording

    if local:
        stay_local()
    table = read_attributes(attributes)
    if classes and classes > len(table):
        raise InputError(f"Cannot show {classes} classes: the attribute table has {len(table)}.")
    shown = list(table.index[: classes or (len(PAPER_CLASSES) if output else None)])
    if noise_seed is None:
        noise_seed = 0 if output else random.randrange(1, 2**31)
    recording = simulated_recording(table, shown, blocks, channels, rate, interval, seed, noise_seed)
    summary = (
        f"simulated ECoG, {len(shown)} classes x {blocks} blocks, {channels} channels at {rate:g} Hz, "
        f"{recording.n_samples / rate / 60:.1f} minutes (seed {seed}, noise seed {noise_seed})"
    )
    if output:
        _write(output, recording)
        echo(f"{output}: {summary}.")
    else:
        _stream(recording, summary)


def _write(path: Path, recording: "Recording") -> None:
    if path.exists():
        raise InputError(f"{path} exists already. Choose another name, or delete it first.")
    if path.suffix.lower() == ".xdf":
        from bci_zs.io.xdf_writer import write_xdf

        write_xdf(path, recording)
    elif path.suffix == ".fif":
        from bci_zs.io.fif_writer import write_fif

        write_fif(path, recording)
    else:
        raise InputError(f"Cannot write a recording to {path}. End its name with .xdf or .fif.")


def _stream(recording: "Recording", summary: str) -> None:
    from bci_zs.session.broadcast import broadcast
    from bci_zs.session.terminal import say

    say(f"Streaming {summary}. Ctrl-C stops.")
    broadcast(recording, say=say)
