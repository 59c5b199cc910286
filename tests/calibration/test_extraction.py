from dataclasses import replace

import numpy as np
import pytest

from bci_zs.errors import InputError
from bci_zs.io.settings_file import load_settings
from bci_zs.stream import Marker
from calibration.data.extraction import recording_trials
from calibration.data.screening import guess_groups, screen
from calibration.data.trials import assign_blocks
from calibration.training import train_model
from tests.made_up import ATTRIBUTES, CLASSES, FIXED, feed, recording_of, session, signal_of, winners

SAMPLES, STAMPS, MARKERS = session(24, channels=12)


def trials_of(samples=SAMPLES, markers=MARKERS, settings=(), attributes=ATTRIBUTES):
    recording = recording_of(signal_of(samples.shape[1]), samples, STAMPS[: len(samples)], markers)
    return recording_trials([recording], attributes, load_settings(None, settings))


def trigger_line(n_samples, markers, length):
    line = np.zeros(n_samples)
    for text, time in markers:
        line[round(500 * time) :][:length] = 10 * (1 + CLASSES.index(text))
    return line


COUNT = np.arange(len(STAMPS))
NOT_BRAIN = {
    "flat": 0 * COUNT + 7,
    "counter": COUNT % 128,
    "short counter": COUNT % 16,
    "packet counter": COUNT // 12 % 256,
    "timestamp": 1.7e9 + STAMPS,
    "seconds": STAMPS,
    "trigger": trigger_line(len(COUNT), MARKERS, 5),
    "held trigger": trigger_line(len(COUNT), MARKERS, 500),
    "noisy trigger": 5 * trigger_line(len(COUNT), MARKERS, 5) + SAMPLES[:, 11] / 10,
    "noisy held trigger": 5 * trigger_line(len(COUNT), MARKERS, 500) + SAMPLES[:, 11] / 10,
    "railed": SAMPLES[:, 11].clip(-8, 8),
    "noisy": 30 * SAMPLES[:, 11],
    "nan": np.nan * COUNT,
    "dies halfway": SAMPLES[:, 11] * (0.6 * len(COUNT) > COUNT),
}


@pytest.mark.parametrize("kind", NOT_BRAIN)
def test_a_channel_that_is_no_brain_signal_touches_nothing(kind):
    samples = SAMPLES.copy()
    samples[:, 11] = NOT_BRAIN[kind]
    trials = trials_of(samples)
    assert "Channels left out: G12 (" in trials.notes[0]
    np.testing.assert_allclose(trials.features, trials_of(SAMPLES[:, :11].copy()).features, atol=1e-4)


def test_noise_with_a_trigger_channel_declared_as_eeg_scores_chance():
    def noise(seed):
        samples, stamps, markers = session(200, seed=seed, strength=0)
        samples[:, 7] = trigger_line(len(stamps), markers, 100)
        return samples, stamps, markers

    settings = load_settings(None, FIXED[1:])
    trials = recording_trials([recording_of(signal_of(), *noise(1))], ATTRIBUTES, settings)
    engine = train_model(trials, ATTRIBUTES, settings).start()
    engine.set_candidates(CLASSES)
    events = feed(engine, *noise(2), sizes=[5000])
    assert np.mean(np.array(winners(events)) == [event["label"] for event in events]) < 0.34


def test_ordinary_data_is_left_alone_even_as_coarse_counts():
    assert trials_of().notes == ()
    assert screen(signal_of(12), [np.round(SAMPLES[:500] / 4)]) == {}


def test_a_channel_with_strong_bursts_and_a_group_of_large_contacts_are_kept():
    samples = SAMPLES.copy()
    samples[(STAMPS % 1 > 0.2) & (STAMPS % 1 < 0.35), 11] *= 8
    assert trials_of(samples).notes == ()
    depths = signal_of([*(f"G{number}" for number in range(9)), "D1", "D2", "D3"])
    assert screen(depths, [SAMPLES[:500] * ([1] * 9 + [12] * 3)]) == {}


def test_a_file_in_other_units_is_named():
    files = [
        recording_of(signal_of(12, unit="", name=name), factor * SAMPLES, STAMPS, MARKERS)
        for name, factor in (("first", 1), ("second", 1e-6))
    ]
    with pytest.raises(InputError, match=r"first is about 1e\+06 times the size of second"):
        recording_trials(files, ATTRIBUTES, load_settings())


def test_a_counter_in_a_file_without_labels_is_left_out_of_all():
    samples = SAMPLES.copy()
    samples[:, 11] = COUNT % 16
    files = [(signal_of(12), SAMPLES), (signal_of([""] * 12), samples)]
    recordings = [recording_of(*file, STAMPS, MARKERS) for file in files]
    assert "G12 (a counter" in recording_trials(recordings, ATTRIBUTES, load_settings()).notes[0]


