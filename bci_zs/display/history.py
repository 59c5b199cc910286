"""The trials so far: a list of their outcomes, and a plot of their accuracy."""

from collections.abc import Collection
from itertools import takewhile

import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHeaderView, QTreeWidgetItem, QWidget

from bci_zs.display import theme
from bci_zs.display.parts import card, line, plot, row, table
from bci_zs.display.state import LiveState, Outcome


def accuracy_plot(bottom: str) -> pg.PlotWidget:
    """Axes for rank accuracy against a count, with chance as a dashed line."""
    widget = plot(bottom, "Accuracy (%)")
    widget.setYRange(0, 100, padding=0.06)
    widget.getAxis("left").setTicks([[(value, str(value)) for value in range(0, 101, 25)]])
    widget.addLine(
        y=50,
        pen=pg.mkPen(theme.FAINT, style=Qt.PenStyle.DashLine),
        label="chance",
        labelOpts={"position": 0.99, "color": theme.MUTED, "anchors": [(1, 0), (1, 0)]},
    )
    return widget


def count_range(widget: pg.PlotWidget, first: int, last: int) -> None:
    """Show the whole numbers from first to last along the bottom."""
    step = (last - first) // 12 + 1
    widget.setXRange(first - 0.5, last + 0.5, padding=0)
    widget.getAxis("bottom").setTicks([[(count, str(count)) for count in range(first, last + 1, step)]])


class History(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.newest: Outcome | None = None
        self.list = table("Trial", "True class", "Best guess", "Rank")
        self.list.setAccessibleName("History")
        header = self.list.header()
        header.setStretchLastSection(False)
        for index, stretches in enumerate((False, False, True, False)):
            mode = QHeaderView.ResizeMode.Stretch if stretches else QHeaderView.ResizeMode.Interactive
            header.setSectionResizeMode(index, mode)
        header.resizeSection(0, 50)
        header.resizeSection(1, 130)
        self.accuracy = line("heading")
        self.plot = accuracy_plot("Trial (dots), and the mean so far (line)")
        self.dots = self.plot.plot(
            pen=None, symbol="o", symbolSize=6, symbolPen=None, symbolBrush=theme.FAINT
        )
        self.running = self.plot.plot(pen=pg.mkPen(theme.BLUE, width=2), antialias=True)
        count_range(self.plot, 1, 10)
        self.setLayout(row((card("History", self.list), 1), (card(self.accuracy, (self.plot, 1)), 1)))

    def display(self, state: LiveState) -> None:
        self.accuracy.setText(state.accuracy_line())
        if (newest := next(iter(state.outcomes), None)) is self.newest:
            return
        self._show_outcomes(state.outcomes)
        self.newest = newest
        trials = [point.trial for point in state.points]
        self.dots.setData(trials, [point.accuracy for point in state.points])
        self.running.setData(trials, [point.running for point in state.points])
        first = min(trials, default=1)
        count_range(self.plot, first, max([first + 9, *trials]))

    def _show_outcomes(self, outcomes: Collection[Outcome]) -> None:
        """Rows are added at the top, and someone who has scrolled down keeps their place."""
        new, bar = (
            list(takewhile(lambda each: each is not self.newest, outcomes)),
            self.list.verticalScrollBar(),
        )
        place = bar.value()
        self.list.insertTopLevelItems(0, [QTreeWidgetItem(list(outcome)) for outcome in new])
        while self.list.topLevelItemCount() > len(outcomes):
            self.list.takeTopLevelItem(len(outcomes))
        self.list.doItemsLayout()
        bar.setValue(place and place + len(new))
