import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bci_zs.errors import InputError
from bci_zs.io.settings_file import load_settings
from bci_zs.models.metrics import ranks
from bci_zs.online.channels import microvolts
from bci_zs.online.engine import Engine
from bci_zs.online.scoring import Scorer
from bci_zs.session.news import News
from bci_zs.stream import Marker
from calibration.data.extraction import recording_trials
from tests.made_up import ATTRIBUTES, feed, recording_of, session, signal_of, trained, winners

SAMPLES, STAMPS, MARKERS = session()
TRUTH = [marker.text for marker in MARKERS]
LABELS = [f"G{number}" for number in range(1, 9)]


def scores(events):
    return np.array([event["scores"] for event in events])


@pytest.fixture(scope="module")
def clean(toy_model):
    return feed(toy_model.start(), SAMPLES, STAMPS, MARKERS)


@pytest.mark.parametrize("rate_hz", [160, 250, 500.6, 999.412, 2048])
def test_it_decodes_at_any_rate(rate_hz):
    samples, stamps, markers = session(rate_hz=rate_hz)
    assert winners(feed(trained(rate_hz).start(), samples, stamps, markers, sizes=[100])) == [
        text for text, _ in markers
    ]


def test_a_ranking_is_whole_and_valid_json(clean):
    event = json.loads(json.dumps(clean[0], allow_nan=False))
    assert (event["trial"], event["onset"], event["label"], event["rank"]) == (1, 2.0, TRUTH[0], 1)
    assert sorted(event["classes"]) == sorted(ATTRIBUTES.index)
    assert event["scores"] == sorted(event["scores"], reverse=True)
    assert sum(event["probabilities"]) == pytest.approx(1, abs=1e-5)


def test_decoding_sees_the_features_that_training_sees(toy_model, clean):
    recording = recording_of(signal_of(), SAMPLES, STAMPS, MARKERS)
    features = recording_trials([recording], ATTRIBUTES, toy_model.settings).features
    np.testing.assert_allclose(scores(clean), -np.sort(-toy_model.ranker.scores(features)), atol=1e-5)


@given(sizes=st.lists(st.integers(5, 3000), min_size=1, max_size=5))
def test_chunk_sizes_change_no_event(toy_model, sizes):
    def events(sizes):
        return feed(toy_model.start(every_s=0.33), SAMPLES, STAMPS, MARKERS, sizes=sizes)

    assert events(sizes) == events([len(STAMPS)])


def test_sliding_rankings_come_on_time_and_belong_to_no_trial(toy_model):
    events = toy_model.start(every_s=0.5).push(SAMPLES)
    assert [event["onset"] for event in events] == pytest.approx(np.arange(21) / 2)
    assert {(event["trial"], event["label"]) for event in events} == {(None, None)}
    assert winners(events[4:20:2]) == TRUTH


def test_an_empty_chunk_is_harmless_and_a_wrong_one_is_refused(toy_model):
    engine = toy_model.start()
    assert engine.push(np.empty((0, 8))) == []
    for samples, stamps in [
        (SAMPLES.T, None),
        (SAMPLES[0], None),
        (SAMPLES, STAMPS[:5]),
        (SAMPLES[:5], STAMPS),
        (SAMPLES, STAMPS[:, None]),
        (1.0, None),
    ]:
        with pytest.raises(InputError, match="8 channels"):
            engine.push(samples, stamps)


def test_other_markers_are_counted_and_trial_has_no_label(toy_model):
    engine = toy_model.start()
    events = feed(engine, SAMPLES, STAMPS, [Marker("rest", 1), Marker("trial", 2), Marker("rest", 3)])
    assert [(event["label"], event["rank"]) for event in events] == [(None, None)]
    assert engine.scorer.vocabulary.ignored == {"rest": 2}


