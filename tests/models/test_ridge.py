import numpy as np
import pytest
from sklearn.linear_model import Ridge
from sklearn.metrics.pairwise import cosine_similarity
from sklearn.preprocessing import StandardScaler, normalize

from bci_zs import ZeroShotDecoder
from bci_zs.models.selectors import order_features


def scaled(rows, table):
    return normalize(2 * (rows - table.min()) / np.ptp(table) - 1)


@pytest.mark.parametrize("method", ["decoding", "encoding"])
@pytest.mark.parametrize("selector", ["all", "attribute-correlation", "stability"])
@pytest.mark.parametrize(("features", "attributes"), [(20, 6), (90, 25)])
def test_scores_equal_scikit_learns(make_world, method, selector, features, attributes):
    world = make_world(features=features, attributes=attributes)
    X, labels, blocks = (part[2:] for part in world.show(np.arange(15), 3))
    X[:, 4] = 7.0
    decoder = ZeroShotDecoder(world.table, method=method, selector=selector, n_features=12, penalty=30)
    decoder.fit(X, labels, blocks)
    new, new_rows = world.show(np.arange(40), 1)[0], world.rng.normal(3, 2, size=(5, attributes))
    new[:, 4] = 7.0

    table, classes = world.table.to_numpy(), world.table.index.get_indexer(labels)
    rows = scaled(np.vstack([table, new_rows]), table)
    kept = slice(None) if selector == "all" else order_features(selector, X, classes, blocks, rows)[:12]
    scaler, ridge = StandardScaler().fit(X[:, kept]), Ridge(30, fit_intercept=False)
    train, test = scaler.transform(X[:, kept]), scaler.transform(new[:, kept])
    if method == "decoding":
        predicted = ridge.fit(train, rows[classes]).predict(test)
        np.testing.assert_allclose(decoder.predict_attributes(new), predicted, atol=1e-5)
        expected = cosine_similarity(predicted, rows)
    else:
        expected = cosine_similarity(test, ridge.fit(rows[classes], train).predict(rows))

    np.testing.assert_allclose(decoder.decision_function(new), expected[:, :40], atol=1e-5)
    strangers = decoder.ranker_.with_candidates(list("abcde"), new_rows)
    np.testing.assert_allclose(strangers.scores(new), expected[:, 40:], atol=1e-5)


def test_tuning_keeps_few_features_when_few_carry_signal(make_world):
    world = make_world(features=400, explained=1.0)
    world.responses[:, 10:] = 0
    decoder = ZeroShotDecoder(world.table, method="decoding", selector="stability")
    decoder.fit(*world.show(np.arange(24), 4))
    assert decoder.choice_["n_features"] <= 25
    assert 100 <= decoder.choice_["penalty"] <= 1000
    assert "stability" in decoder.describe()
