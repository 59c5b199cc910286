"""The trials that a decoder learns from, and those held out to tune and calibrate it."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from bci_zs.layout import Layout
from bci_zs.models.folds import block_folds, class_folds
from bci_zs.models.scaling import midrange, unit_rows

FOLDS = 5
MIN_UNSEEN_CLASSES = 6
# Settings are compared on at most this much, since the cost grows with the cube of either.
TUNING_TRIALS = 1200
TUNING_CLASSES = 200


@dataclass(frozen=True, eq=False)
class Split:
    X: np.ndarray  # (trials, features) float32, shared by every split
    classes: np.ndarray  # (trials,) rows of the table
    blocks: np.ndarray  # (trials,)
    table: np.ndarray  # (all classes, attributes), raw
    layout: Layout
    train: np.ndarray  # trial numbers, as is test
    test: np.ndarray = field(default_factory=lambda: np.zeros(0, int))
    unseen: bool = False  # whether whole classes are held out

    @cached_property
    def trained(self) -> np.ndarray:
        """The trained classes' rows of the table."""
        return np.unique(self.classes[self.train])

    @cached_property
    def members(self) -> np.ndarray:
        """Each training trial's place in `trained`."""
        return np.searchsorted(self.trained, self.classes[self.train])

    @cached_property
    def counts(self) -> np.ndarray:
        return np.bincount(self.members)

    @cached_property
    def attributes(self) -> np.ndarray:
        """The trained classes' attributes on the paper's scale."""
        return unit_rows(self.table[self.trained] - midrange(self.table))

    @cached_property
    def candidates(self) -> np.ndarray:
        """Unseen classes are ranked among each other only, so that favouring them gains nothing."""
        return np.unique(self.classes[self.test]) if self.unseen else self.trained

    @cached_property
    def truth(self) -> np.ndarray:
        """Each test trial's place in `candidates`."""
        return np.searchsorted(self.candidates, self.classes[self.test])

    def columns(self, kind: str) -> np.ndarray:
        """The input columns of one kind of features."""
        parts = {"bands": self.layout.band_columns, "waveform": self.layout.waveform_columns}
        return np.arange(self.X.shape[1], dtype=np.int64)[parts.get(kind, slice(None))]


def validation_splits(whole: Split) -> list[Split]:
    """Folds of classes and folds of blocks, as far as the training trials can give them."""
    trials = whole.train
    splits = []
    if len(whole.trained) >= MIN_UNSEEN_CLASSES and _relates_classes(whole.attributes):
        for held in class_folds(whole.members, FOLDS):
            splits.append(replace(whole, train=trials[~held], test=trials[held], unseen=True))
    for held in block_folds(whole.blocks[trials], FOLDS):
        known = np.isin(whole.members, whole.members[~held])
        if (held & known).any() and len(np.unique(whole.members[~held])) > 1:
            splits.append(replace(whole, train=trials[~held], test=trials[held & known]))
    return splits


def tuning_sample(whole: Split) -> Split:
    """A fixed random part of a large training set, and all of any other."""
    if len(whole.trained) <= TUNING_CLASSES and len(whole.train) <= TUNING_TRIALS:
        return whole
    rng = np.random.default_rng(0)
    kept = rng.permutation(len(whole.trained))[:TUNING_CLASSES]
    shuffled = rng.permutation(np.flatnonzero(np.isin(whole.members, kept)))
    # Taking classes in turn keeps the rare ones.
    turns = np.argsort(_showings(whole.members[shuffled]), kind="stable")
    trials = whole.train[np.sort(shuffled[turns[:TUNING_TRIALS]])]
    X, classes, blocks = whole.X[trials], whole.classes[trials], whole.blocks[trials]
    return replace(
        whole, X=X, classes=classes, blocks=usable_blocks(classes, blocks), train=np.arange(len(X))
    )


def usable_blocks(classes: np.ndarray, blocks: np.ndarray | None) -> np.ndarray:
    """The given blocks if most trials' classes recur in another; otherwise each class's trials in order."""
    counts = np.bincount(classes)
    if blocks is not None:
        blocks = np.unique(blocks, return_inverse=True)[1]
        blocks_per_class = np.bincount(np.unique(np.column_stack([classes, blocks]), axis=0)[:, 0])
        if np.mean(blocks_per_class[classes] > 1) >= 0.5:
            return blocks
    return _showings(classes) * min(counts.max(), 10) // counts[classes]


def _showings(classes: np.ndarray) -> np.ndarray:
    """For each trial, how many earlier trials had its class."""
    order = np.argsort(classes, kind="stable")
    showings = np.empty_like(order)
    showings[order] = np.arange(len(order)) - np.searchsorted(classes[order], classes[order])
    return showings


def _relates_classes(attributes: np.ndarray) -> bool:
    """False for an identity table, in which no class is nearer to one than to another."""
    return bool(np.ptp((attributes @ attributes.T)[np.triu_indices(len(attributes), 1)]) > 1e-9)
