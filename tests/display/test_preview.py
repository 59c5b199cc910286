import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import welch

from bci_zs.display.preview import Envelope, Scroll, spectrum

SAMPLES = np.random.default_rng(0).normal(size=(2000, 3)).astype(np.float32)


@given(st.lists(st.integers(0, 2000), max_size=8), st.sampled_from([32, 160, 500.6, 30_000]))
def test_the_envelope_does_not_depend_on_chunks(cuts, rate_hz):
    envelope = Envelope(rate_hz, 3)
    pieces = [envelope.push(chunk).extremes for chunk in np.split(SAMPLES, sorted(cuts))]
    np.testing.assert_array_equal(np.concatenate(pieces), Envelope(rate_hz, 3).push(SAMPLES).extremes)


def test_a_spike_of_one_sample_shows():
    samples = SAMPLES.copy()
    samples[1234, 1] = 99
    assert Envelope(1000, 3).push(samples).extremes[123, 1, 1] == 99


@pytest.mark.parametrize("rate_hz", [160, 1000])
def test_the_spectrum_equals_scipys(rate_hz):
    ours = spectrum(SAMPLES, rate_hz)
    frequencies, density = welch(SAMPLES, rate_hz, nperseg=rate_hz // 2, noverlap=0, axis=0)
    kept = np.isin(frequencies.round(3), ours.frequencies_hz.round(3))
    np.testing.assert_allclose(ours.decibels, 10 * np.log10(density[kept]), atol=1e-3)


def test_traces_ignore_offsets_and_units_and_survive_broken_channels():
    def heights(samples):
        scroll = Scroll(seconds=1)
        scroll.add(Envelope(1000, samples.shape[1]).push(samples))
        return scroll.traces()[1]

    assert heights(SAMPLES).shape == (3, 200)
    np.testing.assert_allclose(heights(1e-6 * (SAMPLES + 100)), heights(SAMPLES), atol=1e-4)
    broken = np.column_stack([SAMPLES, np.full(2000, np.nan), np.full(2000, np.inf), np.zeros(2000)])
    np.testing.assert_allclose(heights(broken), [*heights(SAMPLES), *np.zeros((3, 200))], atol=1e-4)
