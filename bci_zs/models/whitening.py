"""The noise model: which features matter, and how their errors vary together."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from bci_zs.models.scaling import class_means
from bci_zs.models.splits import Split

NEGLIGIBLE = 0.002  # the weakest features, which together hold this share of the weight, are dropped
POOLING = 0.75  # how far a feature on a grid is judged by its row and column, and not by itself


class Products(NamedTuple):
    """Whitened inner products with the trained classes' means."""

    trials: np.ndarray  # (test trials, trained)
    means: np.ndarray  # (trained, trained)


class Noise:
    """The training trials' class means, and their errors about the responses that `fitted` expects.

    Each feature is scaled to unit error and then by its relevance to the power `sharpness`. With C the
    covariance of the errors so scaled, products are taken through (C + shrinkage I)⁻¹ (1 + shrinkage).
    """

    def __init__(self, split: Split, features: np.ndarray, fitted: np.ndarray, rows: int) -> None:
        """`features` is (all trials, features), the latter forming a grid with so many `rows`."""
        errors = features[split.train]
        self.centre = errors.mean(axis=0)
        errors -= self.centre
        self._test = features[split.test] - self.centre
        self._means = class_means(errors, split.members, len(fitted))
        expected = fitted @ self._means
        errors -= expected[split.members]
        self._errors = errors
        variance = np.einsum("tf,tf->f", errors, errors) / len(errors)
        signal = np.maximum(np.einsum("kf,kf->f", self._means, expected) / len(fitted), 0)
        total = variance + signal + 1e-12
        self._variance = variance + 1e-3 * total
        self._relevance = _pool((signal / total).reshape(rows, -1)).astype(float) + 1e-6
        self._varies = total > 1e-10

    def products(self, sharpness: float, shrinkages: Sequence[float]) -> Iterator[Products]:
        kept, gain = self._weigh(sharpness)
        errors, means, test = (_scale(part, kept, gain) for part in (self._errors, self._means, self._test))
        for result in _whitened_products(errors, means, np.concatenate([test, means]), shrinkages):
            yield Products(result[: len(test)], result[len(test) :])

    def weights(self, sharpness: float, shrinkage: float) -> tuple[np.ndarray, np.ndarray]:
        """The (trained, features) map from a centred trial to its products, and the means' own products."""
        kept, gain = self._weigh(sharpness)
        errors, means = (_scale(part, kept, gain) for part in (self._errors, self._means))
        weights = np.zeros(self._means.shape)
        weights[:, kept] = next(_whitened_products(errors, means, None, [shrinkage])).T * gain
        return weights, weights @ self._means.T

    def _weigh(self, sharpness: float) -> tuple[np.ndarray, np.ndarray]:
        """The features that count, and their gains. Those that hold the weight get errors of about one."""
        power = (self._relevance / self._relevance.max()) ** (2 * sharpness) * self._varies
        order = np.argsort(power, kind="stable")
        shares = np.cumsum(power[order])
        kept = np.flatnonzero(power >= power[order[np.searchsorted(shares, NEGLIGIBLE * shares[-1])]])
        power = power[kept] * power.sum() / (power @ power + 1e-30)
        return kept, np.sqrt(power / self._variance[kept]).astype(np.float32)


def _scale(part: np.ndarray, kept: np.ndarray, gain: np.ndarray) -> np.ndarray:
    scaled = part.take(kept, axis=1)
    scaled *= gain
    return scaled


def _pool(grid: np.ndarray) -> np.ndarray:
    shared = np.outer(grid.mean(axis=1), grid.mean(axis=0)) / (grid.mean() + 1e-30)
    return (grid ** (1 - POOLING) * shared**POOLING).ravel()


def _whitened_products(
    errors: np.ndarray, means: np.ndarray, probes: np.ndarray | None, shrinkages: Sequence[float]
) -> Iterator[np.ndarray]:
    """For each shrinkage s, (1 + s) probes (C + s I)⁻¹ meansᵀ. None stands for the identity.

    With more features than trials, Woodbury's identity keeps the system at trials × trials.
    """
    trials, wide = len(errors), errors.shape[1] > len(errors)
    if wide:
        gram, right = errors @ errors.T, errors @ means.T
        plain, crossed = (means.T, errors.T) if probes is None else (probes @ means.T, probes @ errors.T)
    else:
        gram, right = errors.T @ errors, trials * means.T
    for shrinkage in shrinkages:
        shrunk = gram.astype(float)
        shrunk.flat[:: len(gram) + 1] += shrinkage * trials
        factor = cho_factor(shrunk.T, lower=True, overwrite_a=True, check_finite=False)
        solved = cho_solve(factor, right, check_finite=False).astype(np.float32)
        if wide:
            yield (plain - crossed @ solved) * (1 + 1 / shrinkage)
        else:
            yield (solved if probes is None else probes @ solved) * (1 + shrinkage)
