"""The application's state, with real workers and no Qt."""

import subprocess
import sys
import threading
import time
import uuid
from dataclasses import replace
from unittest.mock import MagicMock

import pytest

from bci_zs.io.formats.readers import open_recording
from bci_zs.io.tables.attributes import read_attributes
from bci_zs.io.xdf_writer import write_xdf
from bci_zs.lsl.outlets import TextOutlet
from bci_zs.session.amplifier import serve_amplifier
from bci_zs.simulation.amplifier import VirtualAmplifier
from calibration.gui.briefing import briefing
from calibration.gui.link import Phase
from calibration.gui.messages import BlockScore, Captured, Score
from calibration.gui.order import Step
from calibration.practice import simulated_recording
from calibration.protocol import Presentation, cue


@pytest.fixture
def amplifier(table):
    """The id of an amplifier on LSL, and the event that switches it off."""
    amplifier, off = VirtualAmplifier(read_attributes(table), channels=8, rate_hz=250), threading.Event()
    amplifier.signal = replace(amplifier.signal, name=f"amplifier-{uuid.uuid4()}")
    thread = threading.Thread(target=serve_amplifier, args=(amplifier, "none", bool, off.is_set))
    thread.start()
    yield amplifier.signal.name, off
    off.set()
    thread.join()


@pytest.fixture
def no_workers(monkeypatch):
    """A link hears only what a test gives to its worker's `messages`."""
    monkeypatch.setattr("calibration.gui.link.Worker", lambda *_: MagicMock(ended=False))


def under_way(flow):
    flow.connect("amplifier")
    flow.folder.mkdir()
    (recording := flow.folder / "1.xdf").touch()
    flow.plan = flow.plan.changed(recordings=(recording,), done=24)
    return flow


def marker_texts(flow, file):
    return [marker.text for marker in open_recording(flow.plan.recordings[file], flow.plan.settings).markers]


def test_the_state_needs_neither_qt_nor_the_heavy_libraries():
    heavy = {"PySide6", "sklearn", "numba", "pylsl"}
    code = f"import sys, calibration.gui.flow; sys.exit({heavy} & set(sys.modules) or None)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_steps_and_bad_input_are_refused_with_a_reason(start_flow, tmp_path):
    flow = start_flow()
    flow.go(Step.RECORD)
    assert (flow.step, flow.problem) == (Step.CONNECT, "Connect first.")
    flow.choose_table(tmp_path / "absent.csv")
    assert "absent.csv" in flow.problem
    assert len(flow.classes) == 32
    flow.edit_epoch("stop_s", 0.1)
    assert "at least 0.05 s after" in flow.problem
    flow.choose_pictures(tmp_path)
    assert "no picture of" in flow.problem


def test_a_crashed_calibration_goes_on_and_a_lost_amplifier_pauses_it(start_flow, pump, amplifier):
    name, off = amplifier
    first = start_flow()
    first.connect(name)
    pump(first, lambda: first.ready)
    first.toggle_channel(3)
    first.edit_protocol(blocks=99, stimulus_s=0.1, fixation_min_s=0.1, fixation_max_s=0.1)
    first.record()
    pump(first, lambda: first.plan.done == 3)
    first.pause(True)
    pump(first, lambda: first.plan.recordings[0].read_bytes().count(b"thing") == 3)
    first.link.worker.process.kill()
    pump(first, lambda: first.phase is Phase.CLOSED, problems=True)
    assert "What was recorded is kept" in first.problem

    flow = start_flow()
    assert flow.offer == first.plan
    flow.accept_offer()
    pump(flow, lambda: flow.step is Step.RECORD)
    flow.record()
    pump(flow, lambda: flow.plan.done == 6)
    off.set()
    pump(flow, lambda: flow.paused, problems=True)
    flow.pause(False)
    assert flow.paused and "No samples" in flow.problem
    flow.close()
    order = [cue(flow.plan.protocol, flow.plan.protocol.shown, trial).name for trial in range(6)]
    assert (marker_texts(flow, 0) + marker_texts(flow, 1))[:6] == order
    flow.start_afresh()
    assert start_flow().offer is None


