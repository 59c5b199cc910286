"""Labelled trials as features: what training, validation and the study all start from."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from bci_zs.layout import Layout
from bci_zs.online.inputs import Montage, VoxelGrid

MAX_BLOCKS = 10


@dataclass(frozen=True, eq=False)
class Trials:
    """Rows are in the order in which the trials happened."""

    features: np.ndarray  # (trials, features), float32 and finite
    labels: np.ndarray  # (trials,) class names, spelled as in the attribute table
    blocks: np.ndarray  # (trials,) whole numbers from 0
    layout: Layout = field(default_factory=Layout)
    origin: Montage | VoxelGrid | None = None  # what a model needs to get the same features again
    notes: tuple[str, ...] = ()  # what was left out, rejected or chosen on the way, in sentences
    # Where labels shaped the features (the fMRI lag): all features again, from (labels, training rows) alone.
    refit: Callable[[np.ndarray, np.ndarray], np.ndarray] | None = None


def assign_blocks(labels: np.ndarray, files: np.ndarray) -> np.ndarray:
    """Several files are one block each. In a single file, a class's nth showing is in block n.

    Neighbouring showings are merged so that there are at most `MAX_BLOCKS`.
    """
    numbers = np.unique(files, return_inverse=True)[1]
    if numbers.any():
        return numbers
    showings = np.zeros(len(labels), int)
    for label in np.unique(labels):
        where = labels == label
        count = where.sum()
        showings[where] = np.arange(count) * min(count, MAX_BLOCKS) // count
    return showings
