"""bci-zs play"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from bci_zs.cli.options import Config, Local, Overrides
from bci_zs.lsl.local import stay_local


def play(
    file: Annotated[Path, Argument(help="A recording.")],
    speed: Annotated[float, Option(min=0.01, metavar="X", help="Times real time.")] = 1.0,
    name: Annotated[
        str | None, Option(help="The signal stream's name; the markers' ends in -markers.")
    ] = None,
    config: Config = None,
    overrides: Overrides = None,
    local: Local = False,
) -> None:
    """Send a recording as LSL streams, once a reader connects."""
    from dataclasses import replace

    if local:
        stay_local()
    from bci_zs.io.formats.readers import open_recording
    from bci_zs.io.settings_file import load_settings
    from bci_zs.session.broadcast import broadcast
    from bci_zs.session.terminal import say

    recording = open_recording(file, load_settings(config, overrides))
    for note in recording.notes:
        say(note)
    broadcast(replace(recording, signal=replace(recording.signal, name=name or file.stem)), speed, say)
