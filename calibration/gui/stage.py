"""What the participant sees: a cross, then a word or a picture, on grey."""

from pathlib import Path

from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import (
    QCloseEvent,
    QColor,
    QImageReader,
    QKeyEvent,
    QPainter,
    QPaintEvent,
    QPixmap,
    QScreen,
)
from PySide6.QtWidgets import QWidget

from calibration.gui.briefing import briefing
from calibration.gui.flow import Flow
from calibration.gui.link import Phase

GREY = QColor(96, 96, 96)
CENTRED = Qt.AlignmentFlag.AlignCenter
FOOT = Qt.AlignmentFlag.AlignHCenter | Qt.AlignmentFlag.AlignBottom | Qt.TextFlag.TextWordWrap
KEYS = "Space: pause or go on   ·   B: the last trial was bad   ·   Esc: back to the controls"
# Shares of the height
PICTURE, WORD, CROSS, PATCH = 0.6, 0.14, 0.025, 0.1


class Stage(QWidget):
    """The participant's screen, or a small copy of it for the operator."""

    def __init__(self, flow: Flow) -> None:
        super().__init__()
        self.flow = flow
        self.frame: tuple[str | None, str] = (None, "+")  # the stimulus, or a note in place of the cross
        self.footer = ""  # for the operator
        self._loaded: tuple[Path | None, QPixmap] = (None, QPixmap())
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)

    def draw(self) -> None:
        """Paint a new frame before returning. The next picture is loaded during the fixation."""
        presentation = self.flow.presentation
        frame: tuple[str | None, str] = (None, "+")
        if presentation and not presentation.finished:
            waiting = "Get ready" if self.flow.phase is Phase.STARTING else "Paused"
            frame = presentation.stimulus, waiting if presentation.paused else "+"
        if frame != self.frame:
            self.frame = frame
            self.repaint()
            if presentation and not presentation.stimulus and self.isVisible():
                self._picture(presentation.upcoming.name)

    def paintEvent(self, event: QPaintEvent) -> None:
        (stimulus, note), height, centre = self.frame, self.height(), self.rect().center()
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), GREY)
            if stimulus and not (picture := self._picture(stimulus)).isNull():
                area = QRect(0, 0, 0, 0)
                area.setSize(picture.size().scaled(self.size() * PICTURE, Qt.AspectRatioMode.KeepAspectRatio))
                area.moveCenter(centre)
                painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
                painter.drawPixmap(area, picture)
            elif stimulus or note != "+":
                self._write(painter, stimulus or note, WORD if stimulus else WORD / 2)
            else:
                arm, width = max(5, round(CROSS * height)), max(1, height // 400)
                for across, down in ((arm, width), (width, arm)):
                    painter.fillRect(centre.x() - across, centre.y() - down, 2 * across, 2 * down, "white")
            if self.flow.plan.protocol.patch:
                side = round(PATCH * height)
                painter.fillRect(0, height - side, side, side, "white" if stimulus else "black")
            if self.footer and note != "+" and not stimulus:
                painter.setFont(self.font())
                margin = round(1.5 * PATCH * height)
                painter.drawText(self.rect().adjusted(margin, 0, -margin, -30), FOOT, self.footer)

    def _write(self, painter: QPainter, text: str, share: float) -> None:
        font = self.font()
        font.setPixelSize(max(11, round(share * self.height())))
        painter.setFont(font)
        excess = painter.fontMetrics().horizontalAdvance(text) / (0.9 * self.width())
        font.setPixelSize(max(1, int(font.pixelSize() / max(1, excess))))
        painter.setFont(font)
        painter.setPen("white")
        painter.drawText(self.rect(), CENTRED, text)

    def _picture(self, name: str) -> QPixmap:
        if (path := self.flow.pictures.get(name)) != self._loaded[0]:
            reader = QImageReader(str(path))
            reader.setAutoTransform(True)
            self._loaded = path, QPixmap.fromImageReader(reader)
        return self._loaded[1]


class ParticipantWindow(Stage):
    """It takes the operator's keys too, since on a single screen it covers the controls."""

    def __init__(self, flow: Flow) -> None:
        super().__init__(flow)
        self.dismissed = False
        self.setWindowTitle("Participant – bci-zs")
        self.setCursor(Qt.CursorShape.BlankCursor)
        self.setAttribute(Qt.WidgetAttribute.WA_QuitOnClose, False)

    def place(self, screen: QScreen | None, covers_controls: bool) -> None:
        """Fill the screen while there is something to present."""
        presentation = self.flow.presentation
        self.dismissed &= presentation is not None and presentation.paused
        if presentation is None or screen is None or self.dismissed:
            self.hide()
        elif not self.isVisible():
            self.setAttribute(Qt.WidgetAttribute.WA_ShowWithoutActivating, not covers_controls)
            self.setScreen(screen)
            self.setGeometry(screen.geometry())
            self.setWindowState(Qt.WindowState.WindowFullScreen)
            self.show()  # `showFullScreen` would take the operator's keyboard to the other screen
            if covers_controls:
                self.activateWindow()
        lines = [*briefing(self.flow), KEYS] if covers_controls and self.flow.paused else []
        if (footer := "\n\n".join(lines)) != self.footer:
            self.footer = footer
            self.update()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.isAutoRepeat():
            return
        if event.key() == Qt.Key.Key_Space and (presentation := self.flow.presentation):
            self.flow.pause(not presentation.paused)
        elif event.key() == Qt.Key.Key_B:
            self.flow.mark_bad()
        elif event.key() == Qt.Key.Key_Escape:
            self.close()

    def closeEvent(self, event: QCloseEvent) -> None:
        """A stimulus that is cut short makes a bad trial."""
        if self.frame[0]:
            self.flow.mark_bad()
        self.flow.pause(True)
        self.dismissed = True
