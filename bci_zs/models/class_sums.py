"""Each class's share of the sums that selectors need, so that leaving a class out is a subtraction."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

# Subtraction leaves rounding behind. A spread this far below the sums it came from is none at all.
ROUNDING = 1e-12
PIECE = 1024


class ClassSums:
    """Trials summed by class, for one fold that trains on every class or, with `leave_out`, one per class.

    X is (trials, features), classes and blocks are (trials,), and attributes has a row per class number.
    Fold k leaves out the kth class that has trials.
    """

    def __init__(
        self, X: np.ndarray, classes: np.ndarray, blocks: np.ndarray, attributes: np.ndarray, leave_out: bool
    ) -> None:
        shown, self.classes, counts = np.unique(classes, return_inverse=True, return_counts=True)
        self.X, self.blocks, self.leave_out = X, blocks, leave_out
        self.attributes = np.asarray(attributes, dtype=np.float64)[shown]
        self.counts = counts[:, None].astype(np.float64)  # (classes, 1)
        self.n_trials = self.total(self.counts)  # (folds, 1)

    def columns(self, which: slice | np.ndarray) -> "ClassSums":
        """The same folds, on some of the features."""
        return ClassSums(self.X[:, which], self.classes, self.blocks, self.attributes, self.leave_out)

    def pieces(self) -> Iterator["ClassSums"]:
        """The features in runs of `PIECE`, whose sums fit in the processor's cache."""
        if self.X.shape[1] <= PIECE:
            yield self
        else:
            yield from (self.columns(slice(at, at + PIECE)) for at in range(0, self.X.shape[1], PIECE))

    def total(self, shares: np.ndarray) -> np.ndarray:
        """(classes, n) -> (folds, n): the sum over each fold's training classes."""
        everything = shares.sum(axis=0, keepdims=True)
        return everything - shares if self.leave_out else everything

    def class_means(self, values: np.ndarray, trials: np.ndarray) -> np.ndarray:
        """(all trials, n) -> (classes, n): means over the given trials, and zero for a class with none."""
        classes = self.classes[trials]
        weights = 1 / np.bincount(classes)[classes]
        return csr_array((weights, (classes, trials)), shape=(len(self.counts), len(values))) @ values

    def spread(self, values: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each fold's weighted mean of (classes, n) values, and their sum of squares about that mean."""
        weighted = weights * values
        sums, squares = self.total(weighted), self.total(weighted * values)
        mean = sums / np.maximum(self.total(weights), 1)
        spread = squares - sums * mean
        spread[spread <= ROUNDING * squares.max(axis=0)] = 0
        return mean, spread

    def encoding_inverse(self, penalty: float) -> np.ndarray:
        """G⁻¹ (classes, classes) for G = AAᵀ + penalty / counts, over all classes.

        Ridge from attributes to trials is kernel ridge on the class means M with this G. Predicting each
        class from all the others errs by G⁻¹M over the diagonal of G⁻¹.
        """
        return np.linalg.inv(self.attributes @ self.attributes.T + np.diag(penalty / self.counts[:, 0]))

    @cached_property
    def centred(self) -> np.ndarray:
        """(trials, features) in float64, centred on all trials so that offsets cost no precision."""
        return self.X - self.X.mean(axis=0, dtype=np.float64)

    @cached_property
    def means(self) -> np.ndarray:
        """(classes, features), of the centred trials."""
        return self.class_means(self.centred, np.arange(len(self.X)))

    @cached_property
    def between(self) -> np.ndarray:
        """(folds, features): the sum of squares that lies between classes."""
        return self.spread(self.means, self.counts)[1]

    @cached_property
    def within(self) -> np.ndarray:
        """(folds, features): the sum of squares that lies within classes."""
        residuals = self.centred - self.means[self.classes]
        residuals *= residuals
        return self.total(self.counts * self.class_means(residuals, np.arange(len(residuals))))

    @cached_property
    def varies(self) -> np.ndarray:
        """(folds, features): whether the feature takes more than one value on the training trials."""
        return self.between + self.within > ROUNDING * np.einsum("tf,tf->f", self.centred, self.centred)
