import numpy as np
import pytest
from scipy.stats import rankdata
from sklearn.linear_model import ridge_regression
from sklearn.preprocessing import StandardScaler, normalize

from bci_zs.models.scaling import scale_attributes
from bci_zs.models.selectors import SELECTORS, order_features
from calibration.study.sweep import PENALTIES, sweep

N_CLASSES = 6


def awkward_trials():
    """Missing trials, a constant feature, one that only class 2 moves, and two classes that are alike."""
    rng = np.random.default_rng(1)
    classes, blocks = np.tile(np.arange(N_CLASSES), 4), np.repeat(np.arange(4), N_CLASSES)
    classes, blocks = np.delete(classes, [1, 7, 15]), np.delete(blocks, [1, 7, 15])
    attributes = scale_attributes(rng.random((N_CLASSES, 5)))
    attributes[5] = attributes[4]
    X = attributes[classes] @ rng.normal(size=(5, 7)) + rng.normal(size=(len(classes), 7)) + 100
    X[:, 0] = 0.1
    X[classes != 2, 1] = 0.3
    return X, classes, blocks, attributes


def refit(direction, penalty, X, classes, attributes, out, average):
    train = classes != out
    X, rows = StandardScaler().fit(X[train]).transform(X), attributes[classes[train]]
    means = np.array([X[classes == k].mean(axis=0) for k in range(N_CLASSES)])
    if direction == "encoding":
        weights = ridge_regression(rows, X[train], penalty).reshape(X.shape[1], -1)
        predicted, candidates = attributes[[out]] @ weights.T, means
    else:
        weights = ridge_regression(X[train], rows, penalty)
        predicted, candidates = (means[[out]] if average else X[~train]) @ weights.T, attributes
    cosines = (normalize(predicted) @ normalize(candidates).T).round(10)
    return np.mean(100 * (N_CLASSES - rankdata(-cosines, axis=1)[:, out]) / (N_CLASSES - 1))


@pytest.mark.parametrize(("name", "average"), [*((name, False) for name in SELECTORS), ("fisher", True)])
def test_every_curve_equals_plain_refits(name, average):
    X, classes, blocks, attributes = awkward_trials()
    folds = [classes != out for out in range(N_CLASSES)]
    orders = [order_features(name, X[train], classes[train], blocks[train], attributes) for train in folds]
    swept = sweep(name, X, classes, blocks, attributes, average=average)
    for direction, penalties in PENALTIES.items():
        expected = [
            [
                [
                    refit(direction, penalty, X[:, order[:count]], classes, attributes, out, average)
                    for out, order in enumerate(orders)
                ]
                for count in range(1, max(map(len, orders)) + 1)
            ]
            for penalty in penalties
        ]
        np.testing.assert_allclose(swept.accuracy[direction], np.mean(expected, axis=2))


def test_curves_stop_at_the_most_features_even_beyond_the_number_of_trials():
    X, classes, blocks, attributes = awkward_trials()
    X = np.hstack([X, np.random.default_rng(0).normal(size=(len(X), 50))])
    swept = sweep("stability", X, classes, blocks, attributes, most=40)
    last = [
        refit("decoding", 100, X[:, order], classes, attributes, out, False)
        for out, order in enumerate(swept.orders)
    ]
    assert swept.accuracy["decoding"].shape == (5, 40)
    assert swept.accuracy["decoding"][0, -1] == pytest.approx(np.mean(last))


@pytest.mark.parametrize("name", SELECTORS)
def test_constant_data_scores_chance(name):
    X, *rest = awkward_trials()
    for accuracy in sweep(name, np.ones_like(X), *rest).accuracy.values():
        assert (accuracy == 50).all()
