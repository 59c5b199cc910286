"""One selector's part of the paper's study: every fold, direction, penalty and feature count, exactly."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.linalg import cholesky, solve_triangular

from bci_zs.models.class_sums import ClassSums
from bci_zs.models.metrics import rank_accuracy
from bci_zs.models.scaling import feature_scaling
from bci_zs.models.selectors import fold_orders

PENALTIES = {"encoding": np.logspace(0, 1, 5), "decoding": np.logspace(2, 3, 5)}
MOST_FEATURES = 500
TIE_DECIMALS = 12  # scores that differ only by rounding are tied, as all cosines are on one feature


@dataclass(frozen=True, eq=False)
class Sweep:
    orders: list[np.ndarray]  # the features that each fold selected, best first
    accuracy: dict[str, np.ndarray]  # direction -> (penalties, feature counts from 1) rank accuracy


def sweep(
    selector: str,
    X: np.ndarray,
    classes: np.ndarray,
    blocks: np.ndarray,
    attributes: np.ndarray,
    *,
    average: bool = False,
    most: int = MOST_FEATURES,
) -> Sweep:
    """Leave each class out in turn, and rank it among all classes that have trials.

    X is (trials, features), and `classes` gives each trial's row in the scaled `attributes`. With `average`,
    decoding ranks the mean of the left-out trials. A fold with fewer features than a count uses all it has.
    """
    sums = ClassSums(X, classes, blocks, attributes, leave_out=True)
    orders = fold_orders(selector, sums, most)
    similarity = sums.attributes @ sums.attributes.T
    inverses = [sums.encoding_inverse(penalty) for penalty in PENALTIES["encoding"]]
    counts = np.arange(max(1, *map(len, orders)))
    totals = {direction: np.zeros((len(grid), len(counts))) for direction, grid in PENALTIES.items()}
    for out, order in enumerate(orders):
        order = order if len(order) else np.array([0])  # nothing varies: its gain of 0 ties every class
        held_out = sums.classes == out
        selected = X[:, order]
        mean, gain = feature_scaling(selected[~held_out])
        scaled = (selected - mean) * gain
        means = sums.class_means(scaled, np.arange(len(X)))
        test = means[[out]] if average else scaled[held_out]
        scores = {
            "encoding": _encoding_scores(means, out, inverses),
            "decoding": _decoding_scores(scaled[~held_out], similarity[sums.classes[~held_out]], test),
        }
        for direction, total in totals.items():
            for row, score in zip(total, scores[direction], strict=True):
                accuracy = rank_accuracy(score.round(TIE_DECIMALS), np.full(score.shape[1], out))
                row += accuracy.mean(axis=1).take(counts, mode="clip")
    return Sweep(orders, {direction: total / len(orders) for direction, total in totals.items()})


def _encoding_scores(means: np.ndarray, out: int, inverses: list[np.ndarray]) -> Iterator[np.ndarray]:
    """For each penalty, (counts, 1, classes): cosines of the predicted pattern with each class's mean.

    A feature's prediction does not depend on the other features, so every prefix is a running sum.
    """
    mean_lengths = np.sqrt(np.cumsum(means.T**2, axis=0))
    rest = np.arange(len(means)) != out
    for inverse in inverses:
        predicted = (inverse[out, rest] @ means[rest] / -inverse[out, out])[:, None]
        lengths = np.sqrt(np.cumsum(predicted**2, axis=0)) * mean_lengths
        yield (np.cumsum(predicted * means.T, axis=0) / np.where(lengths > 0, lengths, 1))[:, None]


def _decoding_scores(train: np.ndarray, targets: np.ndarray, test: np.ndarray) -> Iterator[np.ndarray]:
    """For each penalty, (counts, test trials, classes): scores in the same order as the cosines.

    `targets` (train trials, classes) holds each trial's attributes dotted with each class's. With
    LLᵀ = XᵀX + penalty·I, ridge predicts (L⁻¹x)·(L⁻¹XᵀY). The first m rows of either factor depend only on
    the first m features, so the predictions of every prefix are one running sum.
    """
    gram, sides = train.T @ train, np.vstack([test, targets.T @ train]).T
    for penalty in PENALTIES["decoding"]:
        shifted = gram.copy()
        shifted.flat[:: len(gram) + 1] += penalty
        factor = cholesky(shifted.T, lower=True, overwrite_a=True, check_finite=False)
        solved = np.ascontiguousarray(solve_triangular(factor, sides, lower=True, check_finite=False))
        terms = solved[:, : len(test), None] * solved[:, None, len(test) :]
        yield np.cumsum(terms, axis=0, out=terms)
