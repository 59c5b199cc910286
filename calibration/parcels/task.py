"""What `parcellate` is asked to predict, from which voxels, and which trials are left out together."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from bci_zs.errors import InputError, listing
from bci_zs.io.data_kind import data_kind
from bci_zs.io.formats.bids import MISSING
from bci_zs.io.tables.numbers import to_number
from bci_zs.online.inputs import VoxelGrid
from bci_zs.settings import Settings
from calibration.data.fmri import class_labels, scan_trials
from calibration.data.scans import read_scans
from calibration.data.trials import assign_blocks

MOST_CODES = 10  # this many distinct whole numbers are taken for class codes
FEWEST_TRIALS = 12


@dataclass(frozen=True, eq=False)
class Task:
    X: np.ndarray  # (trials, voxels)
    y: np.ndarray  # (trials,) class names, or numbers
    groups: np.ndarray  # (trials,) whole numbers from 0
    group_kind: str  # "participants", "runs" or "blocks"
    grid: VoxelGrid
    notes: tuple[str, ...]
    refit: Callable[[np.ndarray, np.ndarray], np.ndarray] | None  # as in Trials

    @property
    def classes(self) -> list[str]:
        """Empty if the target is numeric."""
        return [] if self.y.dtype.kind == "f" else np.unique(self.y).tolist()


def load_task(
    paths: Sequence[Path], settings: Settings, mask: Path | None, column: str | None, numeric: bool | None
) -> Task:
    """The target is `column`, by default the label. With `numeric` None, its values say what it is."""
    if data_kind(paths) == "recording":
        raise InputError(f"{paths[0]} has no voxels. Give NIfTI images, Mitchell's .mat or a trial table.")
    paths = list({path.resolve(): path for path in paths}.values())  # a repeat would both train and test
    scans = read_scans(paths, settings, mask)
    markers = settings.markers.model_copy(update={"column": column or settings.markers.column})
    rows, y, notes = _read_target(scans.labels(markers), numeric, settings)
    _check_target(y)

    trials, kept = scan_trials(scans, rows, y, None, settings)
    participants = np.unique(scans.participants()[rows[kept]], return_inverse=True)[1]
    if participants.any():
        groups, kind = participants, "participants"
    elif trials.blocks.any():
        groups, kind = trials.blocks, "runs" if scans.are_runs and len(paths) > 1 else "blocks"
    else:
        groups, kind = (
            assign_blocks(trials.blocks if y.dtype.kind == "f" else y[kept], trials.blocks),
            "blocks",
        )
    assert isinstance(trials.origin, VoxelGrid)
    return Task(trials.features, y[kept], groups, kind, trials.origin, (*notes, *trials.notes), trials.refit)


def _read_target(
    texts: list[str], numeric: bool | None, settings: Settings
) -> tuple[np.ndarray, np.ndarray, tuple[str, ...]]:
    """Which trials have a target, their classes or numbers, and notes."""
    numbers = np.array([to_number(text) for text in texts])
    rows = np.flatnonzero(np.isfinite(numbers))
    words = sorted(set(np.delete(texts, rows)) - set(MISSING))
    if numeric and words:
        raise InputError(f"The target is not numeric: it holds {listing(words)}.")
    undecided = numeric is None and not words and not settings.markers.map
    distinct = np.unique(numbers[rows])
    if numeric or (undecided and (len(distinct) > MOST_CODES or (distinct % 1).any())):
        missing = len(texts) - len(rows)
        return rows, numbers[rows], (f"Left out {missing} trials with no target.",) if missing else ()
    labels, notes = class_labels(texts, None, settings)
    if undecided:
        notes += ("The target's values are taken as classes. To predict them as numbers, add --numeric.",)
    return np.flatnonzero(labels != ""), labels[labels != ""], notes


def _check_target(y: np.ndarray) -> None:
    if len(y) < FEWEST_TRIALS:
        raise InputError(f"There are {len(y)} trials with a target, and validation needs {FEWEST_TRIALS}.")
    values, counts = np.unique(y, return_counts=True)
    if len(values) < 2:
        raise InputError(f"Every trial has the target {values[0]}. Name another column with --target.")
    if y.dtype.kind != "f" and np.median(counts) < 2:
        raise InputError("Most classes have a single trial, so they cannot be both trained and tested.")
