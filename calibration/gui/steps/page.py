"""What every step's page gives the window."""

from PySide6.QtWidgets import QWidget

from calibration.gui.flow import Flow
from calibration.gui.order import Step, obstacle


class Page(QWidget):
    name = ""  # in the list of steps
    title = ""

    def __init__(self, flow: Flow) -> None:
        super().__init__()
        self.flow = flow

    def lead(self) -> str:
        """What to do here, in a line."""
        return ""

    def refresh(self) -> None:
        """Called for each frame while the page shows."""

    def way_on(self) -> tuple[str, str | None]:
        """The main button's text, and why it cannot be pressed now."""
        return "&Next", obstacle(self.flow, self.next_step())

    def next_step(self) -> Step:
        return Step(self.flow.step + 1)

    def proceed(self) -> None:
        self.flow.go(self.next_step())
