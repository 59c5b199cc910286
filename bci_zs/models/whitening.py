"""The noise model: which features matter, and how their errors vary together."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from bci_zs.models.scaling import class_means
from bci_zs.models.splits import Split

NEGLIGIBLE = 0.002  # the features that together hold this share of the weight are dropped


class Products(NamedTuple):
    """Whitened inner products with the trained classes' means."""

    trials: np.ndarray  # (held-out trials, trained)
    means: np.ndarray  # (trained, trained)


class Noise:
    """The training trials' class means, and their errors about the responses that `fitted` expects.

    `features` is (all trials, features), and `rows` says how many rows they form as a grid.
    """

    def __init__(self, split: Split, features: np.ndarray, fitted: np.ndarray, rows: int) -> None:
        errors = features[split.train]
        self.centre = errors.mean(axis=0)
        errors -= self.centre
        self._held_out = features[split.test] - self.centre
        self._means = class_means(errors, split.members, len(fitted))
        expected = fitted.astype(np.float32) @ self._means
        errors -= expected[split.members]
        self._errors = errors
        variance = np.einsum("tf,tf->f", errors, errors) / len(errors)
        signal = np.maximum(np.einsum("kf,kf->f", self._means, expected) / len(fitted), 0)
        total = variance + signal + 1e-12
        self._variance = variance + 1e-3 * total
        self._relevance = np.where(total > 1e-10, _pool(signal / total, rows) + 1e-6, 0)

    def products(self, sharpness: float, shrinkages: Sequence[float]) -> Iterator[Products]:
        kept, gain = self._weigh(sharpness)
        errors, means, trials = (
            self._scale(part, kept, gain) for part in (self._errors, self._means, self._held_out)
        )
        probes = np.concatenate([trials, means])
        if errors.shape[1] <= len(errors):
            results = (
                probes @ solved for solved in _solve(errors.T @ errors, means.T, shrinkages, len(errors))
            )
        else:
            plain, crossed = probes @ means.T, probes @ errors.T
            solutions = _solve(errors @ errors.T, crossed[len(trials) :].T, shrinkages, len(errors))
            results = (
                (plain - crossed @ solved) / (shrinkage * len(errors))
                for solved, shrinkage in zip(solutions, shrinkages, strict=True)
            )
        for result, shrinkage in zip(results, shrinkages, strict=True):
            result = result * (1 + shrinkage) * len(errors)
            yield Products(result[: len(trials)], result[len(trials) :])

    def whitened_means(self, sharpness: float, shrinkage: float) -> tuple[np.ndarray, np.ndarray]:
        """(trained, features) weights that take a centred trial to its products, and the means' own."""
        kept, gain = self._weigh(sharpness)
        errors, means = (self._scale(part, kept, gain) for part in (self._errors, self._means))
        if errors.shape[1] <= len(errors):
            whitened = next(_solve(errors.T @ errors, means.T, [shrinkage], len(errors))).T
        else:
            solved = next(_solve(errors @ errors.T, errors @ means.T, [shrinkage], len(errors)))
            whitened = (means - solved.T.astype(np.float32) @ errors) / (shrinkage * len(errors))
        weights = np.zeros(self._means.shape)
        weights[:, kept] = whitened * gain * (1 + shrinkage) * len(errors)
        return weights, weights @ self._means.T

    def _weigh(self, sharpness: float) -> tuple[np.ndarray, np.ndarray]:
        """The features that count, and their gains: noise is level, then raised where there is signal."""
        power = (self._relevance / (self._relevance.max() + 1e-30)) ** (2 * sharpness) * (self._relevance > 0)
        order = np.argsort(power, kind="stable")
        shares = np.cumsum(power[order], dtype=float)
        kept = np.sort(order[shares >= NEGLIGIBLE * shares[-1] * (sharpness > 0)])
        power = power[kept] * power.sum() / (power @ power + 1e-30)
        return kept, np.sqrt(power / self._variance[kept]).astype(np.float32)

    @staticmethod
    def _scale(part: np.ndarray, kept: np.ndarray, gain: np.ndarray) -> np.ndarray:
        return (part if len(kept) == part.shape[1] else part.take(kept, axis=1)) * gain


def _pool(relevance: np.ndarray, rows: int) -> np.ndarray:
    """On a grid, a feature's relevance is judged partly by that of its row and its column."""
    if rows == 1:
        return relevance
    grid = relevance.reshape(rows, -1)
    shared = np.outer(grid.mean(axis=1), grid.mean(axis=0)) / (grid.mean() + 1e-30)
    return (grid ** (1 - POOL) * shared**POOL).ravel()


POOL = 0.75


def _solve(
    gram: np.ndarray, right: np.ndarray, shrinkages: Sequence[float], trials: int
) -> Iterator[np.ndarray]:
    for shrinkage in shrinkages:
        shrunk = gram.astype(float)
        shrunk.flat[:: len(gram) + 1] += shrinkage * trials
        yield cho_solve(
            cho_factor(shrunk.T, lower=True, overwrite_a=True, check_finite=False), right, check_finite=False
        )
