import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import rankdata
from sklearn.preprocessing import StandardScaler

from bci_zs.models.folds import block_folds, class_folds
from bci_zs.models.metrics import rank_accuracy, ranks
from bci_zs.models.scaling import standardise

seeds = st.integers(0, 1000)


@given(seeds)
def test_ranks_equal_scipys_with_ties(seed):
    rng = np.random.default_rng(seed)
    scores, truth = rng.integers(4, size=(9, 7)), rng.integers(7, size=9)
    np.testing.assert_array_equal(ranks(scores, truth), rankdata(-scores, axis=1)[np.arange(9), truth])


def test_rank_accuracy_runs_from_last_to_first():
    scores = np.array([[3, 2, 1], [3, 2, 1], [1, 1, 1]])
    assert rank_accuracy(scores, np.array([0, 2, 0])).tolist() == [100, 0, 50]


@given(st.integers(4, 40), seeds)
def test_class_folds_hold_out_each_whole_class_once(count, seed):
    classes = np.random.default_rng(seed).permutation(np.arange(3 * count) % count)
    folds = class_folds(classes)
    assert (np.sum(folds, axis=0) == 1).all()
    for test in folds:
        assert len(set(classes[test])) >= 2
        assert not set(classes[test]) & set(classes[~test])


def test_block_folds_merge_neighbours():
    assert [np.flatnonzero(test).tolist() for test in block_folds(np.arange(4), most=2)] == [[0, 1], [2, 3]]
    assert block_folds(np.zeros(5)) == []


@given(seeds, st.sampled_from([1e-25, 1.0, 1e25]))
def test_standardising_equals_scikit_learns_at_any_size(seed, size):
    X = np.random.default_rng(seed).normal(3, 1, size=(12, 5))
    X[:, 2] = 0.1
    found = standardise((X * size).astype(np.float32))
    np.testing.assert_allclose(found, StandardScaler().fit_transform(X), atol=1e-4)
