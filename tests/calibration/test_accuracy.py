import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import mannwhitneyu
from sklearn.metrics import top_k_accuracy_score

from calibration.validation.accuracy import Scored, interval, summarise

NAMES = np.array(list("abcdefghij"))


def test_every_class_counts_alike_however_many_trials_it_has():
    rng = np.random.default_rng(0)
    truth = np.concatenate([np.arange(10), rng.integers(0, 3, 50)])
    scores = rng.normal(size=(60, 10)) + np.eye(10)[truth]
    accuracy = summarise([Scored(NAMES, NAMES[truth], scores)])
    weights = 1 / np.bincount(truth)[truth]
    tops = [100 * top_k_accuracy_score(truth, scores, k=k, sample_weight=weights) for k in range(1, 10)]
    assert (accuracy.top1, accuracy.top5) == pytest.approx((tops[0], tops[4]))
    assert accuracy.rank_accuracy == pytest.approx(np.mean(tops))
    assert (accuracy.candidates, accuracy.trials, accuracy.classes, accuracy.auc) == (10, 60, 10, None)


def test_a_decoder_that_ties_everything_scores_chance():
    accuracy = summarise([Scored(NAMES, NAMES, np.zeros((10, 10)))])
    assert (accuracy.rank_accuracy, accuracy.top1, accuracy.top5) == pytest.approx((50, 10, 50))
    assert (accuracy.chance, accuracy.top1_chance, accuracy.top5_chance) == pytest.approx((50, 10, 50))


def test_two_classes_get_an_auc():
    truth = np.arange(40) % 2
    scores = np.random.default_rng(0).normal(size=(40, 2)) + np.eye(2)[truth]
    margin = scores[:, 1] - scores[:, 0]
    expected = mannwhitneyu(margin[truth == 1], margin[truth == 0]).statistic / 20**2
    assert summarise([Scored(NAMES[:2], NAMES[truth], scores)]).auc == pytest.approx(expected)


@given(st.lists(st.tuples(st.integers(0, 11), st.sampled_from([0.0, 25.0, 100.0])), min_size=1, max_size=60))
def test_an_interval_holds_its_estimate_and_is_never_a_point(trials):
    classes, percentages = zip(*trials, strict=True)
    percentages = pd.Series(percentages, index=classes)
    low, high = interval(percentages, 2)
    assert 0 <= low < high <= 100
    assert low - 1e-9 <= percentages.groupby(level=0).mean().mean() <= high + 1e-9


@pytest.mark.parametrize("mean", [0.5, 0.95])
def test_for_independent_classes_the_uninflated_interval_is_a_95_percent_one(mean):
    classes = 100 * np.random.default_rng(0).beta(10 * mean, 10 * (1 - mean), size=(400, 40))
    low, high = np.array([interval(pd.Series(values), 1) for values in classes]).T
    assert np.mean((low <= 100 * mean) & (100 * mean <= high)) == pytest.approx(0.95, abs=0.03)
