"""The operator's window: the list of steps, the current step, and the way on."""

import signal
import sys
import traceback
from types import TracebackType

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QCloseEvent, QGuiApplication, QKeySequence, QShortcut
from PySide6.QtWidgets import QListWidget, QMessageBox, QStackedWidget, QWidget

from bci_zs.display.parts import button, column, label, line, row, say
from bci_zs.display.status import StatusLine
from bci_zs.display.theme import application
from bci_zs.display.window import FRAME_MS
from calibration.gui.flow import Flow
from calibration.gui.link import Phase
from calibration.gui.order import Step, obstacle
from calibration.gui.stage import ParticipantWindow, Stage
from calibration.gui.steps.check import CheckPage
from calibration.gui.steps.connect import ConnectPage
from calibration.gui.steps.enough import EnoughPage
from calibration.gui.steps.live import LivePage
from calibration.gui.steps.protocol import ProtocolPage
from calibration.gui.steps.record import RecordPage
from calibration.gui.steps.train import TrainPage

STIMULUS_MS = 4
SIDE_WIDTH = 176


class CalibrationWindow(QWidget):
    def __init__(self, flow: Flow) -> None:
        super().__init__()
        self.flow = flow
        self.protocol, self.record = ProtocolPage(flow), RecordPage(flow)
        self.pages = (
            ConnectPage(flow), CheckPage(flow), self.protocol, self.record, EnoughPage(flow),
            TrainPage(flow), LivePage(flow),
        )  # fmt: skip
        self.participant, self.mirror = ParticipantWindow(flow), Stage(flow)
        self.mirror.setFixedSize(SIDE_WIDTH, 110)
        self.steps, self.stack = QListWidget(), QStackedWidget()
        self.steps.setObjectName("steps")
        self.steps.setAccessibleName("Steps")
        self.steps.setFixedWidth(SIDE_WIDTH)
        self.steps.currentRowChanged.connect(lambda index: flow.go(Step(index)))
        for step, page in zip(Step, self.pages, strict=True):
            self.steps.addItem(f"{step + 1}   {page.name}")
            self.stack.addWidget(page)
            QShortcut(QKeySequence(f"Ctrl+{step + 1}"), self, lambda step=step: self._go(step))
        self.badge = label("Practice: the signal is simulated", "badge", wrap=True)
        self.badge.setFixedWidth(SIDE_WIDTH)
        self.title, self.lead = line("title"), label(style="muted", wrap=True)
        self.problem = label(style="notice", wrap=True)
        self.problem.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.status, self.why_not = StatusLine(), label(style="muted")
        self.next = button("", self._proceed, "primary")
        self.next.setMinimumWidth(170)
        self._lay_out()
        self.setWindowTitle("Calibration – bci-zs")
        self.resize(self.screen().availableSize() * 0.92)
        self.frames = QTimer(self, interval=FRAME_MS)
        self.frames.timeout.connect(self.refresh)
        self.stimuli = QTimer(self, interval=STIMULUS_MS, timerType=Qt.TimerType.PreciseTimer)
        self.stimuli.timeout.connect(self._present)
        self.frames.start()
        self.refresh()
        self.stack.setFocus()

    def _lay_out(self) -> None:
        heading = column(self.title, self.lead)
        heading.setSpacing(2)
        footer = row((self.status, 1), self.why_not, self.next)
        body = column(heading, self.problem, (self.stack, 1), footer)
        body.setContentsMargins(8, 14, 18, 10)
        side = column((self.steps, 1), self.badge, self.mirror)
        side.setSpacing(0)
        self.setLayout(row(side, (body, 1)))

    def _go(self, step: Step) -> None:
        self.stack.setFocus()  # a number that is being typed counts once its field loses the focus
        self.flow.go(step)

    def _proceed(self) -> None:
        self.stack.setFocus()  # likewise
        self.pages[self.flow.step].proceed()

    def refresh(self) -> None:
        flow = self.flow
        flow.poll()
        page = self.pages[flow.step]
        page.refresh()
        self._show_steps()
        say(self.title, page.title)
        say(self.lead, page.lead())
        say(self.problem, flow.problem or flow.news)
        if self.stack.currentWidget() is not page:
            if not self.steps.hasFocus():
                self.stack.setFocus()
            self.stack.setCurrentWidget(page)
        self._show_way_on(*page.way_on())
        self.badge.setVisible(flow.plan.practice)
        self._show_status()
        self._show_stage()

    def _show_way_on(self, text: str, why_not: str | None) -> None:
        """The focus waits on the page while the main button cannot be pressed, and then goes to it."""
        usable = bool(text) and why_not is None
        if self.next.hasFocus() and not usable:
            self.stack.setFocus()
        self.next.setText(text)
        self.next.setVisible(bool(text))
        self.next.setEnabled(usable)
        say(self.why_not, why_not)
        if usable and self.stack.hasFocus():
            self.next.setFocus()

    def _show_steps(self) -> None:
        self.steps.blockSignals(True)
        for step in Step:
            item, enabled = self.steps.item(step), Qt.ItemFlag.ItemIsEnabled
            is_open = step is self.flow.step or obstacle(self.flow, step) is None
            item.setFlags(item.flags() | enabled if is_open else item.flags() & ~enabled)
        self.steps.setCurrentRow(self.flow.step)
        self.steps.blockSignals(False)

    def _show_status(self) -> None:
        flow, link = self.flow, self.flow.link
        self.status.setHidden(flow.step is Step.LIVE and flow.busy)  # the live display has its own
        if link is None or not flow.plan.has_amplifier:
            self.status.display_words("")
        elif link.phase is Phase.CLOSED:
            self.status.display_words("Not connected", alarming=True)
        else:
            self.status.display(link.watch.status, decoding=False)

    def _show_stage(self) -> None:
        presenting = self.flow.presentation is not None
        if presenting != self.stimuli.isActive():
            self.stimuli.start() if presenting else self.stimuli.stop()
            self._draw()
        self.mirror.setVisible(presenting and self.flow.step is not Step.RECORD)
        screens = dict(enumerate(QGuiApplication.screens(), 1))
        screen = screens.get(self.protocol.screen_number())
        self.participant.place(screen, covers_controls=screen is self.screen())

    def _present(self) -> None:
        """The participant's frame is drawn and stamped before any time goes on the operator's copies."""
        self.flow.present(self.participant.draw if self.participant.isVisible() else self._draw)
        self._draw()

    def _draw(self) -> None:
        for stage in (self.participant, self.record.stage, self.mirror):
            stage.draw()

    def closeEvent(self, event: QCloseEvent) -> None:
        if self.flow.busy and not self._may_close():
            event.ignore()
            return
        self.frames.stop()
        self.stimuli.stop()
        self.participant.hide()
        self.flow.close()

    def _may_close(self) -> bool:
        box = QMessageBox(self)
        box.setWindowTitle("Close bci-zs?")
        box.setText("A recording is running. Stop it and close?")
        more = " The next start offers to go on from it." if self.flow.recording else ""
        box.setInformativeText(f"Everything recorded so far is kept.{more}")
        close = box.addButton("&Stop and close", QMessageBox.ButtonRole.DestructiveRole)
        box.setDefaultButton(box.addButton("&Keep recording", QMessageBox.ButtonRole.RejectRole))
        box.exec()
        return box.clickedButton() is close


def show(flow: Flow) -> None:
    """Run the application until its window is closed."""

    def report(kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
        traceback.print_exception(error)
        flow.problem = f"Something went wrong ({kind.__name__}: {error}). Recording is not affected."

    app = application()
    window = CalibrationWindow(flow)
    sys.excepthook = report
    signal.signal(signal.SIGINT, lambda *_: QTimer.singleShot(0, window.close))
    window.showMaximized()
    app.exec()
