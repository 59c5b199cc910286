"""The line at the foot of a window that says how the stream is doing."""

from PySide6.QtWidgets import QWidget

from bci_zs.display.parts import label, line, row, say
from bci_zs.display.state import connection_line, status_line
from bci_zs.online.events import Status


class StatusLine(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.calm = label(style="heading")
        self.alarm = label(style="warning")
        self.facts = line("muted")
        self.setLayout(row(self.calm, self.alarm, (self.facts, 1)))
        self.display(None)

    def display(self, status: Status | None, decoding: bool = True, running: str = "Connected") -> None:
        self.display_words(*connection_line(status, running), status_line(status, decoding) if status else "")

    def display_words(self, words: str, alarming: bool = False, facts: str = "") -> None:
        say(self.calm, None if alarming else words)
        say(self.alarm, f"▲ {words}" if alarming else None)
        self.facts.setText(facts)
