import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge

from bci_zs import ZeroShotDecoder, read_attributes
from bci_zs.layout import Layout
from bci_zs.models.likelihood import tune_likelihood
from bci_zs.models.metrics import rank_accuracy, softmax
from bci_zs.models.splits import Split, validation_splits
from bci_zs.models.templates import Encoder
from bci_zs.models.tuning import Request
from bci_zs.models.whitening import _whitened_products


def mean_accuracy(decoder, X, labels):
    return rank_accuracy(decoder.decision_function(X), decoder.attributes.index.get_indexer(labels)).mean()


def as_split(world, X, labels, blocks):
    classes = world.table.index.get_indexer(labels)
    return Split(X.astype(np.float32), classes, blocks, world.table.to_numpy(), Layout(), np.arange(len(X)))


@pytest.mark.parametrize("features", [8, 50])
def test_whitening_equals_the_plain_inverse(features):
    errors, means, probes = np.split(np.random.default_rng(0).normal(size=(30, features)), [20, 24])
    expected = 1.4 * np.linalg.solve(errors.T @ errors / 20 + 0.4 * np.eye(features), means.T)
    np.testing.assert_allclose(next(_whitened_products(errors, means, None, [0.4])), expected, atol=1e-4)
    found = next(_whitened_products(errors, means, probes, [0.4]))
    np.testing.assert_allclose(found, probes @ expected, atol=1e-4)


def test_left_out_predictions_equal_refits(make_world):
    world = make_world(classes=9)
    encoder = Encoder(as_split(world, *world.show(np.arange(9), 2)), penalty=2.0)
    rows = encoder._scale(world.table.to_numpy())
    for out in range(9):
        others = np.delete(world.responses, out, axis=0)
        predicted = Ridge(2.0).fit(np.delete(rows, out, axis=0), others).predict(rows[[out]])[0]
        np.testing.assert_allclose(encoder.left_out[out] @ world.responses, predicted - others.mean(axis=0))


def test_the_folded_decoder_gives_the_scores_that_were_validated(make_world):
    world = make_world(features=90)
    whole = as_split(world, *world.show(np.arange(20), 3))
    splits = validation_splits(whole)
    plan, scores = tune_likelihood(whole, splits, Request(("given",), "auto", None, None))[0].validate(splits)
    for split, expected in zip(splits, scores, strict=True):
        space, count = plan.space(split), len(split.candidates)
        places = np.full(count, -1) if split.unseen else np.arange(count)
        found = space.scores(split.X[split.test], space.templates(split.table[split.candidates], places))
        np.testing.assert_allclose(found, expected, atol=1e-3 * expected.std())


@pytest.mark.parametrize(("features", "blocks"), [(30, 4), (600, 4), (600, 1)])
def test_on_noise_trained_and_unseen_classes_both_score_chance(make_world, features, blocks):
    world = make_world(classes=60, features=features, explained=0, own=0)
    decoder = ZeroShotDecoder(world.table).fit(*world.show(np.arange(40), blocks))
    for rows in (np.arange(40), np.arange(40, 60)):
        X, labels, _ = world.show(rows, 40)
        assert mean_accuracy(decoder, X, labels) == pytest.approx(50, abs=5)
        assert decoder.predict_proba(X).max(axis=1).mean() < 0.06


def test_a_class_gains_from_its_own_trials_and_the_paper_is_beaten(make_world):
    world = make_world(classes=60, features=80, explained=0.25, own=0.5)
    training = world.show(np.arange(40), 5)
    trained, unseen = world.show(np.arange(40), 10)[:2], world.show(np.arange(40, 60), 20)[:2]
    default = ZeroShotDecoder(world.table).fit(*training)
    paper = ZeroShotDecoder(world.table, method="decoding", selector="all").fit(*training)
    assert mean_accuracy(default, *trained) > mean_accuracy(default, *unseen) + 5 > 80
    assert mean_accuracy(default, *trained) > mean_accuracy(paper, *trained)


@pytest.mark.parametrize("n_trained", [12, 60])
def test_in_clear_trials_neither_kind_of_class_crowds_out_the_other(n_trained):
    rng, table = np.random.default_rng(0), read_attributes()
    responses = ((table - table.mean()) / table.std()).to_numpy() @ rng.normal(size=(78, 300)) / 9
    trained = np.arange(0, 60, 60 // n_trained)

    def show(rows):
        return responses[rows] + rng.normal(size=(len(rows), 300)), table.index[rows]

    decoder = ZeroShotDecoder(table).fit(*show(np.tile(trained, 4)))
    assert decoder.score(*show(np.resize(trained, 200))) > 0.7
    assert decoder.score(*show(np.arange(60, 207))) > 0.6


def test_a_few_informative_features_are_found_among_many(make_world):
    world = make_world(features=1000, explained=1.0, own=0)
    world.responses[:, 8:] = 0
    decoder = ZeroShotDecoder(world.table).fit(*world.show(np.arange(30), 4))
    assert mean_accuracy(decoder, *world.show(np.arange(30, 40), 20)[:2]) > 82


@pytest.mark.parametrize("rows", [np.arange(60), np.arange(60, 120)], ids=["trained", "unseen"])
def test_probabilities_and_decisions_mean_what_they_say(make_world, rows):
    world = make_world(classes=120, features=40)
    ranker = ZeroShotDecoder(world.table).fit(*world.show(np.arange(60), 6)).ranker_
    stated, right, decided = [], [], []
    for _ in range(150):
        listed = world.rng.choice(rows, 5, replace=False)
        among = ranker.with_candidates(world.table.index[listed], world.table.iloc[listed])
        scores = among.scores(world.show(listed[:1], 12)[0])
        stated += list(softmax(scores / among.temperature).max(axis=1))
        right += list(scores.argmax(axis=1) == 0)
        steps = (among.accumulate(total, count) for count, total in enumerate(scores.cumsum(axis=0), 1))
        decided += [step.argmax() == 0 for step in steps if step.max() >= 0.9][:1]
    assert np.mean(stated) == pytest.approx(np.mean(right), abs=0.05)
    assert len(decided) > 40
    assert np.mean(decided) >= 0.88


def test_a_rare_class_is_neither_ignored_nor_favoured():
    rng = np.random.default_rng(0)
    labels = (rng.random(3400) < 0.1).astype(int)
    X = rng.normal(size=(3400, 500)) + 0.16 * labels[:, None]
    predicted = ZeroShotDecoder(pd.DataFrame(np.eye(2))).fit(X[:400], labels[:400]).predict(X[400:])
    assert min(np.mean(predicted[labels[400:] == label] == label) for label in (0, 1)) > 0.78