def test_a_trial_that_two_streams_mark_trains_once():
    markers = [Marker(text, time + delay) for text, time in MARKERS for delay in (0, 0.004)]
    trials = trials_of(markers=markers)
    assert (len(trials.labels), trials.notes) == (24, ("Trials rejected: marked twice (24).",))


def test_target_can_be_a_class():
    markers = [Marker("Target" if text == "cat" else "NonTarget", time) for text, time in MARKERS]
    assert trials_of(markers=markers, attributes=None).labels.tolist() == [text for text, _ in markers]


def test_the_user_can_overrule_screening():
    samples = SAMPLES.copy()
    samples[:, 11] *= 30
    channels = trials_of(samples, settings=["channels.keep=g12", "channels.exclude=G1"]).layout.channels
    assert channels == tuple(f"G{number}" for number in range(2, 13))
    with pytest.raises(InputError, match=r"channels\.exclude needs: G99"):
        trials_of(settings=["channels.exclude=G99"])


def test_artefacts_and_trials_marked_bad_are_dropped_and_counted():
    samples = SAMPLES.copy()
    samples[1100:1103] += 3000
    samples[2100, 5] = np.nan
    trials = trials_of(samples, [*MARKERS[:6], Marker("bad", 7.9), *MARKERS[6:]])
    assert trials.labels.tolist() == [text for text, time in MARKERS if time not in (2, 7)]
    assert trials.notes == ("Trials rejected: marked bad (1), an artefact (1).",)
    assert np.isfinite(trials.features).all()


def test_markers_that_mostly_name_no_class_are_an_error_that_lists_both_sides():
    markers = [
        Marker(f"S{number % 12}" if number > 5 else text, time) for number, (text, time) in enumerate(MARKERS)
    ]
    with pytest.raises(InputError, match=r"Markers: S6, .*Classes: hammer, "):
        trials_of(markers=markers)
    with pytest.raises(InputError, match="no markers"):
        trials_of(markers=[])


def test_markers_that_come_with_every_trial_do_no_harm():
    others = [Marker(text, time + 0.5) for _, time in MARKERS for text in ("fixation", "response")]
    trials = trials_of(markers=sorted([*MARKERS, *others], key=lambda marker: marker.time))
    assert len(trials.labels) == 24
    assert trials.notes == ("Markers that name no class: fixation (24), response (24).",)


def test_without_a_table_the_markers_are_the_classes():
    markers = [Marker("start", 0.5), *MARKERS[:-1], Marker(MARKERS[-1].text.upper(), MARKERS[-1].time)]
    assert trials_of(markers=markers, attributes=None).labels.tolist() == [text for text, _ in MARKERS]


def test_a_trigger_channel_gives_the_same_trials_as_markers():
    samples = np.column_stack([SAMPLES, trigger_line(len(COUNT), MARKERS, 5)])
    mapping = [f"markers.map.{10 * (1 + place)}={name}" for place, name in enumerate(CLASSES)]
    trials = trials_of(samples, [], ["markers.channel=G13", *mapping])
    np.testing.assert_allclose(trials.features, trials_of().features, atol=1e-4)
    assert trials.labels.tolist() == [text for text, _ in MARKERS]


@pytest.mark.parametrize(
    ("labels", "groups"),
    [
        ("G1 G2 G3 G10 LT1 LT2 LT3 EKG", "G G G G LT LT LT other"),
        ("F1 F2 F3 F4 T1 T2 T3 T4", "F F F F T T T T"),
        ("Fp1 Fp2 F1 F2 F3 Fz Cz O1 PO7 FCC5h", " ".join(["scalp"] * 10)),
        ("TP9 AF7 AF8 TP10", "scalp scalp scalp scalp"),
        ("AF3 F7 F3 FC5 T7 P7 O1 O2 P8 T8 FC6 F4 F8 AF4", " ".join(["scalp"] * 14)),
    ],
)
def test_groups_follow_the_labels(labels, groups):
    assert guess_groups(signal_of(labels.split())) == groups.split()


def test_each_group_has_its_own_average():
    signal = signal_of([f"{'AB'[column % 2]}{column}" for column in range(12)])
    shared = 40 * np.random.default_rng(0).standard_normal((len(STAMPS), 2)).astype(np.float32)
    plain = recording_of(signal, SAMPLES, STAMPS, MARKERS)
    noisy = replace(plain, read=recording_of(signal, SAMPLES + np.tile(shared, 6), STAMPS, []).read)
    first, second = (recording_trials([each], ATTRIBUTES, load_settings()) for each in (plain, noisy))
    np.testing.assert_allclose(first.features, second.features, atol=1e-3)


def test_blocks_are_files_or_else_showings():
    labels = np.array(list("abab" * 10))
    assert assign_blocks(labels[:6], np.zeros(6)).tolist() == [0, 0, 1, 1, 2, 2]
    assert assign_blocks(labels, np.zeros(40)).tolist() == np.arange(10).repeat(4).tolist()
    assert assign_blocks(labels[:4], np.array([0, 0, 0, 2])).tolist() == [0, 0, 0, 1]
