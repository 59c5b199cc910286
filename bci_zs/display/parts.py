"""The small parts that every screen is built from. Whatever text they are given stays text."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QComboBox,
    QFormLayout,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QPushButton,
    QSizePolicy,
    QTreeWidget,
    QVBoxLayout,
    QWidget,
)

# A widget or a layout; the same with its share of the spare room; or None for empty room.
Part = QWidget | QLayout | tuple[QWidget | QLayout, int] | None
# Long names often differ only at their ends.
ELIDE = Qt.TextElideMode.ElideMiddle
LEFT = Qt.AlignmentFlag.AlignVCenter | Qt.AlignmentFlag.AlignLeft | Qt.TextFlag.TextSingleLine


class _Line(QLabel):
    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.drawText(
                self.rect(), LEFT, self.fontMetrics().elidedText(self.text(), ELIDE, self.width())
            )


def label(text: str = "", style: str = "", *, wrap: bool = False) -> QLabel:
    """`style` is one of the theme's: title, figure, heading, muted, warning, notice or badge."""
    widget = QLabel(text, wordWrap=wrap, textFormat=Qt.TextFormat.PlainText)
    widget.setObjectName(style)
    return widget


def line(style: str = "") -> QLabel:
    """A label for text of any length, which is shortened rather than widen the window."""
    widget = _Line(textFormat=Qt.TextFormat.PlainText)
    widget.setObjectName(style)
    widget.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
    return widget


def say(widget: QLabel, text: str | None) -> None:
    """Show the text, or hide the label if there is none."""
    widget.setText(text or "")
    widget.setVisible(bool(text))


def button(text: str, action: Callable[[], object], style: str = "") -> QPushButton:
    widget = QPushButton(text)
    widget.setObjectName(style)
    widget.setAutoDefault(True)  # so that Enter presses the button that has the focus
    widget.clicked.connect(lambda: action())
    return widget


def form(*fields: tuple[str, QWidget]) -> QFormLayout:
    """Fields beside their names. An & in a name gives its field a shortcut."""
    layout = QFormLayout()
    layout.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
    for name, field in fields:
        layout.addRow(name, field)
    return layout


def choice(action: Callable[[Any], object]) -> QComboBox:
    """A drop-down list. `action` gets the value that the user picks."""
    widget = QComboBox(minimumContentsLength=12)
    widget.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    widget.activated.connect(lambda: action(widget.currentData()))
    return widget


def offer(widget: QComboBox, options: Mapping[Any, str], chosen: object) -> None:
    """Fill a drop-down list with the text of each value. A list that is open is left as it is."""
    if not widget.view().isVisible():
        if [widget.itemText(index) for index in range(widget.count())] != list(options.values()):
            widget.clear()
            for value, text in options.items():
                widget.addItem(text, value)
        widget.setCurrentIndex(list(options).index(chosen) if chosen in options else 0)


def row(*parts: Part) -> QBoxLayout:
    return _filled(QHBoxLayout(), parts)


def column(*parts: Part) -> QBoxLayout:
    return _filled(QVBoxLayout(), parts)


def card(heading: str | Part, *parts: Part) -> QFrame:
    """A white panel. Its first part may be the text of its heading."""
    frame = QFrame()
    frame.setObjectName("card")
    layout = column(label(heading, "heading") if isinstance(heading, str) else heading, *parts)
    layout.setContentsMargins(14, 12, 14, 12)
    layout.setSpacing(8)
    frame.setLayout(layout)
    return frame


def table(*headers: str) -> QTreeWidget:
    widget = QTreeWidget()
    widget.setRootIsDecorated(False)
    widget.setUniformRowHeights(True)
    widget.setAllColumnsShowFocus(True)
    widget.setTextElideMode(ELIDE)
    widget.setHeaderLabels(headers)
    return widget


def plot(bottom: str = "", left: str = "") -> pg.PlotWidget:
    """A plot that cannot be dragged out of view. Axis titles are markup: never give them a user's text."""
    widget = pg.PlotWidget(enableMenu=False)
    widget.setMouseEnabled(False, False)
    widget.hideButtons()
    widget.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    widget.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
    widget.setMinimumSize(120, 80)
    font = widget.font()
    font.setPixelSize(12)
    for side, title in (("bottom", bottom), ("left", left)):
        axis = widget.getAxis(side)
        axis.setStyle(tickFont=font, maxTickLevel=1)
        axis.enableAutoSIPrefix(False)
        if title:
            axis.setLabel(title, **{"font-size": "12px"})
    return widget


def name_ticks(axis: pg.AxisItem, names: Sequence[str], most: int, offset: float = 0.0) -> None:
    """Label positions offset, offset + 1... with at most `most` of the names, evenly spread."""
    step = max(1, -(-len(names) // most))
    axis.setTicks([[(index + offset, names[index][:12]) for index in range(0, len(names), step)]])


def _filled(layout: QBoxLayout, parts: Sequence[Part]) -> QBoxLayout:
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(10)
    for part in parts:
        item, share = part if isinstance(part, tuple) else (part, 0)
        if item is None:
            layout.addStretch(1)
        elif isinstance(item, QLayout):
            layout.addLayout(item, share)
        else:
            layout.addWidget(item, share)
    return layout
