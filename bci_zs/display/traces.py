"""Scrolling traces, one row for each channel."""

from collections.abc import Collection, Sequence

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QWheelEvent
from PySide6.QtWidgets import QScrollBar, QWidget

from bci_zs.display import theme
from bci_zs.display.parts import row
from bci_zs.display.preview import Scroll

NAMES_WIDTH = 64
AXIS_HEIGHT = 18
TEXT_HEIGHT = 13


class Traces(QWidget):
    """Shows `rows` channels at a time. Those that are left out are orange, and have a cross by their name."""

    clicked = Signal(int)

    def __init__(self, rows: int) -> None:
        super().__init__()
        self.rows = rows
        self.names: Sequence[str] = ()
        self.left_out: Collection[int] = ()
        self.signal = Scroll()
        self.bar = QScrollBar(Qt.Orientation.Vertical)
        self.bar.valueChanged.connect(lambda: self.update())
        self.setLayout(row(None, self.bar))
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setMinimumSize(200, 100)

    def display(self, signal: Scroll, names: Sequence[str], left_out: Collection[int]) -> None:
        self.signal, self.names, self.left_out = signal, names, left_out
        self.bar.setRange(0, max(0, len(names) - self.rows))
        self.bar.setPageStep(self.rows)
        self.bar.setVisible(len(names) > self.rows)
        self.update()

    def reveal(self, channel: int) -> None:
        if channel not in self._shown():
            self.bar.setValue(channel - self.rows // 2)

    def _shown(self) -> range:
        return range(len(self.names))[self.bar.value() :][: self.rows]

    def _row_height(self) -> float:
        return (self.height() - AXIS_HEIGHT) / max(1, len(self._shown()))

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.bar.event(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if 0 <= (index := int(event.position().y() // self._row_height())) < len(self._shown()):
            self.clicked.emit(self._shown()[index])

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(theme.CARD))
            painter.setPen(QColor(theme.MUTED))
            if not len(self.signal.extremes):
                painter.drawText(self.rect(), Qt.AlignmentFlag.AlignCenter, "Waiting for samples")
                return
            font = painter.font()
            font.setPixelSize(11)
            painter.setFont(font)
            right = self.width() - 4 - self.bar.isVisible() * self.bar.width()
            pixels_per_s = (right - NAMES_WIDTH) / self.signal.seconds
            for second in range(1, int(self.signal.seconds) + 1):
                painter.drawText(int(right - second * pixels_per_s), self.height() - 3, f"−{second} s")
            times, heights = self.signal.traces()
            self._paint_rows(painter, right + times * pixels_per_s, heights)

    def _paint_rows(self, painter: QPainter, x: np.ndarray, heights: np.ndarray) -> None:
        polyline = pg.functions.create_qpolygonf(len(x))
        points = pg.functions.ndarray_from_qpolygonf(polyline)
        points[:, 0] = x
        height = self._row_height()
        named_every = int(TEXT_HEIGHT // height) + 1
        for index, channel in enumerate(self._shown()):
            centre = (index + 0.5) * height
            left_out = channel in self.left_out
            points[:, 1] = centre - height * heights[channel]
            painter.setPen(pg.mkPen(theme.ORANGE if left_out else (theme.INK, theme.BLUE)[channel % 2]))
            painter.drawPolyline(polyline)
            if index % named_every == 0:
                painter.setPen(QColor(theme.RUST if left_out else theme.MUTED))
                area = QRectF(0, max(0, centre - TEXT_HEIGHT / 2), NAMES_WIDTH - 4, TEXT_HEIGHT)
                painter.drawText(area, Qt.AlignmentFlag.AlignVCenter, "× " * left_out + self.names[channel])
