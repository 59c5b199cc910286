"""The five feature selectors of Caceres et al. (2017).

A selector turns `ClassSums` into scores (folds, features), higher being better and -inf meaning never.
The decoder asks for one fold and the study for one per left-out class; the code is the same.
"""

from collections.abc import Callable, Iterator
from functools import wraps
from itertools import combinations

import numpy as np
from scipy.linalg.blas import dger

from bci_zs.errors import InputError
from bci_zs.models.class_sums import PIECE, ROUNDING, ClassSums

WRAPPER_PENALTY = 3.0
MIN_SHARED_CLASSES = 3  # through two points, a correlation is always 1 or -1

Selector = Callable[[ClassSums], np.ndarray]


def _feature_by_feature(score: Selector) -> Selector:
    """For a score that depends on no other feature: work in pieces, and never select a constant feature."""

    @wraps(score)
    def selector(sums: ClassSums) -> np.ndarray:
        return np.hstack([np.where(piece.varies, score(piece), -np.inf) for piece in sums.pieces()])

    return selector


@_feature_by_feature
def stability(sums: ClassSums) -> np.ndarray:
    """The correlation across classes between two blocks, averaged over pairs of blocks."""
    return _mean_over_block_pairs(sums, lambda r: r)


@_feature_by_feature
def mutual_information(sums: ClassSums) -> np.ndarray:
    """Stability, with the Gaussian mutual information -log(1 - r²) / 2 in place of r."""
    return _mean_over_block_pairs(sums, lambda r: -0.5 * np.log(np.maximum(1 - r * r, ROUNDING)))


def attribute_correlation(sums: ClassSums) -> np.ndarray:
    """Stability, among the features that are some attribute's best correlate over trials."""
    strengths, columns = map(np.array, zip(*map(_best_correlates, sums.pieces()), strict=True))
    piece = strengths.argmax(axis=0)
    best = piece * PIECE + np.take_along_axis(columns, piece[None], axis=0)[0]  # (folds, attributes)
    folds, varying = np.nonzero(sums.spread(sums.attributes, sums.counts)[1])
    kept, places = np.unique(best[folds, varying], return_inverse=True)
    scores = np.full((len(best), sums.X.shape[1]), -np.inf)
    if len(kept):
        scores[folds, kept[places]] = stability(sums.columns(kept))[folds, places]
    return scores


@_feature_by_feature
def fisher(sums: ClassSums) -> np.ndarray:
    """The sum of squares between classes over that within them (the paper's equation 11)."""
    return sums.between / np.maximum(sums.within, ROUNDING * sums.between + np.finfo(float).tiny)


@_feature_by_feature
def ridge_wrapper(sums: ClassSums) -> np.ndarray:
    """The correlation between class means and their leave-one-class-out encoding predictions."""
    scores = []
    for means, residuals in _encoding_residuals(sums):
        means = means - means.mean(axis=0)
        predicted = means - (residuals - residuals.mean(axis=0))
        squares = np.einsum("kf,kf->f", means, means) * np.einsum("kf,kf->f", predicted, predicted)
        scores.append(np.einsum("kf,kf->f", means, predicted) * _inverse_root(squares))
    return np.array(scores)


SELECTORS: dict[str, Selector] = {
    "stability": stability,
    "mutual-information": mutual_information,
    "attribute-correlation": attribute_correlation,
    "fisher": fisher,
    "ridge-wrapper": ridge_wrapper,
}
NEEDS_BLOCK_PAIRS = frozenset({"stability", "mutual-information", "attribute-correlation"})
NEEDS_REPEATS = NEEDS_BLOCK_PAIRS | {"fisher"}


def usable_selectors(classes: np.ndarray, blocks: np.ndarray) -> list[str]:
    """The selectors for which these trials have enough repeats."""
    if len(np.unique(classes)) == len(classes):
        return [name for name in SELECTORS if name not in NEEDS_REPEATS]
    paired = any(True for _ in _block_pairs(classes, blocks))
    return [name for name in SELECTORS if paired or name not in NEEDS_BLOCK_PAIRS]


def order_features(
    name: str, X: np.ndarray, classes: np.ndarray, blocks: np.ndarray, attributes: np.ndarray
) -> np.ndarray:
    """Columns of X (trials, features), best first. Constant features are never selected.

    `classes` gives each trial's row in the scaled `attributes`.
    """
    return fold_orders(name, ClassSums(X, classes, blocks, attributes, leave_out=False), X.shape[1])[0]


