from dataclasses import replace
from queue import Queue

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QLabel

from bci_zs.display.candidates import CandidatesDialog
from bci_zs.display.preview import Envelope, Scroll
from bci_zs.display.state import HISTORY_TRIALS
from bci_zs.display.theme import application
from bci_zs.display.traces import AXIS_HEIGHT, Traces
from bci_zs.display.window import LiveWindow
from bci_zs.online.messages import Detail, SetCandidates, SetSpeed, Stop


@pytest.fixture
def window(qtbot, setup):
    application()
    window = LiveWindow(Queue(), Queue())
    qtbot.addWidget(window)
    window.show()
    send(window, setup)
    return window


def send(window, *messages):
    for message in messages:
        window.inbox.put(message)
    window.poll()
    window.grab()


def test_names_stay_text_and_do_not_widen_the_window(window, ranking, status):
    name, width = "<h1>saw</h1>" * 100, window.minimumSizeHint().width()
    detail = Detail(((name, -1.0),), np.array([[1, np.nan], [-9, 0]]))
    send(window, ranking(label=name, classes=(name, "cat", "hammer")), detail, status(message="<img src=x>"))
    assert window.view.best.text() == f"Best guess: {name}"
    assert window.view.notice.text() == "<img src=x>"
    assert {label.textFormat() for label in window.findChildren(QLabel)} == {Qt.TextFormat.PlainText}
    assert window.minimumSizeHint().width() == width


def test_a_replay_pauses_and_changes_speed_from_the_keyboard(qtbot, window):
    qtbot.keyClick(window.view.speed, Qt.Key.Key_Down)
    qtbot.keyClick(window.view.pause, Qt.Key.Key_Space)
    qtbot.keyClick(window.view.pause, Qt.Key.Key_Space)
    assert list(window.outbox.queue) == [SetSpeed(2), SetSpeed(0), SetSpeed(2)]


def test_what_does_not_apply_is_hidden(window, setup):
    send(window, replace(setup, speed=None, channels=(), bands_hz=()))
    assert not any(part.isVisible() for part in (window.view.pause, window.view.speed, window.view.map_card))


def test_candidates_can_be_changed(window):
    window.view.choose.click()
    dialog = window.findChild(CandidatesDialog)
    dialog.tick(["dog"])
    assert not dialog.apply.isEnabled()
    dialog.classes.list.item(0).setCheckState(Qt.CheckState.Checked)
    dialog.apply.click()
    assert window.outbox.get_nowait() == SetCandidates(("hammer", "dog"))


def test_the_window_outlasts_the_session_and_says_when_it_closes(window, status):
    send(window, status("ended"))
    assert window.isVisible()
    assert not window.view.choose.isEnabled()
    window.close()
    assert window.outbox.get_nowait() == Stop()


def test_a_click_on_a_trace_names_its_channel(qtbot):
    traces, scroll = Traces(rows=10), Scroll()
    qtbot.addWidget(traces)
    traces.resize(400, 200 + AXIS_HEIGHT)
    scroll.add(Envelope(100, 40).push(np.random.default_rng(0).normal(size=(500, 40))))
    traces.display(scroll, [f"G{number}" for number in range(40)], ())
    before = traces.grab().toImage()
    traces.reveal(25)
    assert traces.grab().toImage() != before
    with qtbot.waitSignal(traces.clicked) as click:
        qtbot.mouseClick(traces, Qt.MouseButton.LeftButton, pos=QPoint(200, 110))
    assert click.args == [25]


def test_a_replay_says_whether_it_is_playing_and_space_pauses_it(qtbot, window, status):
    send(window, status())
    assert window.view.status.calm.text() == "Replaying"
    qtbot.keyClick(window.focusWidget(), Qt.Key.Key_Space)
    assert window.view.status.calm.text() == "Paused"


def test_the_history_keeps_the_readers_place_and_its_length(window, ranking):
    history = window.view.history.list
    send(window, *map(ranking, range(1, HISTORY_TRIALS)))
    history.verticalScrollBar().setValue(30)
    reading = history.itemAt(5, 5).text(0)
    send(window, *map(ranking, range(HISTORY_TRIALS, HISTORY_TRIALS + 5)))
    assert history.itemAt(5, 5).text(0) == reading
    trials = [int(history.topLevelItem(row).text(0)) for row in range(history.topLevelItemCount())]
    assert trials == list(range(HISTORY_TRIALS + 4, 4, -1))


def test_long_names_that_differ_at_the_end_look_different(window, ranking):
    pictures = []
    for end in "12":
        send(window, ranking(classes=("a long name " * 30 + end, "cat", "hammer")))
        pictures.append([part.grab().toImage() for part in (window.view.best, window.view.candidates)])
    assert all(first != second for first, second in zip(*pictures, strict=True))
