import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from bci_zs import ZeroShotDecoder
from bci_zs.errors import InputError
from bci_zs.io.settings_file import load_settings
from bci_zs.layout import Layout
from calibration.data.trials import Trials
from calibration.parallel import Workers
from calibration.validation import paper
from calibration.validation.evaluation import Problem, evaluate
from calibration.validation.held_out import decode, seen_accuracy, seen_folds, unseen_accuracy, unseen_folds
from calibration.validation.learning_curve import with_learning_curve
from calibration.validation.permutation import with_permutation_test

QUICK = load_settings(None, ["decoder.method=decoding", "decoder.selector=all", "decoder.penalty=100"])


def problem(seed=0, n_classes=12, n_blocks=3, signal=1.0, n_features=20, settings=QUICK):
    """Only the first three of five attributes move the features."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.normal(size=(n_classes, 5)), index=[f"c{k}" for k in range(n_classes)])
    classes = np.concatenate([rng.permutation(n_classes) for _ in range(n_blocks)])
    features = signal * table.to_numpy()[classes, :3] @ rng.normal(size=(3, n_features))
    features = (features + rng.normal(size=features.shape)).astype(np.float32)
    labels, blocks = np.array(list(table.index[classes])), np.repeat(np.arange(n_blocks), n_classes)
    return Problem(Trials(features, labels, blocks), table.rename(columns=str), settings)


def with_trials(given, **changes):
    return replace(given, trials=replace(given.trials, **changes))


def test_signal_is_found_by_all_three_measures():
    given = problem(n_classes=24)
    evaluation = evaluate(given, Workers())
    summary = json.loads(json.dumps(evaluation.summary(), allow_nan=False))
    assert [summary[measure]["candidates"] for measure in ("unseen", "seen", "paper")] == [4, 24, 24]
    assert all(accuracy.interval[0] > 55 for accuracy in evaluation.accuracies.values())
    assert {row["attribute"] for row in summary["attributes"][:3]} == {"0", "1", "2"}
    assert unseen_accuracy(given.trials, given.attributes, QUICK) == evaluation.accuracies["unseen"]
    assert seen_accuracy(given.trials, given.attributes, QUICK) == evaluation.accuracies["seen"]
    assert not summary["warnings"]


def test_selecting_among_many_noise_features_scores_chance_and_intervals_cover_it():
    settings = load_settings(None, ["decoder.selector=ridge-wrapper", "decoder.n_features=10"], QUICK)
    problems = [problem(seed, 16, signal=0, n_features=200, settings=settings) for seed in range(16)]
    results = [evaluate(given, Workers()).accuracies for given in problems]
    for measure in ("unseen", "seen", "paper"):
        assert np.mean([result[measure].rank_accuracy for result in results]) == pytest.approx(50, abs=5)
    low, high = np.array([accuracy.interval for result in results for accuracy in result.values()]).T
    assert np.mean((low <= 50) & (high >= 50)) >= 0.9


def test_a_folds_test_trials_do_not_reach_its_decoder():
    given = problem(settings=load_settings(None, None))
    trials = given.trials
    for fold in (unseen_folds(trials)[0], seen_folds(trials, given.settings)[0]):
        features = trials.features.copy()
        features[fold.test[1:]] = 1e3
        before, after = (
            decode(some, given.attributes, given.settings, [fold], Workers())[0].scores
            for some in (trials, replace(trials, features=features))
        )
        np.testing.assert_array_equal(before[0], after[0])


def test_features_that_labels_shaped_are_made_again_from_each_folds_training_trials():
    given, calls = problem(), []

    def refit(labels, train):
        calls.append(train.tolist())
        return given.trials.features

    blank = with_trials(given, features=np.zeros_like(given.trials.features), refit=refit).trials
    accuracies = [unseen_accuracy(trials, given.attributes, QUICK) for trials in (blank, given.trials)]
    assert accuracies[0] == accuracies[1]
    assert calls == [fold.train.tolist() for fold in unseen_folds(blank)]


def test_unseen_folds_hold_out_every_class_once_and_whole():
    trials = problem().trials
    folds = unseen_folds(trials)
    assert sorted(np.concatenate([fold.test for fold in folds])) == list(range(len(trials.labels)))
    assert not any(np.isin(trials.labels[fold.train], fold.candidates).any() for fold in folds)


@pytest.mark.parametrize("n_blocks", [1, 3])
def test_the_paper_measure_is_the_paper_presets_decoder_on_the_bands(n_blocks):
    given, preset = problem(n_blocks=n_blocks), load_settings("paper", None).decoder
    layout = Layout(("a", "b"), (0.25, 0.5), ((1, 2), (2, 3), (3, 4)), (0.0, 0.1, 0.2, 0.3))
    X, labels, blocks = given.trials.features[:, :12], given.trials.labels, given.trials.blocks
    fixed = (
        {"selector": preset.selector, "n_features": paper.N_FEATURES} if n_blocks > 1 else {"selector": "all"}
    )
    decoder = ZeroShotDecoder(given.attributes, method=preset.method, penalty=paper.PENALTY, **fixed)
    for fold in paper.paper_scores(with_trials(given, layout=layout).paper_input):
        test = labels == fold.labels[0]
        decoder.fit(X[~test], labels[~test], blocks=blocks[~test])
        expected = pd.DataFrame(decoder.decision_function(X[test]), columns=decoder.classes_)[fold.candidates]
        np.testing.assert_array_equal(fold.scores.argsort(), expected.to_numpy().argsort())


@pytest.mark.parametrize(
    ("given", "missing"),
    [
        (problem(n_classes=7), ["unseen"]),
        (problem(n_classes=3), ["unseen", "paper"]),
        (problem(n_blocks=1), ["seen"]),
        (replace(problem(), zero_shot=False), ["unseen", "paper"]),
        (problem(n_blocks=2, settings=load_settings(None, ["decoder.selector=stability"], QUICK)), ["seen"]),
    ],
)
def test_what_the_trials_cannot_give_is_null_with_a_reason(given, missing):
    summary = evaluate(given, Workers()).summary()
    assert [measure for measure in ("unseen", "seen", "paper") if summary[measure] is None] == missing
    assert list(summary["missing"]) == missing


@pytest.mark.parametrize(("n_classes", "n_blocks"), [(1, 4), (3, 1)])
def test_too_little_to_evaluate_is_one_line(n_classes, n_blocks):
    with pytest.raises(InputError, match=r"^[^\n]*(two|8) classes[^\n]*$"):
        evaluate(problem(n_classes=n_classes, n_blocks=n_blocks), Workers())


def test_p_values_are_least_on_signal_and_uniform_on_noise():
    def p_values(given):
        return with_permutation_test(evaluate(given, Workers()), 4, Workers()).p_values

    assert p_values(problem(signal=2)) == {"unseen": 0.2, "seen": 0.2, "paper": 0.2}
    noise = [list(p_values(problem(seed, 8, 2, signal=0)).values()) for seed in range(6)]
    assert np.mean(noise) == pytest.approx(np.mean([0.2, 0.4, 0.6, 0.8, 1]), abs=0.2)


def test_the_learning_curve_rises_to_the_headline():
    evaluation = with_learning_curve(evaluate(problem(0, 24, 4, signal=0.25), Workers()), Workers())
    assert evaluation.learning["training_trials"].tolist() == [20, 40, 60, 80]
    first, *_, last = evaluation.learning["rank_accuracy"]
    assert first < last == evaluation.accuracies["unseen"].rank_accuracy


@pytest.mark.parametrize("order", ["class by class", "the same in every block", "along an attribute"])
def test_an_order_that_follows_time_is_pointed_out(order):
    given = problem(n_classes=24, n_blocks=4)
    table, blocks, measure = given.attributes, given.trials.blocks, "seen"
    labels = np.tile(list(table.index), 4)
    if order == "along an attribute":
        table, measure = table.assign(size=np.linspace(-6, 6, 24)), "unseen"
    if order != "the same in every block":
        labels, blocks = np.repeat(list(table.index), 4), np.tile(np.arange(4), 24)
    given = replace(with_trials(given, labels=labels, blocks=blocks), attributes=table)
    (warning,) = evaluate(given, Workers()).warnings
    assert "drift" in warning
    assert f"({measure})" in warning
