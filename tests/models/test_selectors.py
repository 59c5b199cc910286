from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.feature_selection import f_classif
from sklearn.linear_model import Ridge

from bci_zs.errors import InputError
from bci_zs.models.class_sums import PIECE, ClassSums
from bci_zs.models.selectors import NEEDS_REPEATS, SELECTORS, fold_orders, order_features, usable_selectors


def ragged_trials(seed, n_classes=9, n_features=14):
    """Four blocks with missing trials, and some classes shown twice in a block."""
    rng = np.random.default_rng(seed)
    classes, blocks = np.tile(np.arange(n_classes), 5), np.repeat([0, 1, 2, 3, 3], n_classes)
    kept = (rng.random(len(classes)) > 0.2) | (blocks == 0)
    classes, blocks = classes[kept], blocks[kept]
    attributes = rng.normal(size=(n_classes, 6))
    attributes /= np.linalg.norm(attributes, axis=1, keepdims=True)
    X = attributes[classes] @ rng.normal(size=(6, n_features)) + rng.normal(size=(len(classes), n_features))
    return (X - X.mean(axis=0)) / X.std(axis=0), classes, blocks, attributes


def correlations(x, y):
    return np.array([np.corrcoef(a, b)[0, 1] for a, b in zip(x.T, y.T, strict=True)])


def plain_scores(name, X, classes, blocks, attributes):
    if name == "fisher":
        return f_classif(X, classes)[0]
    if name == "ridge-wrapper":
        shown = np.unique(classes)
        ridge = Ridge(alpha=3, fit_intercept=False)
        predicted = [
            ridge.fit(attributes[classes[classes != k]], X[classes != k]).predict(attributes[[k]])[0]
            for k in shown
        ]
        return correlations(np.array([X[classes == k].mean(axis=0) for k in shown]), np.array(predicted))
    pairs = []
    for pair in combinations(np.unique(blocks), 2):
        shared = sorted(set(classes[blocks == pair[0]]) & set(classes[blocks == pair[1]]))
        if len(shared) >= 3:
            means = [[X[(blocks == b) & (classes == k)].mean(axis=0) for k in shared] for b in pair]
            pairs.append(correlations(*np.array(means)))
    r = np.array(pairs)
    scores = (-0.5 * np.log(1 - r**2) if name == "mutual-information" else r).mean(axis=0)
    if name == "attribute-correlation":
        best = [np.abs(np.corrcoef(column, X.T)[0, 1:]).argmax() for column in attributes[classes].T]
        scores[~np.isin(np.arange(len(scores)), best)] = -np.inf
    return scores


@pytest.mark.parametrize("name", SELECTORS)
@pytest.mark.parametrize("seed", range(3))
def test_a_selector_follows_its_definition(name, seed):
    trials = ragged_trials(seed)
    scores = plain_scores(name, *trials)
    expected = np.argsort(-scores)[: np.isfinite(scores).sum()]
    assert order_features(name, *trials).tolist() == expected.tolist()


@pytest.mark.parametrize("name", SELECTORS)
@given(seed=st.integers(0, 10_000))
def test_subtracting_a_class_equals_never_having_it(name, seed):
    X, classes, blocks, attributes = ragged_trials(seed)
    X[:, 0] = 0.1
    X[:, 1] = np.where(classes == 2, X[:, 1], 0.3)
    X[:, 2] = np.where(blocks == 1, 0.7, X[:, 2])
    attributes[:, 0] = np.where(np.arange(len(attributes)) == 4, 0.5, 0.1)
    orders = fold_orders(name, ClassSums(X, classes, blocks, attributes, leave_out=True), most=13)
    for out, order in enumerate(orders):
        rest = classes != out
        assert (
            order.tolist() == order_features(name, X[rest], classes[rest], blocks[rest], attributes).tolist()
        )
        assert 0 not in order
    assert 1 not in orders[2]


@pytest.mark.parametrize("name", SELECTORS)
def test_units_and_offsets_change_nothing(name):
    X, *rest = ragged_trials(0)
    rescaled = (X + 1000) * np.logspace(-12, 12, X.shape[1])
    assert order_features(name, rescaled, *rest).tolist() == order_features(name, X, *rest).tolist()


@pytest.mark.parametrize("name", sorted(NEEDS_REPEATS))
def test_one_showing_per_class_gets_a_message(name):
    X, classes, blocks, attributes = ragged_trials(0)
    first = blocks == 0
    with pytest.raises(InputError, match=r"repeated across blocks.*Use ridge-wrapper"):
        order_features(name, X[first], classes[first], blocks[first], attributes)


def test_two_classes_cannot_show_stability():
    assert usable_selectors(np.tile([0, 1], 4), np.repeat([0, 1], 4)) == ["fisher", "ridge-wrapper"]


@pytest.mark.parametrize("name", SELECTORS)
def test_features_keep_their_order_among_thousands_of_constant_ones(name):
    X, *rest = ragged_trials(0)
    places = np.arange(X.shape[1]) * (PIECE // 5)
    wide = np.zeros((len(X), 3 * PIECE + 1))
    wide[:, places] = X
    assert order_features(name, wide, *rest).tolist() == places[order_features(name, X, *rest)].tolist()
