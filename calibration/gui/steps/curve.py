"""The learning curve, with the verdict on another block."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtWidgets import QWidget

from bci_zs.display import theme
from bci_zs.display.history import accuracy_plot, count_range
from bci_zs.display.parts import column, label
from calibration.gui.learning import Learning, advice


class LearningCurve(QWidget):
    def __init__(self, verdict_style: str) -> None:
        super().__init__()
        self.shown: tuple[object, ...] = ()
        self.verdict, self.reason = label(style=verdict_style), label(style="muted", wrap=True)
        self.plot = accuracy_plot("Blocks recorded. Unseen classes, with 95% intervals")
        self.intervals = pg.ErrorBarItem(pen=pg.mkPen(theme.BLUE, width=1), beam=0.06)
        self.plot.addItem(self.intervals)
        self.line = self.plot.plot(
            pen=pg.mkPen(theme.BLUE, width=2),
            symbol="o",
            symbolPen=None,
            symbolBrush=theme.BLUE,
            antialias=True,
        )
        layout = column(self.verdict, self.reason, (self.plot, 1))
        layout.setSpacing(4)
        self.setLayout(layout)

    def display(self, learning: Learning, planned_blocks: int) -> None:
        if (shown := (learning.curve, learning.busy, planned_blocks)) == self.shown:
            return
        self.shown = shown
        verdict, reason = advice(learning.curve)
        self.verdict.setText(verdict)
        self.reason.setText(reason + " Working out the latest block…" * learning.busy)
        points = [(p.blocks, p.unseen.value, p.unseen.low, p.unseen.high) for p in learning.curve if p.unseen]
        blocks, values, lows, highs = np.reshape(points, (-1, 4)).T
        self.line.setData(blocks, values)
        self.intervals.setData(x=blocks, y=values, top=highs - values, bottom=values - lows)
        self.intervals.setVisible(bool(points))
        count_range(self.plot, 1, int(max([planned_blocks, *blocks])))
