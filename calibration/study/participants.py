"""Which of the files given to `compare` belong to one participant."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

Grouping = Literal["auto", "files", "one"]

WHOLE_SESSIONS = (".npz", ".mat")
BIDS_SUBJECT = re.compile(r"(?<![A-Za-z0-9])sub-[A-Za-z0-9]+")


def group_files(paths: Sequence[Path], grouping: Grouping = "auto") -> dict[str, list[Path]]:
    """Each participant's name and files, in the order given.

    With "auto", files whose names carry the same BIDS label (sub-01) are one participant. Of the others,
    each trial table or .mat file is one, and so are the recordings or runs of each folder.
    """
    groups: dict[object, list[Path]] = {}
    for path in paths:
        groups.setdefault(_key(path, grouping), []).append(path)
    names = [key if isinstance(key, str) else _name(files) for key, files in groups.items()]
    return {
        name if names.count(name) == 1 else str(files[0]): files
        for name, files in zip(names, groups.values(), strict=True)
    }


def _key(path: Path, grouping: Grouping) -> object:
    if grouping == "one":
        return None
    if grouping == "auto" and (label := BIDS_SUBJECT.search(path.name)):
        return label.group()
    alone = grouping == "files" or path.suffix.lower() in WHOLE_SESSIONS
    return path.absolute() if alone else path.absolute().parent


def _name(files: list[Path]) -> str:
    return files[0].name if len(files) == 1 else files[0].resolve().parent.name or str(files[0])