def test_markers_of_another_program_are_counted_and_recorded(start_flow, pump, amplifier, tmp_path):
    flow, outlet = start_flow(), TextOutlet(f"stimuli-{uuid.uuid4()}")
    flow.connect(amplifier[0])
    pump(flow, lambda: flow.ready)
    (tmp_path / "codes.csv").write_text(f"code,class\n7,{flow.classes[0]}\n", encoding="utf-8")
    flow.choose_codes(tmp_path / "codes.csv")
    flow.choose_markers(True, outlet.uid)
    flow.record()
    pump(flow, lambda: flow.phase is Phase.RUNNING and flow.link.watch.status)
    time.sleep(0.2)
    for text in ("7", "fixation", flow.classes[1]):
        outlet.push(text)
    pump(flow, lambda: flow.plan.done == 2)
    flow.mark_bad()
    flow.close()
    assert flow.log.strays == ("fixation",)
    assert flow.plan.heard == set(flow.classes[:2])
    assert marker_texts(flow, 0) == ["7", "fixation", flow.classes[1], "bad"]


def test_recordings_train_with_no_amplifier(start_flow, pump, table, tmp_path):
    attributes, flow = read_attributes(table), start_flow()
    write_xdf(tmp_path / "old.xdf", simulated_recording(attributes, flow.classes[:12], 3, 16, 500, 1.0))
    flow.open_recordings([tmp_path / "old.xdf"])
    pump(flow, lambda: flow.step is Step.CHECK and flow.channels.health)
    assert flow.link.file_markers == dict.fromkeys(flow.classes[:12], 3)
    flow.go(Step.RECORD)
    assert "amplifier" in flow.problem
    flow.go(Step.TRAIN)
    pump(flow, lambda: flow.trained)
    assert "36 trials of 12 classes" in flow.trained.description
    for shares in (flow.trained.channels, flow.trained.bands, flow.trained.times):
        assert sum(shares.values()) == pytest.approx(1)


def test_the_screen_and_the_curve_outlast_a_crash(start_flow, no_workers):
    first, curve = under_way(start_flow()), (BlockScore(1, 24, Score(70, 60, 80, 30, 4)),)
    first.choose_screen(2)
    first.learning.curve = curve
    first.poll()
    flow = start_flow()
    flow.accept_offer()
    assert (flow.plan.screen, flow.learning.curve, flow.learning.busy) == (2, curve, False)


def test_a_calibration_that_is_left_by_a_wrong_click_is_offered(start_flow, no_workers):
    flow = under_way(start_flow())
    plan = flow.plan
    flow.connect(None)
    flow.accept_offer()
    assert (flow.plan, flow.offer) == (plan, None)


def test_trials_lost_in_a_row_pause_the_stimuli_and_the_reason_stays(start_flow, no_workers):
    flow = start_flow()
    flow.connect("amplifier")
    flow.link.phase = Phase.RUNNING
    flow.link.presentation = Presentation(flow.plan.protocol, flow.classes, paused=False)
    for problem in ("a gap", "a gap", None, "no flash", "no flash", "no flash"):
        assert not flow.paused
        flow.link.worker.messages.return_value = [Captured("cat", problem)]
        flow.poll()
    assert flow.paused
    flow.pause(True)  # as Esc does
    assert briefing(flow)[0] == "▲ Paused, because 3 trials in a row were lost: no flash."
    flow.pause(False)
    assert (flow.paused, flow.problem) == (False, None)


def test_the_warning_goes_when_the_amplifier_is_back_but_the_pause_stays(start_flow, no_workers):
    flow = start_flow()
    flow.connect("amplifier")
    flow.link.phase = Phase.RUNNING
    flow.link.presentation = Presentation(flow.plan.protocol, flow.classes, paused=False)
    for connection, warned in (("lost", True), ("connected", False)):
        flow.link.watch.status = {"connection": connection, "recording": "1.xdf"}
        flow.poll()
        assert (flow.paused, bool(flow.problem)) == (True, warned)
