import json
import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.datasets import load_wine
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from bci_zs import InputError, ZeroShotDecoder, read_attributes
from bci_zs.layout import Layout
from bci_zs.models import splits
from bci_zs.models.folds import class_folds
from bci_zs.models.metrics import rank_accuracy

METHODS = ["auto", "likelihood", "decoding", "encoding"]
LAYOUT = Layout(("a", "b"), (0.25,), ((1, 60), (60, 120)), (0.0, 0.1, 0.2))


def test_it_follows_scikit_learns_conventions(make_world):
    world = make_world(explained=1.0)
    X, labels, blocks = world.show(np.arange(8), 4)
    decoder = ZeroShotDecoder(world.table, selector="all")
    with pytest.raises(NotFittedError):
        decoder.predict(X)
    grid = {"zeroshotdecoder__method": ["decoding", "likelihood"], "zeroshotdecoder__penalty": np.array([3])}
    search = GridSearchCV(make_pipeline(StandardScaler(), decoder), grid, cv=2, error_score="raise")
    search.fit(X, labels, zeroshotdecoder__blocks=blocks)
    assert search.best_score_ > 0.4  # among all 40 classes
    assert list(search.classes_) == list(world.table.index)
    np.testing.assert_allclose(search.predict_proba(X).sum(axis=1), 1)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(search)).predict(X), search.predict(X))


def test_training_is_deterministic_and_labels_match_loosely(make_world):
    world = make_world()
    X, labels, blocks = world.show(np.arange(12), 3)
    first = ZeroShotDecoder(world.table).fit(X, labels, blocks)
    loose = [f" {label.upper()}" for label in labels]
    second = clone(first).fit(X, loose, [f"run {block}" for block in blocks])
    np.testing.assert_array_equal(first.decision_function(X), second.decision_function(X))
    assert first.score(X, labels) == second.score(X, loose) > 0.3
    assert json.loads(json.dumps(first.choice_)) == second.choice_


def test_an_identity_table_gives_plain_classification():
    X, labels = load_wine(return_X_y=True)
    assert cross_val_score(ZeroShotDecoder(pd.DataFrame(np.eye(3))), X, labels, cv=3).mean() > 0.93


@pytest.mark.parametrize("method", METHODS)
@given(
    counts=st.lists(st.integers(1, 3), min_size=2, max_size=8),
    constant=st.sampled_from([0, 3, 10]),
    table=st.sampled_from([np.eye(9), np.ones((9, 2)), np.arange(9.0), np.cos(np.arange(27)).reshape(9, 3)]),
    layout=st.sampled_from([None, LAYOUT]),
    n_blocks=st.integers(1, 4),
)
def test_any_small_training_set_gives_probabilities(method, counts, constant, table, layout, n_blocks):
    rng = np.random.default_rng(0)
    labels = np.repeat(np.arange(len(counts)), counts)
    X = rng.random((len(labels), 10))
    X[:, :constant] = 0.3
    decoder = ZeroShotDecoder(pd.DataFrame(table), method=method, layout=layout)
    decoder.fit(X, labels, rng.integers(n_blocks, size=len(X)))
    np.testing.assert_allclose(decoder.predict_proba(rng.random((3, 10))).sum(axis=1), 1)
    assert np.isfinite(decoder.predict_attributes(X)).all()


@pytest.mark.parametrize("method", METHODS)
def test_one_clean_trial_of_each_class_is_enough(method):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(4, 50))
    decoder = ZeroShotDecoder(pd.DataFrame(np.eye(4)), method=method).fit(X, range(4))
    assert decoder.predict(X + 0.1 * rng.normal(size=X.shape)).tolist() == [0, 1, 2, 3]


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("selector", ["auto", "fisher"])
def test_fixed_settings_are_kept(make_world, method, selector):
    world = make_world()
    decoder = ZeroShotDecoder(world.table, method=method, selector=selector, n_features=3, penalty=5)
    choice = decoder.fit(*world.show(np.arange(10), 2)).choice_
    assert (choice["n_features"], choice["penalty"]) == (3, 5)
    assert method in ("auto", choice["method"])
    assert selector in ("auto", choice["selector"])


def test_a_large_set_is_tuned_on_a_part_and_trained_whole(make_world, monkeypatch):
    monkeypatch.setattr(splits, "TUNING_CLASSES", 10)
    monkeypatch.setattr(splits, "TUNING_TRIALS", 35)
    world = make_world(explained=1.0)
    decoder = ZeroShotDecoder(world.table).fit(*world.show(np.arange(40), 5))
    assert len(decoder.ranker_.trained) == 40
    assert decoder.score(*world.show(np.arange(40), 2)[:2]) > 0.7


@pytest.mark.parametrize(
    ("options", "given", "message"),
    [
        ({}, {"y": ["a", "b", "a", "zebra"]}, "no row for zebra"),
        ({}, {"y": ["a"] * 4}, "at least two classes"),
        ({}, {"y": ["a", "b"]}, "4 trials"),
        ({}, {"blocks": [0]}, "4 trials"),
        ({}, {"X": np.full((4, 4), np.nan)}, "NaN"),
        ({"method": "magic"}, {}, "method='magic'.*likelihood"),
        ({"features": "phase"}, {}, "features='phase'"),
        ({"n_features": 0}, {}, "n_features=0"),
        ({"selector": "stability"}, {}, "repeated across blocks"),
        ({"layout": LAYOUT}, {}, "describes 10 features"),
        ({"layout": Layout(("a",), times_s=(0, 1, 2, 3)), "features": "bands"}, {}, "only waveform"),
        ({"attributes": np.eye(2)}, {}, "DataFrame"),
        ({"attributes": pd.DataFrame([1, "yes"], ["a", "b"])}, {}, "rows of b"),
        ({"attributes": pd.DataFrame([1, 2, 3], ["a", "b", "B "])}, {}, "two rows for b"),
    ],
)
def test_bad_input_gets_a_plain_message(options, given, message):
    decoder = ZeroShotDecoder(pd.DataFrame(np.eye(2), ["a", "b"])).set_params(**options)
    with pytest.raises(InputError, match=message):
        decoder.fit(**{"X": np.eye(4), "y": ["a", "b", "a", "b"]} | given)


def test_unseen_nouns_are_ranked_from_real_fmri(data):
    table = read_attributes(data / "attributes" / "intel218.csv")
    with np.load(data / "trials" / "mitchell-p1.npz") as file:
        X, labels, blocks = file["X"], file["labels"], file["blocks"]
    accuracies = []
    for test in class_folds(labels, 4):
        decoder = ZeroShotDecoder(table).fit(X[~test], labels[~test], blocks[~test])
        names, truth = np.unique(labels[test], return_inverse=True)
        accuracies += list(
            rank_accuracy(decoder.decision_function(X[test])[:, table.index.get_indexer(names)], truth)
        )
    assert np.mean(accuracies) > 77
