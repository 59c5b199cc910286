"""The cross-validated score of a parcellation: accuracy for classes, explained variance for numbers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.linear_model import BayesianRidge, Ridge, RidgeClassifier
from sklearn.svm import SVC

from bci_zs.models.parcels.ridge import bayesian_predictions, ridge_classes, ridge_predictions
from bci_zs.models.parcels.splits import Fold, Splits
from bci_zs.models.parcels.svc import svc_classes

Predictor = Callable[[BaseEstimator, Splits, np.ndarray, Fold], np.ndarray]

# An estimator, the parameters that may be any positive number, and what stands in for refitting it.
FAST_PATHS: list[tuple[BaseEstimator, tuple[str, ...], Predictor]] = [
    (BayesianRidge(), ("tol", "max_iter"), bayesian_predictions),
    (Ridge(), ("alpha",), ridge_predictions),
    (RidgeClassifier(), ("alpha",), ridge_classes),
    (SVC(kernel="linear"), ("C", "tol"), svc_classes),
]


@dataclass(frozen=True, eq=False)
class Scorer:
    estimator: BaseEstimator
    y: np.ndarray  # (trials,) classes, or (trials, …) floats
    folds: Sequence[Fold]

    def of_means(self, means: np.ndarray) -> float:
        """The score of these (trials, parcels) features."""
        return self._mean(lambda fold: fit_predict(self.estimator, means, self.y, fold)[None]).item()

    def of_splits(self, splits: Splits) -> np.ndarray:
        """(splits,) the score after each."""
        predict = predictor(self.estimator)
        return self._mean(lambda fold: predict(self.estimator, splits, self.y, fold))

    def _mean(self, predict: Callable[[Fold], np.ndarray]) -> np.ndarray:
        scores = [score(predict(fold), self.y[fold[1]]) for fold in self.folds]
        return np.mean(scores, axis=0).round(12)  # so that rounding error breaks no tie


def score(predictions: np.ndarray, y: np.ndarray) -> np.ndarray:
    """(models,) of (models, trials, …) predictions: accuracy, unless y holds floats.

    Then it is 1 − var(error) / var(y), pooled over y's columns, or 0 if y is constant.
    """
    if y.dtype.kind != "f":
        return (predictions == y).mean(axis=1)
    left = (predictions - y).var(axis=1).reshape(len(predictions), -1).sum(axis=1)
    return 1 - left / y.var(axis=0).sum() if np.ptp(y, axis=0).any() else np.zeros(len(predictions))


def predictor(estimator: BaseEstimator) -> Predictor:
    """The fast path that is exact for this estimator, or else plain refitting."""
    for reference, free, fast in FAST_PATHS:
        if type(estimator) is type(reference) and all(
            isinstance(value, int | float) and value > 0
            if name in free
            else value == getattr(reference, name)
            for name, value in vars(estimator).items()
        ):
            return fast
    return refit_predictions


def refit_predictions(estimator: BaseEstimator, splits: Splits, y: np.ndarray, fold: Fold) -> np.ndarray:
    """(splits, test trials) from any estimator."""
    return np.array([fit_predict(estimator, splits.after(i), y, fold) for i in range(len(splits.parents))])


def fit_predict(estimator: BaseEstimator, means: np.ndarray, y: np.ndarray, fold: Fold) -> np.ndarray:
    train, test = fold
    if (y[train] == y[train[0]]).all():  # classifiers refuse a single class
        return y[np.full(len(test), train[0])]
    return clone(estimator).fit(means[train], y[train]).predict(means[test]).reshape(y[test].shape)
