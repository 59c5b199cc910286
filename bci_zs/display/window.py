"""The window of run, replay and demo, in a process of its own so that drawing never delays decoding."""

import multiprocessing
import signal
from multiprocessing.queues import Queue
from queue import Empty

from PySide6.QtCore import QTimer
from PySide6.QtGui import QCloseEvent, QGuiApplication
from PySide6.QtWidgets import QWidget

from bci_zs.display.live import LiveView
from bci_zs.display.parts import column
from bci_zs.display.state import LiveState
from bci_zs.display.theme import application
from bci_zs.online.messages import Stop

FRAME_MS = 30
MESSAGES_PER_FRAME = 1000


class LiveWindow(QWidget):
    def __init__(self, inbox: Queue, outbox: Queue) -> None:
        super().__init__()
        self.inbox = inbox
        self.outbox = outbox
        self.state = LiveState()
        self.view = LiveView(outbox.put)
        layout = column(self.view)
        layout.setContentsMargins(18, 14, 18, 10)
        self.setLayout(layout)
        self.resize(self.screen().availableSize() * 0.9)
        self.timer = QTimer(self, interval=FRAME_MS)
        self.timer.timeout.connect(self.poll)
        self.timer.start()

    def poll(self) -> None:
        """Take in what has arrived, and draw once."""
        for count in range(MESSAGES_PER_FRAME):  # noqa: B007
            try:
                self.state.receive(self.inbox.get_nowait())
            except Empty:
                break
        if count:
            self.setWindowTitle(f"{self.state.setup.title} – bci-zs")
            self.view.display(self.state)
        session = multiprocessing.parent_process()
        nobody_can_close_it = self.state.ended and QGuiApplication.platformName() == "offscreen"
        if session and (nobody_can_close_it or not session.is_alive()):
            self.close()

    def closeEvent(self, event: QCloseEvent) -> None:
        self.timer.stop()
        self.outbox.put(Stop())


def show(inbox: Queue, outbox: Queue) -> None:
    """Show what `inbox` brings until the window is closed. The user's intents go to `outbox`."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the session's to answer
    app = application()
    window = LiveWindow(inbox, outbox)
    window.show()
    app.exec()
