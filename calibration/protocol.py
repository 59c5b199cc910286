"""What the participant is shown, in which order and for how long. The defaults are the paper's."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from PIL import Image
from pydantic import Field

from bci_zs.errors import InputError, listing
from bci_zs.names import name_key
from bci_zs.settings import Section
from bci_zs.simulation import PAPER_CLASSES

PICTURE_SUFFIXES = frozenset({".png", ".jpg", ".jpeg", ".bmp", ".gif", ".webp"})
QUICK = {"blocks": 3, "stimulus_s": 0.5, "fixation_min_s": 0.4, "fixation_max_s": 0.6}  # for practice
UNSEEN_CLASSES = 20


class Protocol(Section):
    shown: tuple[str, ...] = ()
    unseen: tuple[str, ...] = ()  # never shown in calibration, and cued once decoding is live
    blocks: int = Field(default=6, ge=1)  # each shows every class once, in a new order
    stimulus_s: float = Field(default=1.0, gt=0)
    fixation_min_s: float = Field(default=3.5, gt=0)
    fixation_max_s: float = Field(default=4.5, gt=0)
    pictures: Path | None = None  # a folder with a picture named for each class; words if None
    patch: bool = False  # a corner that is white during a stimulus, for a photodiode
    seed: int = 0

    def edited(self, **changes: Any) -> Self:
        """The newest choice wins: a class leaves the other list, and a fixation limit pushes the other."""
        values = dict(self) | changes
        chosen, other = ("unseen", "shown") if "unseen" in changes else ("shown", "unseen")
        taken = set(values[chosen])
        values[other] = tuple(name for name in values[other] if name not in taken)
        if values["fixation_min_s"] > values["fixation_max_s"]:
            newest = changes.get("fixation_min_s", values["fixation_max_s"])
            values["fixation_min_s"] = values["fixation_max_s"] = newest
        return self.model_validate(values)

    @property
    def trial_s(self) -> float:
        return self.stimulus_s + (self.fixation_min_s + self.fixation_max_s) / 2

    @property
    def trials(self) -> int:
        return self.blocks * len(self.shown)


def default_classes(table: tuple[str, ...]) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Classes to show and to keep unseen: the paper's 60 if the table has them, and up to 20 others."""
    shuffled = [table[row] for row in np.random.default_rng(0).permutation(len(table))]
    shown = set(PAPER_CLASSES)
    if not shown < set(table) or len(table) < len(shown) + 2:
        shown = set(shuffled[: min(len(shown), max(8, len(table) * 3 // 4))])
    unseen = set([name for name in shuffled if name not in shown][:UNSEEN_CLASSES])
    return tuple(name for name in table if name in shown), tuple(name for name in table if name in unseen)


class Cue(NamedTuple):
    name: str
    fixation_s: float  # before it


def cue(protocol: Protocol, classes: tuple[str, ...], trial: int) -> Cue:
    """Trial number `trial`, from 0. It depends on nothing else, so a calibration can go on from any trial."""
    block, place = divmod(trial, len(classes))
    random = np.random.default_rng([protocol.seed, block])
    order, shares = random.permutation(len(classes)), random.random(len(classes))
    spread_s = protocol.fixation_max_s - protocol.fixation_min_s
    return Cue(classes[order[place]], protocol.fixation_min_s + spread_s * float(shares[place]))


def find_pictures(folder: Path, classes: tuple[str, ...]) -> dict[str, Path]:
    """Each class's picture: the file in the folder that is named after it."""
    try:
        files = sorted(file for file in folder.iterdir() if file.suffix.lower() in PICTURE_SUFFIXES)
    except OSError as error:
        raise InputError(f"Cannot read the folder {folder}: {error.strerror}.") from error
    by_name = {name_key(file.stem): file for file in files}
    if missing := [name for name in classes if name_key(name) not in by_name]:
        raise InputError(
            f"{folder} has no picture of {listing(missing, 5)}. Name each file after its class, such as "
            f"{missing[0]}.png, or untick those classes."
        )
    return {name: _checked(by_name[name_key(name)]) for name in classes}


def _checked(picture: Path) -> Path:
    try:
        Image.open(picture).close()
    except (OSError, Image.DecompressionBombError) as error:
        raise InputError(
            f"{picture} cannot be read as a picture. Replace it, or untick its class."
        ) from error
    return picture


def duration_text(seconds: float) -> str:
    minutes = round(seconds / 60)
    if minutes >= 60:
        return f"{minutes // 60} h {minutes % 60} min"
    return f"{minutes} min" if seconds >= 90 else f"{seconds:.0f} s"


@dataclass
class Presentation:
    """Steps through fixations and stimuli as it is told the time. It starts paused."""

    protocol: Protocol
    classes: tuple[str, ...]
    total: float = math.inf
    done: int = 0  # stimuli that have reached the screen
    paused: bool = True
    stimulus: str | None = None  # what should be on the screen; the cross if None
    deadline: float | None = None

    @property
    def finished(self) -> bool:
        return self.done >= self.total and self.stimulus is None

    @property
    def upcoming(self) -> Cue:
        return cue(self.protocol, self.classes, self.done)

    def advance(self, now: float) -> bool:
        """True if a stimulus is due: draw it, then call `shown`. A pause lets the current stimulus finish."""
        due = self.deadline is not None and now >= self.deadline
        if self.stimulus is not None:
            if not due:
                return False
            self.stimulus = self.deadline = None
        if self.paused or self.finished:
            self.deadline = None
        elif self.deadline is None:
            self.deadline = now + self.upcoming.fixation_s
        elif due:
            self.stimulus, self.deadline = self.upcoming.name, None
        return self.stimulus is not None

    def shown(self, now: float) -> None:
        self.done += 1
        self.deadline = now + self.protocol.stimulus_s