@pytest.mark.parametrize("top", [0, 3, 100])
def test_candidates_can_be_new_to_the_model(toy_model, top):
    rows = np.random.default_rng(0).uniform(0.6, 1, (200, 4))
    rows[17] = ATTRIBUTES.loc[TRUTH[0]]
    rows[18] = rows[19]
    names = [f"new {number}" for number in range(200)]
    engine = toy_model.start(top=top)
    engine.set_candidates(names, rows)
    (event,) = feed(engine, SAMPLES, STAMPS, [Marker("NEW 18", 2.0)])
    expected = engine.scorer.ranker.scores(engine._features.vector[None])
    assert event["classes"] == [
        names[place] for place in np.argsort(-expected[0], kind="stable")[: top or None]
    ]
    assert event["classes"][0] == "new 17"
    assert event["rank"] == ranks(expected, np.array([18]))[0]


@pytest.mark.parametrize("names", [["cat"], ["cat", "Cat"], ["cat", "yeti"]])
def test_a_bad_candidate_list_is_refused(toy_model, names):
    with pytest.raises(InputError, match="candidates"):
        toy_model.start().set_candidates(names)


def test_evidence_adds_up_to_one_decision_for_each_target(toy_model):
    cats, cows = ([marker for marker in MARKERS if marker.text == name] for name in ("cat", "cow"))
    markers = [MARKERS[0], Marker("target", 0), *cats * 5, Marker("target", 0), *cows * 5]
    engine = toy_model.start()
    engine.push(SAMPLES, STAMPS)
    events = [event for marker in markers for event in engine.mark(*marker) + engine.finish()]
    decisions = [event for event in events if event["event"] == "decision"]
    assert [decision["choice"] for decision in decisions] == ["cat", "cow"]
    assert all(decision["probability"] >= 0.9 for decision in decisions)


