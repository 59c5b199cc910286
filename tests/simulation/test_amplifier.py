import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import signal

from bci_zs.errors import InputError
from bci_zs.io.tables.attributes import read_attributes
from bci_zs.simulation.amplifier import VirtualAmplifier
from bci_zs.simulation.brain import Brain
from bci_zs.simulation.noise import Noise, high_gamma, one_over_f

TABLE = read_attributes()
RATES_HZ = [160, 250, 500.6, 999.412, 2048, 30_000]


def shown_twice(**options):
    amplifier = VirtualAmplifier(TABLE, 6, 500, **options)
    amplifier.show("cat", 40)
    amplifier.show("saw", 200)
    return amplifier


def spectrum(samples, rate_hz):
    hz, power = signal.welch(samples.astype(float), rate_hz, nperseg=round(rate_hz), axis=0)
    return hz, power.mean(axis=1)


@given(st.lists(st.integers(0, 700), max_size=8))
def test_samples_do_not_depend_on_how_reads_are_cut(cuts):
    amplifier = shown_twice()
    pieces = [amplifier.read(n) for n in np.diff([0, *sorted(cuts), 700])]
    np.testing.assert_array_equal(np.vstack(pieces), shown_twice().read(700), strict=True)


def test_a_class_shown_late_gives_the_rest_of_its_response():
    late = VirtualAmplifier(TABLE, 6, 500)
    late.read(210)
    late.show("cat", 40)
    late.show("saw", 200)
    np.testing.assert_array_equal(late.read(490), shown_twice().read(700)[210:])


def test_a_new_session_keeps_the_electrodes_and_changes_the_noise():
    first, again, other = (shown_twice(**o).read(2000) for o in ({}, {"noise_seed": 1}, {"seed": 1}))
    assert abs(first.mean(axis=0) - again.mean(axis=0)).max() < 100
    assert abs(first.mean(axis=0) - other.mean(axis=0)).max() > 1000
    assert (first != again).mean() > 0.99


@pytest.mark.parametrize("rate_hz", RATES_HZ)
@pytest.mark.parametrize("design", [one_over_f, high_gamma])
def test_noise_equals_scipy(design, rate_hz):
    sections = design(rate_hz, 1.0)
    white = np.random.default_rng(0).standard_normal((3000, 3), np.float32)
    expected = signal.sosfilt(np.insert(sections, 3, 1, axis=1), white.astype(float), axis=0)
    found = Noise(sections, 3, np.random.default_rng(0)).read(3000)
    np.testing.assert_allclose(found, expected, atol=1e-4 * expected.std())


@pytest.mark.parametrize("rate_hz", RATES_HZ)
def test_rest_has_the_same_falling_spectrum_and_hum_at_every_rate(rate_hz):
    hz, power = spectrum(VirtualAmplifier(TABLE, 8, rate_hz).read(round(20 * rate_hz)), rate_hz)
    assert 5 < np.sqrt(power[10]) < 8
    assert -1.9 < np.polyfit(np.log(hz[3:40]), np.log(power[3:40]), 1)[0] < -1.3
    for line in (hz for hz in (60, 180) if hz < rate_hz / 2):
        assert power[line] > 5 * power[line - 5]


def test_channels_share_noise_within_their_group_only():
    amplifier = VirtualAmplifier(TABLE, 64, 160)
    channels = amplifier.signal.channels
    assert [channels[i].name for i in (0, 39, 40, 55, 56, 63)] == ["G1", "G40", "ST1", "ST16", "SO1", "SO8"]
    groups = np.array([channel.group for channel in channels])
    r = np.corrcoef(amplifier.read(20_000).T)
    assert r[groups[:, None] == groups].min() > 0.2
    assert np.median(r[groups[:, None] != groups]) < 0.1


@pytest.mark.parametrize("rate_hz", [160, 1000])
def test_a_response_is_high_gamma_on_some_channels_and_ends_within_a_second(rate_hz):
    rest, shown = VirtualAmplifier(TABLE, 12, rate_hz), VirtualAmplifier(TABLE, 12, rate_hz)
    shown.show("cat", rate_hz)
    response = shown.read(3 * rate_hz) - rest.read(3 * rate_hz)
    assert not response[:rate_hz].any()
    assert not response[2 * rate_hz :].any()
    fast = signal.sosfiltfilt(signal.butter(6, 45, "high", fs=rate_hz, output="sos"), response, axis=0)
    assert (fast.std(axis=0) > 0.3).sum() == 6


def test_attributes_explain_part_of_a_class_response():
    brain = Brain(TABLE, 60, 250, seed=0)
    trials = np.random.default_rng(0)
    means = np.array(
        [np.log([brain.respond(name, trials).gamma for _ in range(10)]).mean(axis=0) for name in TABLE.index]
    )
    design = np.c_[TABLE, np.ones(len(TABLE))]
    residual = np.linalg.lstsq(design, means)[1].sum() / (len(TABLE) - design.shape[1])
    assert 0.2 < 1 - residual / means.var(axis=0).sum() < 0.8


def test_any_table_and_any_name_give_numbers():
    amplifier = VirtualAmplifier(pd.DataFrame({"size": [1.0]}, ["été"]), 2)
    for name in ("ÉTÉ", "trial", ""):
        amplifier.show(name, 0)
    assert np.isfinite(amplifier.read(1000)).all()


@pytest.mark.parametrize(
    "options", [{"channels": 1}, {"channels": 10**6}, {"rate_hz": 100}, {"rate_hz": float("nan")}]
)
def test_impossible_amplifiers_are_refused(options):
    with pytest.raises(InputError, match="Cannot simulate"):
        VirtualAmplifier(TABLE, **options)
