"""Where trials begin when clocks and markers misbehave. Each true onset is a known sample."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bci_zs.dsp.triggers import Triggers
from bci_zs.io.settings_file import load_settings
from bci_zs.online.epochs import Epochs
from bci_zs.online.vocabulary import Vocabulary
from bci_zs.stream import Channel, Marker
from tests.made_up import CLASSES, feed, signal_of


def cut(stamps, markers, *settings, rate_hz=500.0, extra=None, extra_type="misc", **feeding):
    """The trials, in the order of their events. `extra` is a channel named X."""
    chosen = load_settings(None, settings)
    signal = signal_of(1, rate_hz)
    signal = replace(signal, channels=(*signal.channels, Channel("X", extra_type)))
    samples = np.zeros((len(stamps), 2))
    samples[:, 1] = 0 if extra is None else extra
    epochs = Epochs(signal, np.array([0]), chosen, Vocabulary(CLASSES, chosen.markers.map), rate_hz)
    return [trial for trial, _ in feed(epochs, samples, stamps, markers, **feeding)], epochs


def onsets(trials):
    return [trial.problem or trial.onset for trial in trials]


def marks(times):
    return [Marker("saw", time) for time in times]


@pytest.mark.parametrize("rate_hz", [160, 250, 500.6, 999.412, 2048])
def test_onsets_are_exact_at_any_rate(rate_hz):
    stamps, truth = 77 + np.arange(9000) / rate_hz, [0, 333, 2001, 6000]
    assert onsets(cut(stamps, marks(stamps[truth]), rate_hz=rate_hz)[0]) == truth


def test_an_epoch_is_given_as_soon_as_its_last_sample_is_in():
    _, epochs = cut(np.arange(0), [], rate_hz=1000.0)
    assert not list(epochs.mark("saw", 1.0))
    given_at = [n for n in range(2000) if list(epochs.push(np.zeros((1, 2)), np.array([n / 1000])))]
    assert given_at == [1749]


def test_a_fast_amplifier_stays_aligned_for_45_minutes():
    true = np.arange(45 * 60 * 500) / 500.6
    stamps = true + np.random.default_rng(0).normal(0, 0.001, len(true)) * (1 + 50e-6)
    truth = np.arange(1000, len(true) - 500, 30_001)
    trials, epochs = cut(stamps, marks(true[truth]), arrivals=truth, sizes=[5000])
    assert np.abs(np.array(onsets(trials)) - truth).max() <= 1
    assert epochs.clock.measured_rate_hz == pytest.approx(500.6, abs=0.01)


def in_bursts(true, size):
    return true[size // 2 :: size].repeat(size) + 1e-5 * (np.arange(len(true)) % size)


@pytest.mark.parametrize("burst", [4, 18, 50])
def test_bursts_are_no_gaps(burst):
    true, truth = np.arange(900 * 20) / 500, np.arange(1000, 17_000, 997)
    trials, _ = cut(in_bursts(true, burst), marks(true[truth]), arrivals=truth)
    assert np.abs(np.array(onsets(trials)) - truth).max() <= 2


def test_a_gap_shows_among_bursts():
    true = np.arange(9000) / 500 + 0.12 * (np.arange(9000) >= 4500)
    trials, _ = cut(in_bursts(true, 18), marks(true[[4300, 5000]]), arrivals=[4300, 5000])
    assert "ms of samples missing" in trials[0].problem
    assert abs(trials[1].onset - 5000) <= 1


def test_stamps_that_go_back_and_forth_or_hiccup_are_no_gaps():
    true = np.arange(10_000) / 500
    stamps = true + np.random.default_rng(1).uniform(-0.004, 0.004, len(true))
    stamps[5100:5200] = true[5200]  # the sender stalls for 0.2 s, and stamps all of them at once
    truth = [1000, 4800, 5000, 5150, 6000]
    trials, _ = cut(stamps, marks(true[truth]), arrivals=truth)
    assert np.abs(np.array(onsets(trials)) - truth).max() <= 1


@pytest.mark.parametrize(
    ("jump_s", "reason"),
    [
        (2, "2.0 s of samples missing"),
        (15, "15.0 s of samples missing"),
        (0.12, "120 ms of samples missing"),
        (0.02, "20 ms of samples missing"),
        (-0.3, "the stamps jump back by 300 ms"),
        (-3, "the stamps jump back by 3.0 s"),
        (-1000, "the stamps jump back by 1000.0 s"),
    ],
)
@pytest.mark.parametrize("sizes", [[1], [7], [10_000]])
def test_a_trial_across_a_jump_is_rejected_and_the_next_is_aligned(jump_s, reason, sizes):
    stamps = 2000 + np.arange(5000) / 500 + jump_s * (np.arange(5000) >= 3000)
    truth = [2000, 2626, 2800, 3020, 4000]
    trials, _ = cut(stamps, marks(stamps[truth]), arrivals=truth, sizes=sizes)
    assert onsets(trials) == [2000, reason, reason, 3020, 4000]


@pytest.mark.parametrize("jump_s", [15, -15, 0.3, -3, 5000])
@pytest.mark.parametrize("sizes", [[7], [10_000]])
def test_stamps_that_jump_without_the_markers_cost_one_trial(jump_s, sizes):
    true, truth = 2000 + np.arange(20_000) / 500, np.arange(1000, 19_000, 1500)
    stamps = true + jump_s * (np.arange(20_000) >= 3300)
    trials, _ = cut(stamps, marks(true[truth]), arrivals=truth - 10, sizes=sizes)
    assert "stamps have jumped" in trials.pop(2).problem
    assert onsets(trials) == np.delete(truth, 2).tolist()


def test_markers_held_up_with_the_samples_are_no_such_jump():
    stamps = np.arange(9000) / 500 + 2 * (np.arange(9000) >= 3000)
    times = [2, 4, 6.4, 6.5, *stamps[[5000, 7000]]]
    trials, _ = cut(stamps, marks(times), arrivals=[1000, 2000, 3200, 3200, 5000, 7000])
    assert [trial.onset for trial in trials] == [1000, 2000, None, None, 5000, 7000]


@given(st.integers(0, 1000))
def test_markers_that_come_unevenly_late_never_turn_a_gap_into_such_a_jump(seed):
    stamps, truth = np.arange(20_000) / 500 + 0.5 * (np.arange(20_000) >= 9500), np.arange(1000, 19_000, 1000)
    arrivals = truth + np.random.default_rng(seed).integers(0, 256, len(truth))
    trials, _ = cut(stamps, marks(stamps[truth]), arrivals=arrivals, sizes=[256])
    assert onsets(trials) == truth.tolist()


def test_a_marker_in_a_gap_keeps_its_place_among_the_events():
    stamps, times = np.arange(6000) / 500 + 2 * (np.arange(6000) >= 3000), [3, 4, 7, 10]
    for sizes in ([10], [6000]):
        trials, _ = cut(stamps, marks(times), arrivals=[1400] * 4, sizes=sizes)
        assert [trial.time for trial in trials] == times


def test_a_marker_that_outruns_a_jump_back_finds_the_new_samples():
    stamps = np.arange(6000) / 500 - 4 * (np.arange(6000) >= 3000)
    assert onsets(cut(stamps, marks([stamps[3005]]), arrivals=[2995])[0]) == [3005]


@pytest.mark.parametrize("value", [np.nan, np.inf, 0.0])
@pytest.mark.parametrize("where", [0, 3000, slice(3000, 3010)])
def test_a_stamp_that_is_nonsense_misaligns_nothing(value, where):
    true, truth = 2000 + np.arange(9000) / 500, [1000, 2000, 4000, 7000]
    stamps = true.copy()
    stamps[where] = value
    assert onsets(cut(stamps, marks(true[truth]), arrivals=truth)[0]) == truth


def test_a_few_lost_samples_cost_no_trial_and_no_alignment():
    stamps = np.delete(np.arange(6000) / 500, [3000, 3001, 3002])
    assert onsets(cut(stamps, marks(stamps[[2900, 3100, 4000]]))[0]) == [2900, 3100, 4000]


def test_markers_without_samples_are_each_rejected():
    stamps = 100 + np.arange(25_000) / 500 + 2 * (np.arange(25_000) >= 3000)
    times = [90, 107, 1.7e9, np.nan, 110, 151.9]
    trials, _ = cut(stamps, marks(times), arrivals=[0, 3000, 4000, 4000, 24_000, 24_900])
    expected = ["no samples from then", "falls where samples are missing", "1,699,999,890 s apart", "apart",
                "no samples from then", "ended before"]  # fmt: skip
    problems = [trial.problem for trial in sorted(trials, key=lambda trial: trial.number)]
    assert [words in problem for words, problem in zip(expected, problems, strict=True)] == [True] * 6


@given(
    st.lists(st.tuples(st.integers(0, 5500), st.integers(0, 6000)), max_size=12),
    st.lists(st.integers(3, 2500), min_size=1, max_size=4),
)
def test_early_late_and_overlapping_markers_give_one_aligned_trial_each(pairs, sizes):
    stamps, pairs = np.arange(6000) / 500, sorted(pairs, key=lambda pair: pair[1])
    truth = [onset for onset, _ in pairs]
    trials, _ = cut(stamps, marks(stamps[truth]), arrivals=[arrival for _, arrival in pairs], sizes=sizes)
    assert sorted((trial.number, trial.onset) for trial in trials) == list(enumerate(truth, 1))


@given(st.integers(0, 1000), st.lists(st.integers(2, 900), min_size=1, max_size=4))
def test_chunk_sizes_change_nothing_under_jitter_and_gaps(seed, sizes):
    rng = np.random.default_rng(seed)
    jumps = np.zeros(6000)
    jumps[rng.integers(0, 6000, 4)] = rng.choice([0.005, 0.03, 0.3, -0.2, 3], 4)
    true = np.arange(6000) / 500 + jumps.cumsum()
    stamps = true + rng.exponential(rng.choice([1e-5, 0.003]), 600).repeat(10)
    truth = np.sort(rng.integers(0, 6000, 10))

    def outcome(sizes):
        trials, _ = cut(stamps, marks(true[truth]), arrivals=truth, sizes=sizes)
        return sorted((trial.number, trial.onset, trial.problem) for trial in trials)

    assert outcome(sizes) == outcome([6000])


@pytest.mark.parametrize("text", ["hammer", " Hammer", 7, 7.0, "7", "07", "Stimulus/S  7", "Comment/hammer"])
def test_every_spelling_marks_the_same_trial(text):
    trials, _ = cut(np.arange(1000) / 500, [Marker(str(text), 0.5)], "markers.map.7=hammer")
    assert [(trial.label, trial.onset) for trial in trials] == [("hammer", 250)]


@pytest.mark.parametrize(("idle", "pulse"), [(0, 7), (255, 7), (65_536, 65_543)])
@pytest.mark.parametrize("sizes", [[1], [3], [5000]])
def test_a_pulse_is_one_trial_whatever_the_idle_level_and_chunks(idle, pulse, sizes):
    line = np.full(2000, idle)
    line[500:510] = line[1200:1201] = pulse
    settings = "markers.map.7=hammer", "markers.channel=x"
    trials, _ = cut(np.arange(2000) / 500, [], *settings, extra=line, sizes=sizes)
    assert [(trial.label, trial.onset) for trial in trials] == [("hammer", 500), ("hammer", 1200)]


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([3] * 50 + [131] * 50 + [3] * 50, [("saw", 500)]),  # a button on a spare bit
        ([1] + [3] * 9 + [1], [("saw", 501)]),  # bits that settle one after the other
        ([3] * 50 + [1] * 50 + [3] * 50, [("saw", 500), ("cat", 550), ("saw", 600)]),
        ([3] * 50 + [99] * 50 + [3] * 50, [("saw", 500), ("saw", 600)]),
        ([3] + [0] * 49 + [3], [("saw", 500), ("saw", 550)]),
    ],
)
@pytest.mark.parametrize("sizes", [[1], [3], [5000]])
def test_a_port_gives_no_trial_that_was_not_meant(values, expected, sizes):
    line = np.zeros(2000)
    line[500 : 500 + len(values)] = values
    settings = "markers.map.3=saw", "markers.map.1=cat"
    trials, _ = cut(np.arange(2000) / 500, [], *settings, extra=line, extra_type="stim", sizes=sizes)
    assert [(trial.label, trial.onset) for trial in trials] == expected
    assert [trial.time for trial in trials] == [onset / 500 for _, onset in expected]


@given(
    st.lists(st.tuples(st.sampled_from([0, 1, 3, 131, 255]), st.integers(1, 4)), min_size=1, max_size=30),
    st.integers(1, 5),
)
def test_chunk_sizes_change_no_pulse(runs, size):
    line, pieces = np.repeat(*zip(*runs, strict=True)), Triggers({1, 3})
    starts = range(0, len(line), size)
    found = [(start + at, code) for start in starts for at, code in pieces.push(line[start : start + size])]
    assert found == Triggers({1, 3}).push(line)


@pytest.mark.parametrize(
    ("idle", "where", "change"),
    [
        (100, slice(5), -100),
        (100, slice(800, 805), -100),
        (100, slice(800, 805), np.nan),
        (0, slice(800, None), 2**16),
    ],
)
def test_a_glitch_or_a_status_flag_on_the_port_costs_no_trial(idle, where, change):
    line = idle + 7.0 * np.isin(np.arange(2500) // 10, [50, 100, 150])
    line[where] += change
    trials, _ = cut(np.arange(2500) / 500, [], "markers.map.7=hammer", extra=line, extra_type="stim")
    assert onsets(trials) == [500, 1000, 1500]


def test_a_recording_may_begin_inside_a_pulse():
    line = 7 * np.isin(np.arange(2000), [0, 500])
    trials, _ = cut(np.arange(2000) / 500, [], "markers.map.7=hammer", extra=line, extra_type="stim")
    assert onsets(trials) == [500]


@pytest.mark.parametrize("arrival", [502, 1500])
def test_a_pulse_and_a_marker_for_one_trial_count_once(arrival):
    line = {"extra": 7 * (np.arange(2000) // 10 == 50), "extra_type": "stim", "arrivals": [arrival]}
    trials, _ = cut(np.arange(2000) / 500, [Marker("hammer", 1.004)], "markers.map.7=hammer", **line)
    assert onsets(trials) == [500]


@pytest.mark.parametrize("sign", [1, -1])
def test_a_photodiode_retimes_markers(sign):
    light = np.random.default_rng(0).normal(3, 0.01, 3000)
    light[517:900] += sign
    light[1508:1520] += sign
    trials, _ = cut(np.arange(3000) / 500, marks([1, 3, 4.5]), "markers.photodiode=X", extra=light)
    assert onsets(trials) == [517, 1508, "the photodiode shows no flash"]


def test_a_display_delay_moves_the_onset():
    trials, _ = cut(np.arange(2000) / 500, marks([1]), "markers.delay_s=0.03")
    assert (trials[0].onset, trials[0].time) == (515, 1)