def fold_orders(name: str, sums: ClassSums, most: int) -> list[np.ndarray]:
    """Each fold's best features, `most` at most, in order. Ties go to the earlier column."""
    usable = usable_selectors(sums.classes, sums.blocks)
    if name not in usable:
        raise InputError(
            f"The {name} selector needs classes that are repeated across blocks, and these trials have too "
            f"few. Use {' or '.join(usable)}."
        )
    orders = []
    for scores in SELECTORS[name](sums):
        cut = max(len(scores) - most, 0)
        best = np.flatnonzero((scores >= np.partition(scores, cut)[cut]) & (scores > -np.inf))
        orders.append(best[np.argsort(-scores[best], kind="stable")][:most])
    return orders


def _best_correlates(sums: ClassSums) -> tuple[np.ndarray, np.ndarray]:
    """(folds, attributes) twice: each attribute's greatest |r| times its own deviation, and that feature."""
    attributes = sums.attributes - np.average(sums.attributes, axis=0, weights=sums.counts[:, 0])
    covariance = (sums.counts * attributes).T @ sums.means
    removed = attributes * sums.counts * sums.counts.sum() / sums.n_trials
    strengths, columns = [], []
    for fold, scale in enumerate(_inverse_root(sums.between + sums.within) * sums.varies):
        strength = covariance * scale
        if sums.leave_out:  # which takes one outer product from the covariance, in place
            strength = dger(-1, sums.means[fold] * scale, removed[fold], a=strength.T, overwrite_a=True).T
        columns.append(np.abs(strength, out=strength).argmax(axis=1))
        strengths.append(strength[np.arange(len(strength)), columns[-1]])
    return np.array(strengths), np.array(columns)


def _block_pairs(classes: np.ndarray, blocks: np.ndarray) -> Iterator[tuple[int, int, np.ndarray]]:
    """The pairs of blocks that share enough classes, and those classes."""
    shown = {block: np.unique(classes[blocks == block]) for block in np.unique(blocks)}
    for first, second in combinations(shown, 2):
        shared = np.intersect1d(shown[first], shown[second], assume_unique=True)
        if len(shared) >= MIN_SHARED_CLASSES:
            yield first, second, shared


def _mean_over_block_pairs(sums: ClassSums, measure: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
    means = {
        block: sums.class_means(sums.centred, np.flatnonzero(sums.blocks == block))
        for block in np.unique(sums.blocks)
    }
    total, n_pairs = np.zeros(sums.varies.shape), np.zeros(sums.n_trials.shape)
    for first, second, shared in _block_pairs(sums.classes, sums.blocks):
        weights = np.zeros_like(sums.counts)
        weights[shared] = 1
        n_shared = sums.total(weights)
        x_mean, x_spread = sums.spread(means[first], weights)
        y_mean, y_spread = sums.spread(means[second], weights)
        covariance = sums.total(weights * means[first] * means[second]) - n_shared * x_mean * y_mean
        counted = n_shared >= MIN_SHARED_CLASSES
        total += counted * measure(covariance * _inverse_root(x_spread * y_spread))
        n_pairs += counted
    return total / np.maximum(n_pairs, 1)


def _encoding_residuals(sums: ClassSums) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """For each fold, its class means and their errors when each is predicted from the other classes.

    Leaving a class out of the fold changes the encoding inverse by rank one.
    """
    inverse = sums.encoding_inverse(WRAPPER_PENALTY)
    duals, diagonal, row_sums = inverse @ sums.means, np.diag(inverse), inverse.sum(axis=1)
    if not sums.leave_out:
        yield sums.means, duals / diagonal[:, None]
        return
    fold_means = sums.total(sums.counts * sums.means) / sums.n_trials
    for out, fold_mean in enumerate(fold_means):
        rest = np.arange(len(inverse)) != out
        pull = inverse[rest, out] / diagonal[out]
        # The fold centres features on its own trials, which is a second outer product.
        factors = np.column_stack([pull, row_sums[rest] - pull * row_sums[out]])
        fold_duals = duals[rest] - factors @ np.stack([duals[out], fold_mean])
        yield sums.means[rest], fold_duals / (diagonal[rest] - pull * inverse[rest, out])[:, None]


def _inverse_root(squares: np.ndarray) -> np.ndarray:
    """1 / sqrt, and zero for zero: what does not vary correlates with nothing."""
    return 1 / np.sqrt(np.where(squares > 0, squares, np.inf))
