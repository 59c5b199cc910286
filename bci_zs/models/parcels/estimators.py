"""Supervised clustering as scikit-learn estimators."""

from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import (
    BaseEstimator,
    ClassifierMixin,
    ClassNamePrefixFeaturesOutMixin,
    RegressorMixin,
    TransformerMixin,
    clone,
    is_classifier,
)
from sklearn.linear_model import BayesianRidge
from sklearn.model_selection import GroupKFold, KFold, check_cv
from sklearn.svm import SVC
from sklearn.utils import check_consistent_length, check_random_state
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from bci_zs.errors import InputError
from bci_zs.models.parcels.cuts import TreeSignals, nested_scores, supervised_cut
from bci_zs.models.parcels.scoring import Scorer
from bci_zs.models.parcels.splits import Fold
from bci_zs.models.parcels.tree import parcel_means, ward_tree

CUTS = ("supervised", "unsupervised")
MOST_UNCONNECTED = 3000  # without a graph every pair of voxels is an edge


class SupervisedClustering(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Predict from the means of connected parcels, cut from a Ward tree to suit the target.

    One cross-validation grows nested parcellations, a second with other folds picks one of them,
    and `estimator` is fitted on that.

    Parameters
    ----------
    estimator : any scikit-learn estimator; see the regressor and the classifier for their defaults.
    connectivity : (voxels, voxels) sparse graph of neighbours. None lets any two voxels merge.
    max_parcels : the most parcels. Every piece of the graph is at least one parcel, so a graph in
        `max_parcels` pieces or more gets up to `max_parcels` − 1 splits on top of its pieces.
    cut : "supervised" takes the best-scoring split each time; "unsupervised" undoes the last merges.
    start_parcels : the supervised cut sets out from this many main branches. From 1, as in the paper, it
        can stall where effects of opposite sign cancel within one parcel.
    cv : the number of folds, or a scikit-learn splitter, for growing. Picking uses as many, shuffled.
    random_state : seeds that shuffle.

    Attributes
    ----------
    labels_ : (voxels,) the parcel of each, from 0.
    n_parcels_ : how many there are.
    scores_ : the second cross-validation's score after 0, 1, 2… splits.
    estimator_ : the estimator, fitted on parcel means.
    coef_ : (…, voxels) each parcel's weight over its size, if the estimator is linear.
    """

    _default_estimator: BaseEstimator

    def __init__(
        self,
        estimator: BaseEstimator | None = None,
        *,
        connectivity: Any = None,
        max_parcels: int = 50,
        cut: str = "supervised",
        start_parcels: int = 1,
        cv: Any = 4,
        random_state: int | None = 0,
    ) -> None:
        self.estimator = estimator
        self.connectivity = connectivity
        self.max_parcels = max_parcels
        self.cut = cut
        self.start_parcels = start_parcels
        self.cv = cv
        self.random_state = random_state

    def fit(self, X: Any, y: Any, groups: ArrayLike | None = None) -> Self:
        """X is (trials, voxels). Trials of one group, such as a run or a participant, share a fold."""
        if self.cut not in CUTS:
            raise InputError(f"cut must be 'supervised' or 'unsupervised', not {self.cut!r}.")
        for name in ("max_parcels", "start_parcels"):
            if not isinstance(value := getattr(self, name), Integral) or value < 1:
                raise InputError(f"{name} must be a whole number from 1, not {value!r}.")
        X, y = validate_data(self, X, y, dtype=[np.float64, np.float32], ensure_min_samples=2)
        check_consistent_length(y, groups)
        y = self._check_target(y)
        estimator = clone(self._estimator())
        target = np.searchsorted(self.classes_, y) if is_classifier(self) else y
        growing, picking = (Scorer(estimator, target, folds) for folds in self._folds(y, groups))

        tree = ward_tree(X, self._graph())
        signals, pieces = TreeSignals(tree, X), len(tree.roots)
        n_splits = self.max_parcels - (pieces if pieces < self.max_parcels else 1)
        unguided = min(self.start_parcels - 1, n_splits) if self.cut == "supervised" else n_splits
        cut = supervised_cut(signals, growing, n_splits - unguided, tree.latest(unguided))
        self.scores_ = nested_scores(signals, picking, cut)
        self.labels_ = tree.labels(cut[: self.scores_.argmax()])
        self.n_parcels_ = self._n_features_out = int(self.labels_.max()) + 1
        self.estimator_ = estimator.fit(parcel_means(X, self.labels_), y)
        return self

    def transform(self, X: ArrayLike) -> np.ndarray:
        """(trials, parcels) the parcel means."""
        return self._means(X)

    def predict(self, X: ArrayLike) -> np.ndarray:
        means = self._means(X)
        return self.estimator_.predict(means)

    @property
    def coef_(self) -> np.ndarray:
        return (self.estimator_.coef_ / np.bincount(self.labels_))[..., self.labels_]

    @property
    def intercept_(self) -> np.ndarray:
        return self.estimator_.intercept_

    def _means(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self)
        return parcel_means(validate_data(self, X, reset=False), self.labels_)

    def _estimator(self) -> BaseEstimator:
        return self._default_estimator if self.estimator is None else self.estimator

    def _check_target(self, y: np.ndarray) -> np.ndarray:
        return y.astype(float)

    def _graph(self) -> Any:
        shape = (self.n_features_in_,) * 2
        if self.connectivity is None:
            if self.n_features_in_ > MOST_UNCONNECTED:
                raise InputError(f"More than {MOST_UNCONNECTED} voxels need a connectivity graph.")
            return np.ones(shape, bool)
        if np.shape(self.connectivity) != shape:
            raise InputError(
                f"connectivity has shape {np.shape(self.connectivity)}, but X has {shape[0]} voxels. "
                "Build it from the same mask as X."
            )
        return self.connectivity

    def _folds(self, y: np.ndarray, groups: ArrayLike | None) -> tuple[list[Fold], list[Fold]]:
        """The folds that grow the cut, and the other folds that pick from it."""
        given = None if isinstance(self.cv, Integral) else list(check_cv(self.cv).split(y, y, groups))
        n_folds = self.cv if given is None else max(len(given), 2)
        shuffled = check_random_state(self.random_state).permutation(len(y))
        if groups is not None:
            n_folds = min(n_folds, len(np.unique(np.asarray(groups))))
            splitters = GroupKFold(n_folds), GroupKFold(n_folds, shuffle=True, random_state=self.random_state)
            first, second = (list(splitter.split(y, y, groups)) for splitter in splitters)
        else:
            first, second = (self._deal(y, order, n_folds) for order in (np.arange(len(y)), shuffled))
        return given or first, second

    def _deal(self, y: np.ndarray, order: np.ndarray, n_folds: int) -> list[Fold]:
        """Folds of neighbours in `order`, stratified if there are classes with a trial for every fold."""
        stratify = is_classifier(self) and np.unique_counts(y).counts.min() >= n_folds
        splitter = check_cv(n_folds, y, classifier=True) if stratify else KFold(min(n_folds, len(y)))
        return [(order[train], order[test]) for train, test in splitter.split(order, y[order])]


class SupervisedClusteringRegressor(RegressorMixin, SupervisedClustering):
    """`SupervisedClustering` scored by explained variance, with Bayesian ridge by default."""

    _default_estimator = BayesianRidge()


class SupervisedClusteringClassifier(ClassifierMixin, SupervisedClustering):
    """`SupervisedClustering` scored by accuracy, with a linear SVC by default."""

    _default_estimator = SVC(kernel="linear")

    @available_if(lambda self: hasattr(self._estimator(), "decision_function"))
    def decision_function(self, X: ArrayLike) -> np.ndarray:
        means = self._means(X)
        return self.estimator_.decision_function(means)

    @available_if(lambda self: hasattr(self._estimator(), "predict_proba"))
    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        means = self._means(X)
        return self.estimator_.predict_proba(means)

    def _check_target(self, y: np.ndarray) -> np.ndarray:
        check_classification_targets(y)
        self.classes_ = np.unique(y)
        if len(self.classes_) < 2:
            raise InputError(f"Classification needs two classes, but y has one class: {y[0]}.")
        return y
