"""The whole application, by its buttons, against the simulated amplifier over real LSL."""

import time
from unittest.mock import MagicMock

import numpy as np
import pytest
import pyxdf
from PySide6.QtCore import QPoint, Qt, QTimer
from PySide6.QtWidgets import QApplication, QLabel

from bci_zs.display.theme import application
from bci_zs.io.model_file import load_model
from bci_zs.io.settings_file import load_settings
from bci_zs.online.messages import SetCandidates
from calibration.gui.link import Phase
from calibration.gui.order import Step
from calibration.gui.review import settings_path
from calibration.gui.stage import ParticipantWindow
from calibration.gui.window import CalibrationWindow
from calibration.protocol import cue

LIVE_TRIALS = 24


class Operator:
    def __init__(self, qtbot, flow):
        application()
        self.qtbot, self.flow, self.window = qtbot, flow, CalibrationWindow(flow)
        self.window.resize(1366, 700)
        self.window.show()

    @property
    def page(self):
        return self.window.pages[self.flow.step]

    def press(self, button):
        self.window.refresh()
        assert button.isVisible() and button.isEnabled()
        self.qtbot.mouseClick(button, Qt.MouseButton.LeftButton)
        self.window.refresh()

    def wait(self, condition):
        self.qtbot.waitUntil(lambda: bool(condition() or self.flow.problem), timeout=180_000)
        self.window.refresh()
        assert self.flow.problem is None
        assert self.window.minimumSizeHint().height() <= 700 and self.window.minimumSizeHint().width() <= 1366

    def answer_closing(self, text):
        def answer():
            next(each for each in QApplication.activeModalWidget().buttons() if each.text() == text).click()

        QTimer.singleShot(0, answer)
        return self.window.close()


@pytest.fixture
def operator(qtbot, start_flow):
    operator = Operator(qtbot, start_flow())
    yield operator
    operator.flow.close()
    operator.window.close()


def connect_and_check(operator):
    flow = operator.flow
    operator.press(operator.page.practice)
    operator.wait(lambda: flow.step is Step.CHECK and flow.channels.health)
    operator.qtbot.mouseClick(operator.page.traces, Qt.MouseButton.LeftButton, pos=QPoint(200, 2))
    operator.window.refresh()
    assert operator.page.count.text() == "63 of 64 channels in use"
    operator.press(operator.window.next)


def plan(operator):
    for key, value in {"blocks": 2, "stimulus_s": 0.2, "fixation_min_s": 0.2, "fixation_max_s": 0.25}.items():
        operator.page.numbers[key].setValue(value)
    operator.flow.edit_protocol(seed=0)
    operator.flow.choose_screen(1)
    operator.press(operator.page.patch)
    assert operator.page.total.text() == "20 s"
    operator.press(operator.window.next)


def record(operator):
    flow, participant, page = operator.flow, operator.window.participant, operator.page

    def patch_is_white():
        return (
            participant.grab(participant.rect().adjusted(0, participant.height() - 2, 0, 0))
            .toImage()
            .pixelColor(0, 0)
            == "white"
        )

    operator.press(operator.window.next)
    operator.wait(lambda: flow.plan.done >= 2)
    assert participant.isFullScreen()
    operator.wait(patch_is_white)
    operator.qtbot.keyClick(participant, Qt.Key.Key_Space)
    operator.wait(lambda: flow.presentation.stimulus is None)
    assert flow.paused and not patch_is_white()
    operator.press(page.bad)
    marked = flow.plan.done
    assert f"{marked} of 48 trials" in participant.footer and "1 bad" in participant.footer
    operator.wait(lambda: "(declared 1000)" in operator.window.status.facts.text())
    time.sleep(2)  # the window is frozen
    assert not operator.answer_closing("&Keep recording")
    operator.press(page.pause)
    operator.wait(lambda: flow.step is Step.ENOUGH)
    assert not participant.isVisible()

    signal, markers, _ = pyxdf.load_xdf(flow.plan.recordings[0], dejitter_timestamps=False)[0]
    assert len(signal["time_stamps"]) == pytest.approx(1 + 1000 * np.ptp(signal["time_stamps"]), abs=5)
    names = [cue(flow.plan.protocol, flow.plan.protocol.shown, trial).name for trial in range(48)]
    assert [text for [text] in markers["time_series"]] == [*names[:marked], "bad", *names[marked:]]
    assert (
        signal["time_stamps"][0]
        < markers["time_stamps"][0]
        < markers["time_stamps"][-1]
        < signal["time_stamps"][-1]
    )