def test_a_trigger_channel_may_be_new_to_the_model(toy_model):
    settings = load_settings(None, ["markers.channel=TRG", "markers.map.7=trial"], toy_model.settings)
    engine = toy_model.with_settings(settings).start(channels=[*LABELS, "TRG"])
    events = engine.push(np.column_stack([SAMPLES, 7 * (np.arange(len(STAMPS)) // 10 == 100)]))
    assert winners(events) == TRUTH[:1]


def test_a_target_that_ends_undecided_is_told_of(toy_model):
    engine = toy_model.start()
    engine.set_candidates(["twin", "other twin"], ATTRIBUTES.loc[["cat", "cat"]].to_numpy())
    feed(engine, SAMPLES, STAMPS, [Marker(text, at) for at in (2, 3) for text in ("target", "trial")])
    assert "no decision" in News().gather(engine.scorer, engine, None, 0)[0]


def test_channels_are_matched_by_name_in_any_order_among_others(toy_model, clean):
    labels = ["extra", *(label.lower() for label in reversed(LABELS))]
    samples = np.column_stack([STAMPS, SAMPLES[:, ::-1]])
    np.testing.assert_allclose(
        scores(feed(toy_model.start(500, labels), samples, STAMPS, MARKERS)), scores(clean), atol=1e-5
    )


@pytest.mark.parametrize("labels", [[""] * 8, ["EEG"] * 8])
def test_absent_or_duplicated_labels_work(toy_model, labels):
    model = trained(signal=signal_of(labels))
    assert winners(feed(model.start(), SAMPLES, STAMPS, MARKERS)) == TRUTH
    assert winners(feed(toy_model.start(500, [""] * 8), SAMPLES, STAMPS, MARKERS)) == TRUTH


@pytest.mark.parametrize(
    ("rate_hz", "labels", "words"),
    [
        (500, LABELS[:-1], "needs: G8"),
        (500, [""] * 7, "7 channels"),
        (250, LABELS, "250 Hz"),
        (1e6, LABELS, "100000"),
    ],
)
def test_another_amplifier_is_refused(toy_model, rate_hz, labels, words):
    with pytest.raises(InputError, match=words):
        toy_model.start(rate_hz, labels)


@pytest.mark.parametrize(("unit", "factor"), [("V", 1e-6), ("millivolts", 1e-3), ("0.01 µV", 100)])
def test_declared_units_change_nothing(toy_model, clean, unit, factor):
    events = feed(toy_model.start(unit=unit), SAMPLES * factor, STAMPS, MARKERS)
    np.testing.assert_allclose(scores(events), scores(clean), atol=1e-4)


def test_units_are_read_as_people_write_them():
    assert [microvolts(unit) for unit in ("microvolts", "μV", "Volt", "0", "-6", "counts", "")] == [
        1, 1, 1e6, 1e6, 1, None, None,
    ]  # fmt: skip


@pytest.mark.parametrize("factor", [1e-6, 1e3, 45])
def test_a_scale_that_is_plainly_off_is_refused(toy_model, factor):
    engine = toy_model.start()
    assert winners(feed(engine, SAMPLES * factor, STAMPS, MARKERS)) == [None] * 8
    assert "units differ" in engine.scale.problem


def test_leads_that_are_plugged_in_late_cost_only_the_trials_before(toy_model):
    engine = toy_model.start()
    samples = SAMPLES * np.where(STAMPS < 4.9, 1e-3, 1)[:, None]
    assert winners(feed(engine, samples, STAMPS, MARKERS)) == [None] * 3 + TRUTH[3:]
    assert engine.scale.problem is None


@pytest.mark.parametrize(("declared", "factor"), [("counts", 1), ("uV", 0.5), ("V", 0.5e-6)])
def test_a_unit_overruled_in_training_holds_only_for_a_source_that_declares_the_same(clean, declared, factor):
    model = trained(settings=["signal.unit=0.5 uV"], signal=signal_of(unit="counts"))
    events = feed(Engine(Scorer(model), signal_of(unit=declared)), SAMPLES * factor, STAMPS, MARKERS)
    np.testing.assert_allclose(scores(events), scores(clean), atol=1e-4)


def test_a_scale_that_is_somewhat_off_gives_no_ranking(toy_model):
    events = feed(toy_model.start(), SAMPLES * 10, STAMPS, MARKERS)
    assert len(events) == 8
    assert all("other units" in event["reason"] for event in events)


@pytest.mark.parametrize("fault", ["nan", "inf", "flat", "railed", "noisy", "step"])
def test_decoding_goes_on_without_a_faulty_channel(toy_model, fault):
    samples, later = SAMPLES.copy(), slice(1900, None)
    noise = 3000 * np.random.default_rng(0).standard_normal(len(samples) - 1900)
    where, value = {
        "nan": (2100, np.nan), "inf": (2100, np.inf), "flat": (later, 0), "railed": (later, 1e5),
        "noisy": (later, noise), "step": (later, samples[later, 6] + 50_000),
    }[fault]  # fmt: skip
    samples[where, 6] = value
    events = feed(toy_model.start(), samples, STAMPS, MARKERS)
    assert winners(events) == TRUTH
    assert [event.get("left_out") for event in events[1:3]] == [None, ["G7"]]
    assert ("left_out" in events[-1]) == (fault in ("flat", "railed", "noisy"))


@pytest.mark.parametrize("artefact", [np.nan, 3000])
def test_an_artefact_on_every_channel_costs_one_trial(toy_model, artefact):
    samples = SAMPLES.copy()
    samples[2100:2103] += artefact
    assert winners(feed(toy_model.start(), samples, STAMPS, MARKERS)) == [*TRUTH[:2], None, *TRUTH[3:]]


def test_an_amplifier_may_come_back_with_another_offset(toy_model):
    kept = (STAMPS < 4.2) | (STAMPS > 5.9)
    samples = SAMPLES + 50_000 * np.arange(8) * (STAMPS > 5)[:, None]
    events = feed(toy_model.start(), samples[kept], STAMPS[kept], MARKERS)
    assert winners(sorted(events, key=lambda event: event["trial"])) == [*TRUTH[:2], None, None, *TRUTH[4:]]


def test_what_training_fixed_cannot_be_changed(toy_model):
    with pytest.raises(InputError, match="epoch settings are fixed"):
        toy_model.with_settings(load_settings(None, ["epoch.stop_s=1"], toy_model.settings))
