"""Time the study at the paper's fMRI size against a scikit-learn loop that refits for every setting.

    python tools/bench_study.py

Times are CPU seconds on one thread. The loop would take hours, so it is timed on one fold and every 25th
feature count, and multiplied out. It selects features only once per fold, which is the least it could do.
"""

import time
import tracemalloc
from collections.abc import Callable

import numpy as np
from sklearn.linear_model import Ridge
from sklearn.metrics.pairwise import cosine_similarity
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

from bci_zs.layout import Layout
from bci_zs.models.scaling import scale_attributes
from bci_zs.models.selectors import SELECTORS, order_features
from calibration.parallel import Workers
from calibration.study.comparison import Participant, run_study
from calibration.study.sweep import MOST_FEATURES, PENALTIES
from calibration.validation.paper import PaperInput

CLASSES, BLOCKS, VOXELS, ATTRIBUTES = 60, 6, 21_764, 218
EVERY = 25


def simulated(n_features: int) -> PaperInput:
    rng = np.random.default_rng(0)
    attributes = scale_attributes(rng.random((CLASSES, ATTRIBUTES)))
    classes, blocks = np.tile(np.arange(CLASSES), BLOCKS), np.repeat(np.arange(BLOCKS), CLASSES)
    features = rng.standard_normal((len(classes), n_features), dtype=np.float32)
    features[:, :500] += 0.5 * attributes[classes] @ rng.normal(size=(ATTRIBUTES, 500))
    return PaperInput(features, np.arange(CLASSES).astype(str), classes, blocks, attributes)


def cpu_seconds(work: Callable[..., object], *arguments: object) -> float:
    start = time.process_time()
    work(*arguments)
    return time.process_time() - start


def study(data: PaperInput) -> None:
    run_study([Participant("simulated", data, Layout())], Workers())


def refit_loop_seconds(data: PaperInput) -> float:
    train, total = data.classes != 0, 0.0
    rows = data.attributes[data.classes[train]]

    def refit(X: np.ndarray, means: np.ndarray) -> None:
        for penalty in PENALTIES["decoding"]:
            predicted = Ridge(penalty, fit_intercept=False).fit(X[train], rows).predict(X[~train])
            cosine_similarity(predicted, data.attributes).argsort()
        for penalty in PENALTIES["encoding"]:
            pattern = Ridge(penalty, fit_intercept=False).fit(rows, X[train]).predict(data.attributes[:1])
            cosine_similarity(pattern, means).argsort()

    for name in SELECTORS:
        start = time.process_time()
        order = order_features(
            name, data.features[train], data.classes[train], data.blocks[train], data.attributes
        )
        X = data.features[:, order[:MOST_FEATURES]].astype(float)
        X = StandardScaler().fit(X[train]).transform(X)
        means = X.reshape(BLOCKS, CLASSES, -1).mean(axis=0)
        total += time.process_time() - start
        counts = range(EVERY // 2, X.shape[1], EVERY)
        total += X.shape[1] * np.mean(
            [cpu_seconds(refit, X[:, :count], means[:, :count]) for count in counts]
        )
    return CLASSES * float(total)


def peak_gigabytes(data: PaperInput) -> float:
    """Of the arrays, the trials included. The interpreter and its libraries add about 0.2 GB."""
    tracemalloc.start()
    study(data)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return (peak + data.features.nbytes) / 1e9


def main() -> None:
    data = simulated(VOXELS)
    with threadpool_limits(1):
        fast, loop = cpu_seconds(study, data), refit_loop_seconds(data)
    print(f"All 50 curves, {CLASSES * BLOCKS} trials x {VOXELS:,} features: {fast:.1f} s")
    print(f"scikit-learn refit loop, extrapolated: {loop:,.0f} s, {loop / fast:.0f} times as long")
    print(f"Peak memory of arrays: {peak_gigabytes(data):.2f} GB")
    larger = cpu_seconds(study, simulated(10 * VOXELS))
    print(f"Ten times the features: {larger:.1f} s, {larger / fast:.1f} times as long")


if __name__ == "__main__":
    main()
