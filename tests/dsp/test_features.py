from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import signal as sp

from bci_zs.dsp.features import Features
from bci_zs.dsp.filters import Filters, feature_rate
from bci_zs.dsp.ring import Ring
from bci_zs.settings import Settings

RATES = [160, 250, 500.6, 999.412, 2048, 30_000]


def filtered(samples, rate_hz, mains_hz=(50, 60), sizes=None):
    channels = samples.shape[1]
    filters = Filters(
        rate_hz, channels, np.arange(channels), np.ones(channels), mains_hz, len(samples) / rate_hz
    )
    stamps = np.arange(len(samples)) / rate_hz
    cuts = np.cumsum(sizes or [])
    for part, times in zip(np.split(samples.astype(np.float32), cuts), np.split(stamps, cuts), strict=True):
        filters.push(part, times)
    return filters.rows.read(0, filters.rows.count)


def scipy_filtered(samples, rate_hz):
    rows = sp.lfilter([1, -1], [1, -np.exp(-np.pi / rate_hz)], samples - samples[0], axis=0)
    if rate_hz > 256:
        up, down = Fraction(256, rate_hz).as_integer_ratio()
        taps = up * sp.firwin(16 * down + 1, 1 / down, window=("kaiser", 6))
        rows = sp.upfirdn(taps, rows, up, down, axis=0)
    for hz in (50, 60, 100, 120):
        if hz < min(rate_hz, 256) / 2:
            rows = sp.lfilter(*sp.iirnotch(hz, hz / 3, fs=min(rate_hz, 256)), rows, axis=0)
    return rows


@pytest.mark.parametrize("rate_hz", [160, 250, 256, 500, 1000, 2048, 30_000])
def test_features_equal_scipy(rate_hz):
    samples = np.random.default_rng(0).standard_normal((2 * rate_hz, 7)).astype(np.float32) + 40
    groups, rate = np.array([0, 0, 0, 1, 1, 1, 1]), feature_rate(rate_hz)
    features = Features(Settings(), rate, list("abcdefg"), groups)
    span = slice(100, 100 + round(0.75 * rate))
    features.load(filtered(samples, rate_hz)[span], np.ones(7, bool))
    features.compute_bands()
    features.compute_waveform()

    epoch = scipy_filtered(samples.astype(float), rate_hz)[span]
    for group in (0, 1):
        epoch[:, groups == group] -= epoch[:, groups == group].mean(axis=1, keepdims=True)
    window = round(rate / 2)
    hz, _, stft = sp.stft(
        epoch, rate, "hann", window, window - window // 2, 128, boundary=None, padded=False, axis=0
    )
    edges = np.linspace(1.4, 128, 14)
    limits = [(low, high) for low, high in zip(edges, edges[2:], strict=False) if low + high < rate]
    bands = np.array([np.abs(stft)[(hz >= low) & (hz <= high)].mean(axis=0) for low, high in limits])
    assert features.bands.shape == (2, 12 if rate_hz > 160 else 8, 7)
    np.testing.assert_allclose(features.bands, bands.transpose(2, 0, 1), rtol=3e-3)

    step = round(rate / 64)
    taper = sp.windows.cosine(2 * step) ** 2
    waveform = sp.convolve(epoch, taper[:, None] / taper.sum(), "valid")[::step]
    np.testing.assert_allclose(features.waveform, waveform, atol=3e-3 * waveform.std())


def gain(rate_hz, hz):
    times = np.arange(round(3 * rate_hz))[:, None] / rate_hz
    rows = filtered(np.sin(2 * np.pi * hz * times), rate_hz)
    return np.sqrt(2) * rows[len(rows) * 2 // 3 :].std()


@pytest.mark.parametrize("rate_hz", RATES)
def test_brain_rhythms_pass_and_hum_does_not(rate_hz):
    assert gain(rate_hz, 10) == pytest.approx(1, abs=0.02)
    assert gain(rate_hz, 75) == pytest.approx(1, abs=0.03)
    assert max(gain(rate_hz, 50), gain(rate_hz, 60)) < 0.001
    assert max(gain(rate_hz, 50.05), gain(rate_hz, 59.95)) < 0.04


@pytest.mark.parametrize("rate_hz", RATES[2:])
def test_fast_tones_do_not_alias(rate_hz):
    assert max(gain(rate_hz, hz) for hz in (165, 180, 240, 0.49 * rate_hz)) < 0.003


@given(st.sampled_from(RATES[:5]), st.lists(st.integers(0, 300), max_size=12))
def test_chunk_sizes_change_no_bit(rate_hz, sizes):
    samples = np.random.default_rng(1).standard_normal((1500, 37))
    np.testing.assert_array_equal(filtered(samples, rate_hz, sizes=sizes), filtered(samples, rate_hz))


def test_an_offset_of_50_millivolts_changes_nothing():
    samples = 10 * np.random.default_rng(2).standard_normal((2000, 2))
    np.testing.assert_allclose(filtered(samples + 50_000, 1000), filtered(samples, 1000), atol=0.02)


@pytest.mark.parametrize("value", [np.nan, np.inf, -3e38])
def test_a_bad_value_marks_its_row_and_channel_only(value):
    samples = np.random.default_rng(3).standard_normal((4000, 2))
    clean = filtered(samples, 1000)
    samples[500, 1] = value
    rows = filtered(samples, 1000)
    assert np.argwhere(np.isnan(rows)).tolist() == [[128, 1], [129, 1]]
    np.testing.assert_array_equal(rows[:, 0], clean[:, 0])
    np.testing.assert_allclose(rows[-100:, 1], clean[-100:, 1], atol=1e-3)


@given(st.lists(st.integers(0, 16), min_size=1, max_size=20), st.integers(0, 16))
def test_the_ring_gives_rows_by_their_index(sizes, length):
    ring = Ring(15)
    for size in sizes:
        ring.write(np.arange(ring.count, ring.count + size))
    start = max(0, ring.count - length)
    assert ring.read(start, ring.count).tolist() == list(range(start, ring.count))
    for overwritten_or_future in (ring.count - 17, ring.count + 1):
        with pytest.raises(IndexError):
            ring.read(overwritten_or_future, overwritten_or_future + 1)