def train(operator, copy):
    flow = operator.flow
    operator.wait(lambda: flow.learning.curve)
    assert flow.learning.curve[0].unseen.low < flow.learning.curve[0].unseen.high
    operator.press(operator.window.next)
    operator.press(operator.page.cancel)
    assert flow.trained is None and not operator.window.next.isEnabled()
    operator.press(operator.page.again)
    operator.wait(lambda: flow.trained)
    flow.save_copy(copy)
    assert flow.problem is None
    model = load_model(copy)
    assert model.summary["trials"] == 47
    assert "G1" not in model.layout.channels
    assert load_settings(settings_path(copy)) == model.settings


def test_from_amplifier_to_unseen_classes_ranked_above_chance(operator, tmp_path):
    flow = operator.flow
    assert (flow.plan.protocol.blocks, flow.plan.protocol.trial_s) == (6, 5)
    connect_and_check(operator)
    plan(operator)
    record(operator)
    train(operator, tmp_path / "copy.npz")

    operator.press(operator.window.next)
    operator.wait(lambda: flow.link.live.tally.trials >= LIVE_TRIALS)
    live = flow.link.live
    assert set(live.setup.candidates) == set(flow.plan.protocol.unseen)
    assert not set(live.setup.candidates) & live.setup.trained
    assert live.tally.interval[0] > 50
    assert operator.page.view.best.text().startswith("Best guess: <i>thing")
    assert {each.textFormat() for each in operator.window.findChildren(QLabel) if "<" in each.text()} == {
        Qt.TextFormat.PlainText
    }

    operator.page.view.send(SetCandidates())
    operator.wait(lambda: live.ranking["candidates"] == 32 and flow.review.progress is None)
    assert flow.review.scores["unseen"].value > 50
    assert operator.answer_closing("&Stop and close")
    assert flow.phase is Phase.CLOSED and flow.link.worker.process.exitcode == 0


def test_a_number_that_is_being_typed_counts_when_a_shortcut_leads_on(qtbot, operator, monkeypatch):
    flow, window, epochs = operator.flow, operator.window, []
    monkeypatch.setattr(flow, "go", lambda _: epochs.append(flow.plan.settings.epoch.stop_s))
    flow.step = Step.PROTOCOL
    window.refresh()
    window.activateWindow()
    (box := operator.page.epoch["stop_s"]).setFocus()
    qtbot.waitUntil(box.hasFocus)
    box.selectAll()
    qtbot.keyClicks(box, "2")
    qtbot.keyClick(box, Qt.Key.Key_6, Qt.KeyboardModifier.ControlModifier)
    assert epochs == [2]


@pytest.mark.parametrize("covers_controls", [False, True])
def test_the_participants_window_takes_the_keyboard_only_if_it_covers_the_controls(qtbot, covers_controls):
    application()
    flow = MagicMock(paused=False, presentation=MagicMock(paused=False))
    qtbot.addWidget(participant := ParticipantWindow(flow))
    # Off screen every new window gets the keyboard, so this watches the calls that ask for it.
    participant.activateWindow = participant.showFullScreen = asks = MagicMock()
    participant.place(participant.screen(), covers_controls)
    assert participant.isFullScreen()
    assert asks.called == covers_controls
