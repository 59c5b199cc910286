"""Choosing the haemodynamic lag by validation."""

from collections.abc import Callable

import numpy as np

from bci_zs.models.folds import block_folds
from bci_zs.models.scaling import standardise

USUAL_LAG_S = 4.0
LAGS_S = (0.0, 1.0, 2.0, 3.0, USUAL_LAG_S, 5.0, 6.0, 7.0, 8.0)
STANDARD_ERRORS = 2.5  # about one in twenty by chance, over eight other lags that overlap
VOXELS = 500
FOLDS = 4


def choose_lag(features: Callable[[float], np.ndarray], targets: np.ndarray, blocks: np.ndarray) -> float:
    """The lag whose `features(lag_s)`, (trials, voxels), best predict `targets`, (trials, columns).

    The usual lag stays unless another is clearly better. Noise therefore seldom moves it, and an
    accuracy that is later measured on the same trials gains next to nothing from the choice.
    """
    folds = block_folds(blocks, FOLDS) or block_folds(np.arange(len(blocks)), FOLDS)
    if len(blocks) < 2 * FOLDS:
        return USUAL_LAG_S
    scores = np.array([_agreement(standardise(features(lag_s)), targets, folds) for lag_s in LAGS_S])
    gains = scores - scores[LAGS_S.index(USUAL_LAG_S)]
    errors = gains.std(axis=1, ddof=1) / np.sqrt(len(blocks))
    clear = np.where(gains.mean(axis=1) > STANDARD_ERRORS * errors, gains.mean(axis=1), 0)
    return LAGS_S[clear.argmax()] if clear.any() else USUAL_LAG_S


def _agreement(X: np.ndarray, targets: np.ndarray, folds: list[np.ndarray]) -> np.ndarray:
    """(trials,) each held-out trial's share of the correlation between targets and their predictions.

    Voxels are weighted by their covariance with the targets, and only the strongest count.
    """
    centred = targets - targets.mean(axis=0)
    shares = np.zeros(len(X))
    for test in folds:
        weights = ((targets - targets[~test].mean(axis=0)) * ~test[:, None]).T @ X
        best = np.argsort(-np.linalg.norm(weights, axis=0))[:VOXELS]
        predicted = X[np.ix_(test, best)] @ weights[:, best].T
        predicted -= predicted.mean(axis=0)
        shares[test] = (predicted * centred[test]).sum(axis=1) / (predicted.std() or 1)
    return shares
