"""Choosing the haemodynamic lag by validation."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from bci_zs.models.folds import block_folds
from bci_zs.models.scaling import feature_scaling, standardise
from calibration.data.scans import Scans

USUAL_LAG_S = 4.0
LAGS_S = (0.0, 1.0, 2.0, 3.0, USUAL_LAG_S, 5.0, 6.0, 7.0, 8.0)
STANDARD_ERRORS = 2.0  # by which another lag must beat the usual one
VOXELS = 500
FOLDS = 4


@dataclass(frozen=True, eq=False)
class LagSearch:
    """`y` is always each trial's class or number, and `train` the trials that the choice may look at."""

    scans: Scans
    rows: np.ndarray  # (trials,) of the scans' tables
    blocks: np.ndarray  # (trials,)
    attributes: pd.DataFrame | None

    def lag_s(self, y: np.ndarray, train: np.ndarray) -> float:
        """The usual lag, unless held-out blocks are clearly better predicted at another."""
        train = train[(self.scans.covered(LAGS_S[0]) & self.scans.covered(LAGS_S[-1]))[self.rows[train]]]
        if len(train) < 2 * FOLDS:
            return USUAL_LAG_S
        folds = block_folds(self.blocks[train], FOLDS) or block_folds(train, FOLDS)
        targets, rows = self._targets(y[train]), self.rows[train]
        scores = np.array([_agreement(self.scans.features(lag_s, rows), targets, folds) for lag_s in LAGS_S])
        gains = scores - scores[LAGS_S.index(USUAL_LAG_S)]
        errors = gains.std(axis=1, ddof=1) / np.sqrt(len(train))
        clear = np.where(gains.mean(axis=1) > STANDARD_ERRORS * errors, gains.mean(axis=1), 0)
        return LAGS_S[clear.argmax()] if clear.any() else USUAL_LAG_S

    def features(self, y: np.ndarray, train: np.ndarray) -> np.ndarray:
        """(trials, voxels) at that lag. A trial that it puts outside its run gets the run's mean."""
        return np.nan_to_num(self.scans.features(self.lag_s(y, train), self.rows), copy=False)

    def _targets(self, y: np.ndarray) -> np.ndarray:
        """(trials, columns) the number, or each class's indicator; attributes if classes seldom repeat."""
        if y.dtype.kind == "f":
            return y[:, None]
        classes = np.unique(y)
        if self.attributes is not None and len(y) < 2 * len(classes):
            return standardise(self.attributes.loc[y].to_numpy())
        return (y[:, None] == classes).astype(float)


def _agreement(X: np.ndarray, targets: np.ndarray, folds: list[np.ndarray]) -> np.ndarray:
    """(trials,) minus the squared error of each held-out trial, with targets and predictions at one scale.

    Voxels are weighted by their covariance with the targets, and only the strongest count.
    """
    mean, gain = (values.astype(np.float32) for values in feature_scaling(X))
    X, targets = (X - mean) * gain, targets.astype(np.float32)
    centred = targets - targets.mean(axis=0)
    errors = np.zeros(len(X))
    for test in folds:
        weights = ((targets - targets[~test].mean(axis=0)) * ~test[:, None]).T @ X
        best = np.argsort(-np.einsum("cv,cv->v", weights, weights))[:VOXELS]
        predicted = X[np.ix_(test, best)] @ weights[:, best].T
        predicted -= predicted.mean(axis=0)
        errors[test] = np.square(
            predicted / (predicted.std() or 1) - centred[test] / (centred.std() or 1)
        ).sum(axis=1)
    return -errors
