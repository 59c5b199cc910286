"""The live display, shared by run, replay, demo and the last step of calibration."""

from collections.abc import Callable

from PySide6.QtWidgets import QComboBox, QWidget

from bci_zs.display.bars import Bars
from bci_zs.display.candidates import CandidatesDialog
from bci_zs.display.channel_map import ChannelMap, band_names
from bci_zs.display.history import History
from bci_zs.display.parts import button, card, column, label, line, row, say
from bci_zs.display.state import LiveState
from bci_zs.display.status import StatusLine
from bci_zs.online.messages import Detail, Intent, SetSpeed, Setup

SPEEDS = (0.5, 1.0, 2.0, 5.0, 10.0, 50.0)
MAP_LIMIT_SD = 3.0


class LiveView(QWidget):
    def __init__(self, send: Callable[[Intent], object]) -> None:
        super().__init__()
        self.state = LiveState()
        self.send = send
        self.setup: Setup | None = None
        self.detail: Detail | None = None
        self.best = line("title")
        self.about = line("muted")
        self.notice = label(style="notice", wrap=True)
        self.pause = button("&Pause", self._send_speed)
        self.pause.setCheckable(True)
        self.speed = QComboBox()
        self.speed.setAccessibleName("Replay speed")
        self.speed.activated.connect(self._send_speed)
        self.choose = button("&Candidates…", lambda: CandidatesDialog(self.state, send, self).open())
        self.candidates = Bars("The candidates appear here, best first.", name_share=0.24)
        self.attributes = Bars("What the decoder reads from a trial appears here.", name_share=0.58)
        self.map = ChannelMap("Hz")
        self.map_card = card("Band activity: rust is above the usual level, blue below", (self.map, 1))
        self.history = History()
        self.status = StatusLine()
        self.controls = row(self.pause, self.speed, self.choose)
        details = column(
            (card("Strongest predicted attributes", (self.attributes, 1)), 1), (self.map_card, 1)
        )
        self.setLayout(
            column(
                row((column(self.best, self.about), 1), self.controls),
                self.notice,
                (row((card("Ranking, by probability", (self.candidates, 1)), 1), (details, 1)), 2),
                (self.history, 1),
                self.status,
            )
        )
        self.display(self.state)

    def display(self, state: LiveState) -> None:
        self.state = state
        if state.setup is not self.setup:
            self._set_up(state.setup)
        best, about = state.headline()
        self.best.setText(best)
        self.about.setText(about)
        say(self.notice, state.notice)
        for control in (self.pause, self.speed, self.choose):
            control.setEnabled(bool(state.setup.candidates) and not state.ended)
        self.candidates.display(state.candidate_bars())
        self.attributes.display(state.attribute_bars())
        if state.detail is not self.detail:
            self.detail = state.detail
            self.map.display(state.detail.band_map, MAP_LIMIT_SD)
        self.history.display(state)
        self.status.display(state.status, running=self._running())

    def _running(self) -> str:
        if self.state.setup.speed is None:
            return "Connected"
        return "Paused" if self.pause.isChecked() else "Replaying"

    def _set_up(self, setup: Setup) -> None:
        self.setup = setup
        self.choose.setText(f"&Candidates ({len(setup.candidates):,})…")
        self.map.set_names(setup.channels, band_names(setup.bands_hz))
        self.map_card.setHidden(bool(setup.candidates) and not (setup.channels and setup.bands_hz))
        self.pause.setHidden(setup.speed is None)
        self.speed.setHidden(setup.speed is None)
        if setup.speed is not None and not self.speed.count():
            for speed in sorted({*SPEEDS, setup.speed or 1.0}):
                self.speed.addItem(f"{speed:g}× speed", speed)
            self.speed.setCurrentIndex(self.speed.findData(setup.speed or 1.0))
            self.pause.setChecked(setup.speed == 0)
            self.pause.setEnabled(True)
            self.pause.setFocus()  # so that Space pauses

    def _send_speed(self) -> None:
        self.pause.setText("&Play" if self.pause.isChecked() else "&Pause")
        self.send(SetSpeed(0.0 if self.pause.isChecked() else self.speed.currentData()))
        self.display(self.state)
