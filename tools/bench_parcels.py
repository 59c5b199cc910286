"""The supervised cut against a scikit-learn loop of the same algorithm, and at the size of a whole brain.

    python tools/bench_parcels.py

Times are CPU seconds on one thread, after compiling. The data are simulated.
"""

import time
from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np
from parcel_simulations import volume
from scipy.ndimage import gaussian_filter
from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.cluster import ward_tree
from sklearn.linear_model import BayesianRidge, RidgeClassifier
from sklearn.metrics import accuracy_score, explained_variance_score
from sklearn.model_selection import check_cv, cross_val_score
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from bci_zs import SupervisedClusteringClassifier, SupervisedClusteringRegressor
from bci_zs.models.parcels.tree import voxel_graph


def scoring(estimator: BaseEstimator) -> str:
    return "accuracy" if is_classifier(estimator) else "explained_variance"


def loop(
    estimator: BaseEstimator, X: np.ndarray, y: np.ndarray, graph: Any, X_test: np.ndarray
) -> np.ndarray:
    """Test predictions from `ward_tree` and one `cross_val_score` per candidate. Parcel means are cached."""
    n_voxels, both = X.shape[1], np.vstack([X, X_test])
    children = ward_tree(X.T, connectivity=graph)[0].tolist()

    @cache
    def members(node: int) -> tuple[int, ...]:
        return (node,) if node < n_voxels else sum(map(members, children[node - n_voxels]), ())

    mean = cache(lambda node: both[:, members(node)].mean(axis=1))

    def features(parcels: list[int]) -> list[np.ndarray]:
        return np.split(np.column_stack([mean(node) for node in parcels]), [len(X)])

    def score(parcels: list[int], order: np.ndarray) -> float:
        means, cv = features(parcels)[0][order], check_cv(4, y, classifier=is_classifier(estimator))
        return round(
            cross_val_score(estimator, means, y[order], cv=cv, scoring=scoring(estimator)).mean(), 12
        )

    path = [[2 * n_voxels - 2]]
    while len(path) < 50:
        parents = sorted((node for node in path[-1] if node >= n_voxels), reverse=True)
        options = [[n for n in path[-1] if n != node] + children[node - n_voxels] for node in parents]
        path.append(max(options, key=partial(score, order=np.arange(len(y)))))
    known, new = features(max(path, key=partial(score, order=np.random.RandomState(0).permutation(len(y)))))
    return clone(estimator).fit(known, y).predict(new)


def timed(job: Callable[[], Any]) -> tuple[Any, float]:
    start = time.process_time()
    return job(), time.process_time() - start


def clustering(estimator: BaseEstimator, graph: Any, max_parcels: int) -> BaseEstimator:
    kind = SupervisedClusteringClassifier if is_classifier(estimator) else SupervisedClusteringRegressor
    return kind(estimator, connectivity=graph, max_parcels=max_parcels)


def against_loop(estimator: BaseEstimator) -> None:
    simulation = volume(seed=0)
    target = (simulation.y > 0).astype(int) if is_classifier(estimator) else simulation.y
    (X, X_test), (y, y_test) = np.split(simulation.X, 2), np.split(target, 2)
    clustering(estimator, simulation.graph, 3).fit(X, y)
    model, fast_s = timed(lambda: clustering(estimator, simulation.graph, 50).fit(X, y))
    slow, slow_s = timed(lambda: loop(estimator, X, y, simulation.graph, X_test))
    metric = accuracy_score if is_classifier(estimator) else explained_variance_score
    print(
        f"{estimator!s:22} {fast_s:5.2f} s against {slow_s:5.1f} s: {slow_s / fast_s:4.0f}x; "
        f"{scoring(estimator)} {metric(y_test, model.predict(X_test)):.3f} against {metric(y_test, slow):.3f}"
    )


def whole_brain(estimator: BaseEstimator, smoothing: float) -> None:
    rng, shape = np.random.default_rng(0), (50, 40, 35)
    X = np.array([gaussian_filter(rng.normal(size=shape), smoothing).ravel() for _ in range(120)])
    X /= X.std()
    y = X[:, 20_000] - X[:, 50_500] + rng.normal(size=120) / 2
    model = clustering(estimator, voxel_graph(np.argwhere(np.ones(shape))), 75)
    _, seconds = timed(lambda: model.fit(X, y > 0 if is_classifier(estimator) else y))
    print(f"{estimator!s:22} smoothed by {smoothing:g} voxels: {seconds:.1f} s")


def main() -> None:
    estimators = BayesianRidge(), SVC(kernel="linear"), RidgeClassifier()
    print("1,728 voxels, 100 images, 50 parcels, tree included")
    for estimator in estimators:
        against_loop(estimator)
    print("70,000 voxels, 120 images, 75 parcels, tree included")
    for estimator in estimators:
        whole_brain(estimator, smoothing=2)
    whole_brain(estimators[0], smoothing=0)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
