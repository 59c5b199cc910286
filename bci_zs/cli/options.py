"""The arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

Data = Annotated[list[Path], Argument(metavar="DATA...", help="Recordings, fMRI runs or trial tables.")]
ModelFile = Annotated[Path, Argument(metavar="MODEL", help="A model written by train or calibrate.")]
Attributes = Annotated[
    str | None,
    Option(
        metavar="TABLE", help="The attribute table: built-in by default, 'none' for plain classification."
    ),
]
Config = Annotated[
    str | None, Option(metavar="PRESET|FILE", help="A preset (ecog, eeg, fmri, paper) or a TOML file.")
]
Overrides = Annotated[
    list[str] | None, Option("--set", metavar="KEY=VALUE", help="One setting, such as epoch.stop_s=1.2.")
]
Candidates = Annotated[
    Path | None,
    Option(
        metavar="TABLE",
        help="Rank these classes: an attribute table, a list of names, 'trained' or 'unseen'.",
    ),
]
Mask = Annotated[Path | None, Option(metavar="FILE", help="The brain mask of fMRI data; computed if absent.")]
Headless = Annotated[bool, Option("--headless", help="Use the terminal, not a window.")]
Out = Annotated[Path | None, Option(metavar="FILE.jsonl", help="Also write the events here, one per line.")]
Top = Annotated[int, Option(min=0, metavar="N", help="Classes in each ranking; 0 for all.")]
Every = Annotated[
    float | None, Option(min=0.004, metavar="SECONDS", help="Also rank the latest window this often.")
]
Local = Annotated[bool, Option("--local", help="Keep LSL on this computer.")]
Json = Annotated[bool, Option("--json", help="Print one JSON object.")]
Report = Annotated[Path | None, Option(metavar="FILE.html", help="Write a self-contained report.")]
