"""What the flow and its workers say to each other, besides a session's own messages and events."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from bci_zs.display.preview import Spectrum
from bci_zs.stream import Signal

if TYPE_CHECKING:
    from calibration.gui.plan import Plan


# To acquisition. It also takes a `Marker` to send out, and the intents of the live display.


@dataclass(frozen=True)
class Record:
    plan: Plan
    path: Path


@dataclass(frozen=True)
class Decode:
    model: Path
    path: Path  # of the recording
    markers: str | None  # an outside marker stream
    candidates: tuple[str, ...]  # every class if empty


@dataclass(frozen=True)
class Rest:
    """Stop recording or decoding, and stay connected."""


# From acquisition. It also sends each `Sweep` of the traces.


@dataclass(frozen=True)
class Connected:
    signal: Signal
    names: list[str]
    groups: list[str]  # as guessed


@dataclass(frozen=True)
class Health:
    faults: dict[int, str]  # why each unusable channel is so
    sizes: np.ndarray  # (channels,) standard deviations, in microvolts where units were declared
    spectrum: Spectrum


@dataclass(frozen=True)
class FileMarkers:
    """How often each marker is in the first of the recordings that were opened."""

    counts: dict[str, int]


@dataclass(frozen=True)
class Started:
    """Recording or decoding has begun, so a marker sent from now on is in the file."""

    path: Path


@dataclass(frozen=True)
class Captured:
    """A calibration trial's epoch has ended."""

    label: str | None
    problem: str | None


@dataclass(frozen=True)
class Strays:
    """The markers so far that name no class."""

    texts: tuple[str, ...]


@dataclass(frozen=True)
class Resting:
    """Nothing is being recorded or decoded, and the file is closed."""


# From analysis.


@dataclass(frozen=True)
class Score:
    """A rank accuracy, in percent. Chance is 50."""

    value: float
    low: float
    high: float
    top1: float
    candidates: int


@dataclass(frozen=True)
class BlockScore:
    blocks: int
    trials: int
    unseen: Score | None  # None if the classes are too few


@dataclass(frozen=True)
class Progress:
    stage: str
    done: int = 0
    total: int = 0  # 0 if unknown


@dataclass(frozen=True)
class Trained:
    path: Path
    description: str
    notes: tuple[str, ...]
    classes: tuple[str, ...]  # those that it was trained on
    channels: dict[str, float]  # each one's share of the influence on rankings
    bands: dict[str, float]
    times: dict[str, float]


@dataclass(frozen=True)
class Validated:
    measure: str  # "unseen" or "seen"
    score: Score | None


@dataclass(frozen=True)
class Failure:
    text: str
