"""bci-zs calibrate"""

from pathlib import Path
from typing import Annotated

from typer import Option

from bci_zs.cli.options import Config, Local, Overrides
from bci_zs.display.screen import screen_problem
from bci_zs.errors import InputError
from bci_zs.lsl.local import stay_local


def calibrate(
    attributes: Annotated[
        Path | None, Option(metavar="TABLE", help="The attribute table: built-in by default.")
    ] = None,
    config: Config = None,
    overrides: Overrides = None,
    local: Local = False,
) -> None:
    """Go from an amplifier to live decoding, in a window."""
    if attributes and attributes.name.lower() == "none":
        raise InputError("calibrate needs an attribute table. For plain classification, use: bci-zs train")
    if problem := screen_problem():
        raise InputError(f"{problem} Without a window, calibrate from files with: bci-zs train")
    if local:
        stay_local()
    from bci_zs.io.settings_file import load_settings
    from calibration.gui.flow import Flow
    from calibration.gui.window import show

    show(Flow(load_settings(config, overrides), attributes, Path("recordings")))
