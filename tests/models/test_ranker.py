import numpy as np
import pytest

from bci_zs import ZeroShotDecoder
from bci_zs.layout import Layout
from bci_zs.models.ranker import Ranker

LAYOUT = Layout(tuple("abc"), (0.25,), ((1, 60), (60, 120)), tuple(np.arange(8) / 64))


@pytest.fixture(scope="module", params=["likelihood", "decoding", "encoding"])
def fitted(request, make_world):
    world = make_world(explained=1.0)
    X, labels, blocks = world.show(np.arange(24), 3)
    decoder = ZeroShotDecoder(
        world.table, method=request.param, selector="all", features="both", layout=LAYOUT
    )
    return decoder.fit(X + 20, labels, blocks).ranker_, (X + 20).astype(np.float32)


def test_arrays_hold_the_whole_ranker(fitted):
    ranker, X = fitted
    arrays = ranker.to_arrays()
    assert all(array.dtype != object for array in arrays.values())
    loaded = Ranker.from_arrays(arrays)
    np.testing.assert_array_equal(loaded.scores(X), ranker.scores(X))
    np.testing.assert_array_equal(loaded.attributes(X), ranker.attributes(X))
    assert (loaded.trained, loaded.temperature) == (ranker.trained, ranker.temperature)


def test_missing_or_shortened_arrays_are_refused(fitted):
    arrays = fitted[0].to_arrays()
    for name, array in arrays.items():
        if name != "front1_columns":
            with pytest.raises(KeyError):
                Ranker.from_arrays({key: value for key, value in arrays.items() if key != name})
        if array.ndim and array.size and name != "trained":
            with pytest.raises(ValueError):
                Ranker.from_arrays(arrays | {name: array[..., :-1]})
    with pytest.raises(ValueError):
        Ranker.from_arrays(arrays | {"front0_columns": arrays["front0_columns"] + 100})


def test_a_score_does_not_depend_on_the_other_candidates(fitted):
    ranker, X = fitted
    rows = [30, 2, 39]
    among = ranker.with_candidates([ranker.classes[row].upper() for row in rows], ranker.table[rows])
    np.testing.assert_allclose(among.scores(X), ranker.scores(X)[:, rows], atol=1e-4)


def test_missing_features_count_as_typical(fitted):
    ranker, X = fitted
    holes, filled = X.copy(), X.copy()
    holes[:, 9], holes[:, 12] = np.nan, np.inf
    filled[:, [9, 12]] = X[:, [9, 12]].mean(axis=0)
    np.testing.assert_allclose(ranker.scores(holes), ranker.scores(filled), atol=1e-3)
    assert np.isfinite(ranker.scores(X * np.nan)).all()


def test_predicted_attributes_follow_the_true_ones(fitted):
    ranker, X = fitted
    rows = ranker.table[np.arange(len(X)) % 24]
    assert np.corrcoef(ranker.attributes(X).ravel(), (rows - rows.mean(axis=0)).ravel())[0, 1] > 0.6


def test_another_number_of_features_is_refused(fitted):
    ranker, X = fitted
    with pytest.raises(ValueError, match="30"):
        ranker.scores(X[:, :5])
