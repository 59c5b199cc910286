"""The parts of the state that need no worker."""

import multiprocessing
from unittest.mock import MagicMock

import numpy as np
import pytest

from bci_zs.errors import InputError
from bci_zs.io.tables.attributes import read_attributes
from bci_zs.models.decoder import ZeroShotDecoder
from bci_zs.online.messages import Stop
from bci_zs.stream import Channel, Signal
from calibration.gui.channels import Channels
from calibration.gui.file_markers import markers_text
from calibration.gui.influence import SPANS, feature_influence, time_spans
from calibration.gui.learning import advice
from calibration.gui.messages import BlockScore, Connected, Failure, Health, Score, Validated
from calibration.gui.monitor import look_at_file
from calibration.gui.plan import Plan, unfinished_plan
from calibration.gui.review import Review
from calibration.gui.worker import Line


@pytest.mark.parametrize(
    ("values", "verdict"),
    [
        ([], "No result yet"),
        ([None], "No estimate"),
        ([80], "Record another block"),
        ([52, 51], "Record another block"),
        ([76, 76], "Record another block"),
        ([60, 66, 70], "Another block looks worthwhile"),
        ([52, 49, 51], "More blocks are unlikely to help"),
        ([60, 78, 79, 79], "You can stop here"),
    ],
)
def test_advice(values, verdict):
    scores = [value and Score(value, value - 6, value + 6, 20, 10) for value in values]
    assert advice([BlockScore(block, 0, score) for block, score in enumerate(scores, 1)])[0] == verdict


@pytest.fixture
def channels():
    names = ["G1", "G2", "G3"]
    channels = Channels(Connected(Signal("amp", 500, tuple(map(Channel, names))), names, ["G"] * 3))
    channels.health = Health({2: "very noisy"}, np.ones(3), None)
    return channels


def test_a_click_leaves_a_channel_out_or_overrules_screening(channels):
    assert channels.left_out(Plan()) == [2]
    plan = channels.toggled(channels.toggled(Plan(), 0), 2)
    assert channels.left_out(plan) == [0]
    assert (plan.settings.channels.exclude, plan.settings.channels.keep) == (("G1",), ("G3",))
    assert channels.left_out(channels.toggled(channels.toggled(plan, 0), 2)) == [2]
    assert channels.left_out(Plan().with_setting("markers", photodiode="g1")) == [0, 2]


def test_groups_can_be_edited_and_restored(channels):
    plan = channels.regrouped(channels.regrouped(Plan(), [0, 1], "A"), [1], " B ")
    assert [row.group for row in channels.rows(plan)] == ["A", "B", "G"]
    assert channels.regrouped(plan, [0, 1], "") == Plan()


def test_blocks_of_another_program_are_counted_once_classes_repeat():
    plans = [Plan(outside=True, heard=set("abc"[:done]), done=done) for done in range(8)]
    assert [plan.blocks_done for plan in plans] == [0, 0, 0, 0, 1, 1, 2, 2]


def test_only_a_sound_unfinished_plan_is_offered(tmp_path):
    plan = Plan(stream="amp", recordings=(tmp_path / "1.xdf",), done=5)
    plan.save()
    assert unfinished_plan(tmp_path) is None
    plan.recordings[0].touch()
    (tmp_path / "2.plan.json").write_text('{"done": ', encoding="utf-8")
    assert unfinished_plan(tmp_path) == plan
    plan.changed(finished=True).save()
    assert unfinished_plan(tmp_path) is None


def test_a_worker_never_waits_for_a_frozen_window_and_stops_when_it_has_gone():
    window, worker = multiprocessing.Pipe()
    line = Line(worker)
    for number in range(20):  # far more than a pipe holds
        line.send((number, bytes(2**20)))
    assert [window.recv()[0] for _ in range(10)] == list(range(10))
    window.close()
    assert line.receive() == Stop()
    line.close()
    worker.close()


def test_influence_finds_the_features_that_carry_the_signal(table):
    attributes, random = read_attributes(table), np.random.default_rng(0)
    features = random.normal(size=(320, 30)).astype(np.float32)
    features[:, 10:12] += 3 * np.tile(attributes, (10, 1))
    decoder = ZeroShotDecoder(attributes, method="decoding", selector="all", penalty=10)
    ranker = decoder.fit(features, np.tile(attributes.index, 10)).ranker_
    assert set(np.argsort(feature_influence(ranker, features))[-2:]) == {10, 11}


def test_a_long_epoch_is_merged_into_spans_that_lose_no_influence():
    spans = time_spans("bands", np.arange(20) / 4, np.ones((20, 3)))
    assert (len(spans), sum(share for _, share in spans)) == (SPANS, 60)


@pytest.mark.parametrize(
    ("counts", "words"),
    [
        ({}, "lists no markers"),
        ({"Cat": 2, "7": 1, "bad": 1, "rest": 4}, "3 of 8 markers name a class. These are ignored: rest."),
        ({"8Hz": 2}, "They say: 8Hz. Choose your attribute table"),
    ],
)
def test_the_markers_of_a_file_are_matched_to_the_table(counts, words):
    assert words in markers_text(counts, ["cat", "dog"], {"7": "dog"})


def test_a_trial_table_is_sent_to_the_train_command(tmp_path):
    np.savez(tmp_path / "trials.npz", X=np.ones((2, 2)))
    with pytest.raises(InputError, match="bci-zs train"):
        look_at_file(None, Plan(recordings=(tmp_path / "trials.npz",)))


def test_the_review_doubts_a_score_near_chance_and_ends_with_a_failure(monkeypatch, tmp_path):
    worker = MagicMock(ended=False)
    scores = Validated("unseen", Score(59, 39, 77, 40, 3)), Validated("seen", Score(70, 60, 80, 20, 16))
    worker.messages.return_value = [*scores, Failure("No.")]
    monkeypatch.setattr("calibration.gui.review.Worker", lambda *_: worker)
    review = Review(Plan(), tmp_path / "model.npz")
    assert (review.poll(), review.progress) == ("No.", None)
    assert ["not clearly" in review.score_text(measure)[1] for measure in ("unseen", "seen")] == [True, False]
