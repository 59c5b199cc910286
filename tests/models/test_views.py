import numpy as np
import pandas as pd
import pytest

from bci_zs import ZeroShotDecoder
from bci_zs.layout import Layout
from bci_zs.models.front import Front

LAYOUT = Layout(tuple("abcdefgh"), (0.25, 0.5), ((1, 20), (20, 60), (60, 120)), tuple(np.arange(24) / 64))
TABLE = pd.DataFrame(np.eye(4))


def epochs(labels, seed, bands=0.0, waveform=0.0):
    """Classes raise one channel's high band, or flicker at their own rate under drift that channels share."""
    rng = np.random.default_rng(seed)
    logs = rng.normal(size=(len(labels), *LAYOUT.band_shape)) / 4
    logs[np.arange(len(labels)), :, 2, labels] += bands
    waves = rng.normal(size=(len(labels), *LAYOUT.waveform_shape))
    waves += 3 * rng.normal(size=(len(labels), 24, 3)).cumsum(axis=1) @ np.cos(np.outer([1, 2, 3], range(8)))
    flicker = np.sin(2 * np.pi * np.outer(8 + 3 * labels, LAYOUT.times_s))
    waves += waveform * flicker[:, :, None] * np.linspace(-1, 1, 8)
    waves -= waves.mean(axis=2, keepdims=True)
    return np.hstack([np.exp(logs).reshape(len(labels), -1), waves.reshape(len(labels), -1)])


@pytest.mark.parametrize(
    ("kind", "signal"),
    [("bands", {"bands": 0.6}), ("waveform", {"waveform": 0.7}), ("both", {"bands": 0.4, "waveform": 0.45})],
)
def test_validation_chooses_the_features_that_carry_signal(kind, signal):
    labels = np.arange(200) % 4
    decoder = ZeroShotDecoder(TABLE, layout=LAYOUT).fit(epochs(labels, 0, **signal), labels)
    assert decoder.choice_["features"] == kind
    assert "filter" in decoder.describe()
    assert decoder.score(epochs(labels, 1, **signal), labels) > 0.8
    assert (decoder.ranker_.used.max() < LAYOUT.band_columns.stop) == (kind == "bands")


@pytest.mark.parametrize("kind", ["bands", "waveform", "both"])
def test_units_change_nothing_and_a_dead_channel_does_no_harm(kind):
    labels = np.arange(80) % 4
    X = epochs(labels, 0, bands=0.6, waveform=0.7)
    X[:, 7::8] = 0
    decoders = [
        ZeroShotDecoder(TABLE, features=kind, layout=LAYOUT).fit(X * unit, labels) for unit in (1, 1e-6)
    ]
    assert decoders[0].choice_["features"] == kind
    assert decoders[0].score(X, labels) > 0.8
    np.testing.assert_allclose(decoders[0].predict_proba(X), decoders[1].predict_proba(X * 1e-6), atol=0.01)


def test_parcels_are_chosen_where_signal_is_faint_and_wide():
    rng = np.random.default_rng(0)
    voxels = np.argwhere(np.ones((12, 12, 6)))
    regions = voxels[:, 0] // 3 * 4 + voxels[:, 1] // 3
    labels = np.arange(240) % 4
    X = (0.25 * rng.normal(size=(4, 16))[labels] + 0.3 * rng.normal(size=(240, 16)))[:, regions]
    X += rng.normal(size=X.shape)
    decoder = ZeroShotDecoder(TABLE, layout=Layout(voxels=voxels)).fit(X[:120], labels[:120])
    assert "parcels" in decoder.describe()
    assert decoder.score(X[120:], labels[120:]) > 0.8


def test_parcels_that_only_some_folds_can_cut_are_passed_over():
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(6, 3)))
    X = np.random.default_rng(1).normal(size=(12, 72))
    decoder = ZeroShotDecoder(table, layout=Layout(voxels=np.argwhere(np.ones((9, 8, 1)))))
    assert decoder.fit(X, np.arange(12) % 6, np.arange(12) // 6).decision_function(X).shape == (12, 6)


def test_fronts_equal_numpy():
    rng = np.random.default_rng(0)
    X = rng.gamma(2, size=(5, 40)).astype(np.float32)
    columns, mean, gain = np.arange(4, 34), rng.random(30), 1 + rng.random(30)
    rows, spatial = rng.normal(size=(3, 6)), rng.normal(size=(2, 5))
    plain = (X[:, columns] - mean) * gain

    bands = np.clip((X[:, columns] ** 0.125 - mean) * gain, -1, 1).reshape(5, 6, 5)
    found = Front(columns, mean, gain, 1.0, compress=True, row_filters=rows)(X)
    np.testing.assert_allclose(found, (rows @ bands).reshape(5, -1), atol=1e-5)

    sources = np.einsum("ft,ntc,sc->nsf", rows, plain.reshape(5, 6, 5), spatial).reshape(5, -1)
    found = Front(columns, mean, gain, row_filters=rows, spatial_filters=spatial)(X)
    np.testing.assert_allclose(found, sources / np.mean(sources**2, axis=1, keepdims=True), atol=1e-5)

    found = Front(columns[::-1], mean[::-1], gain[::-1], parcel_sizes=np.array([10, 20]))(X)
    np.testing.assert_allclose(found.T, [plain[:, 20:].mean(axis=1), plain[:, :20].mean(axis=1)], atol=1e-5)
