"""A list of named horizontal bars."""

from collections.abc import Sequence

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from bci_zs.display import theme
from bci_zs.display.parts import ELIDE, LEFT
from bci_zs.display.state import Bar

GAP = 8
LOWEST_ROW, HIGHEST_ROW = 19, 56
VALUE_WIDTH, TAG_WIDTH, MARK_WIDTH = 48, 52, 52
LONG_NAME_SHARE = 0.45  # of the width, which names take if they do not fit their usual share


class Bars(QWidget):
    """Shows as many of its bars as fit. The longest fills the width, and each has its value in words."""

    def __init__(self, when_empty: str, name_share: float = 0.3) -> None:
        super().__init__()
        self.when_empty = when_empty
        self.name_share = name_share
        self.bars: Sequence[Bar] = ()
        self.setMinimumSize(160, 3 * LOWEST_ROW)

    def display(self, bars: Sequence[Bar]) -> None:
        if bars != self.bars:
            self.bars = bars
            self.setAccessibleDescription(", ".join(f"{bar.name} {bar.text}" for bar in bars[:10]))
            self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if not (bars := self.bars[: self.height() // LOWEST_ROW]):
                painter.setPen(QColor(theme.MUTED))
                painter.drawText(
                    self.rect(), Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap, self.when_empty
                )
                return
            height = min(HIGHEST_ROW, self.height() / len(bars))
            longest = max(abs(bar.value) for bar in bars) or 1.0
            tagged = any(bar.tag or bar.marked for bar in bars)
            name_width = self._name_width(bars)
            for index, bar in enumerate(bars):
                area = QRectF(0, index * height, self.width(), height)
                self._paint_bar(painter, area, bar, abs(bar.value) / longest, name_width, tagged)

    def _name_width(self, bars: Sequence[Bar]) -> float:
        usual = self.name_share * self.width()
        fits = all(self.fontMetrics().horizontalAdvance(bar.name) <= usual for bar in bars)
        return usual if fits else max(usual, LONG_NAME_SHARE * self.width())

    def _paint_bar(
        self, painter: QPainter, area: QRectF, bar: Bar, share: float, name_width: float, tagged: bool
    ) -> None:
        def write(text: str, left: float, width: float, colour: str) -> None:
            painter.setPen(QColor(colour))
            text = painter.fontMetrics().elidedText(text, ELIDE, int(width))
            painter.drawText(QRectF(left, area.top(), width, area.height()), LEFT, text)

        def fill(shape: QRectF, colour: str) -> None:
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(colour))
            painter.drawRoundedRect(shape, 3, 3)

        start = name_width + 2 * GAP + TAG_WIDTH * tagged
        length = max(2.0, share * (area.width() - start - VALUE_WIDTH - GAP - MARK_WIDTH * tagged))
        thickness = 0.56 * area.height()
        font = self.font()
        font.setBold(bar.marked)
        painter.setFont(font)
        if bar.marked:
            fill(area, theme.PALE_BLUE)
            write("✓ true", area.width() - MARK_WIDTH, MARK_WIDTH, theme.INK)
        shape = QRectF(start, area.center().y() - thickness / 2, length, thickness)
        fill(shape, theme.ORANGE if bar.accent else theme.BLUE)
        write(bar.name, GAP, name_width, theme.INK)
        write(bar.text, start + length + GAP, VALUE_WIDTH, theme.INK)
        font.setPixelSize(12)
        font.setBold(False)
        painter.setFont(font)
        write(bar.tag, name_width + 2 * GAP, TAG_WIDTH, theme.MUTED)
