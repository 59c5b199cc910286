"""A parcellation and the ways in which it could be split next."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

Fold = tuple[np.ndarray, np.ndarray]  # training trials, test trials


@dataclass(frozen=True, eq=False)
class Splits:
    """Each split replaces one column of `means` by its two children.

    A parent is `children @ shares`, so a split adds `children (I − shares sharesᵀ) childrenᵀ` to the
    trials' linear kernel. That is positive and of rank two: to a model with an L2 penalty, the split is
    the same as keeping the parent and adding two columns. Every fast path rests on this.
    """

    means: np.ndarray  # (trials, parcels)
    parents: np.ndarray  # (splits,) columns of `means`
    children: np.ndarray  # (splits, trials, 2) their means
    shares: np.ndarray  # (splits, 2) of the parent's voxels

    def after(self, split: int) -> np.ndarray:
        """(trials, parcels + 1) the means once that split is made."""
        return np.hstack([np.delete(self.means, self.parents[split], axis=1), self.children[split]])

    @cached_property
    def mixing(self) -> np.ndarray:
        """(splits, 2, 2) the square root of I − shares sharesᵀ."""
        outer = self.shares[:, :, None] * self.shares[:, None, :]
        return np.eye(2) - outer / (1 + np.sqrt(2 * outer[:, :1, 1:]))

    @cached_property
    def added(self) -> np.ndarray:
        """(splits, trials, 2) the two columns that stand for each split."""
        return self.children @ self.mixing

    def centred(self, train: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """`means` and `added`, less their averages over the training trials."""
        weights = np.bincount(train, minlength=len(self.means)) / len(train)
        return self.means - weights @ self.means, self.added - (weights @ self.added)[:, None]
