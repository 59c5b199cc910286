"""The voxel-wise baselines of Michel et al. (2011): ANOVA selection, then a linear model."""

import warnings
from dataclasses import dataclass
from itertools import product

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import ElasticNet, LogisticRegression
from sklearn.multiclass import OneVsRestClassifier
from sklearn.svm import SVC, SVR

from bci_zs.models.folds import block_folds
from bci_zs.models.parcels.scoring import fit_predict, score
from bci_zs.models.scaling import standardise

VOXEL_COUNTS = (50, 100, 250, 500)
FOLDS = 3
COSTS = (0.001, 0.01, 0.1, 1.0)


def _sparse_logistic(cost: float) -> BaseEstimator:
    """scikit-learn 1.10 retires C and liblinear, and Python 3.11 cannot have that version."""
    model = LogisticRegression(l1_ratio=1, random_state=0)
    if "alpha" in model.get_params():
        return OneVsRestClassifier(model.set_params(alpha=1 / cost, solver="newton-cd"))
    return OneVsRestClassifier(model.set_params(C=cost, solver="liblinear"))


# Each baseline's settings, from strongly to weakly penalised. Voxels and targets have unit variance.
REGRESSION: dict[str, list[BaseEstimator]] = {
    "ANOVA + elastic net": [
        ElasticNet(alpha=alpha, l1_ratio=share, max_iter=200)
        for alpha, share in product((1.0, 0.2, 0.04), (0.1, 0.7))
    ],
    "ANOVA + SVR": [SVR(kernel="linear", C=cost) for cost in COSTS],
}
CLASSIFICATION: dict[str, list[BaseEstimator]] = {
    "ANOVA + SVC": [SVC(kernel="linear", C=cost) for cost in COSTS],
    "ANOVA + sparse logistic": [_sparse_logistic(cost) for cost in (0.2, 2.0)],
}


@dataclass(frozen=True, eq=False)
class Baseline:
    model: BaseEstimator
    voxels: np.ndarray  # the columns that it reads
    scale: float | None  # of a numeric target

    def predict(self, X: np.ndarray) -> np.ndarray:
        predictions = self.model.predict(X[:, self.voxels])
        return predictions if self.scale is None else predictions * self.scale


def anova_order(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    """(voxels,) by falling F statistic: of a regression for a float y, otherwise of its classes."""
    design = y[:, None] if y.dtype.kind == "f" else (y[:, None] == np.unique(y)).astype(float)
    explained = (design / np.linalg.norm(design, axis=0).clip(1e-300)).T @ standardise(X)
    return np.argsort(-np.linalg.norm(explained, axis=0), kind="stable")


def fit_baseline(name: str, X: np.ndarray, y: np.ndarray, groups: np.ndarray) -> Baseline:
    """The baseline with the setting and number of voxels that validate best. X is standardised."""
    settings = (REGRESSION | CLASSIFICATION)[name]
    scale = y.std() if name in REGRESSION else None
    y = y if scale is None else y / scale
    choices = list(product(sorted({min(count, X.shape[1]) for count in VOXEL_COUNTS}), settings))
    scores = np.zeros(len(choices))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # validation judges a setting that stops early
        for held in block_folds(groups, FOLDS) or block_folds(np.arange(len(y)), FOLDS):
            train, test = fold = np.flatnonzero(~held), np.flatnonzero(held)
            best = X[:, anova_order(X[train], y[train])[: VOXEL_COUNTS[-1]]]
            predictions = [fit_predict(model, best[:, :count], y, fold) for count, model in choices]
            scores += score(np.array(predictions), y[test])
        count, model = choices[scores.argmax()]
        voxels = anova_order(X, y)[:count]
        return Baseline(clone(model).fit(X[:, voxels], y), voxels, scale)
