"""The look of every window. Blue and orange are Okabe and Ito's, which colour-blind people tell apart."""

import pyqtgraph as pg
from PySide6.QtGui import QColor, QPalette
from PySide6.QtWidgets import QApplication

INK = "#1c2530"
MUTED = "#5b6773"
FAINT = "#aab3bd"
LINE = "#dde2e8"
PAGE = "#f3f5f8"
CARD = "#ffffff"
BLUE = "#0072b2"
PALE_BLUE = "#e1eff8"
ORANGE = "#e69f00"
PALE_ORANGE = "#fdf1d8"
RUST = "#a84400"

STYLE = f"""
QFrame#card {{ background: {CARD}; border: 1px solid {LINE}; border-radius: 8px; }}
QLabel#title {{ font-size: 22px; font-weight: 600; }}
QLabel#figure {{ font-size: 34px; font-weight: 600; }}
QLabel#heading {{ font-weight: 600; }}
QLabel#muted {{ color: {MUTED}; }}
QLabel#warning {{ color: {RUST}; font-weight: 600; }}
QLabel#notice {{ background: {PALE_ORANGE}; border: 1px solid {ORANGE}; border-radius: 6px; padding: 8px; }}
QLabel#badge {{ background: {PALE_ORANGE}; padding: 10px; font-weight: 600; }}
QPushButton {{ background: {CARD}; border: 1px solid {FAINT}; border-radius: 6px; padding: 7px 14px; }}
QPushButton:hover, QPushButton:checked {{ background: {PALE_BLUE}; }}
QPushButton#primary {{ background: {BLUE}; border-color: {BLUE}; color: white; font-weight: 600; }}
QPushButton:focus, QPushButton#primary:focus {{ border: 2px solid {INK}; padding: 6px 13px; outline: 0; }}
QPushButton:disabled, QPushButton#primary:disabled {{
    background: {PAGE}; border-color: {LINE}; color: {FAINT};
}}
QListView, QTreeView {{ border: 1px solid {LINE}; border-radius: 4px; }}
QListView:focus, QTreeView:focus {{ border-color: {BLUE}; }}
QHeaderView::section {{
    background: {CARD}; color: {MUTED}; border: 0; border-bottom: 1px solid {LINE}; padding: 4px;
}}
QProgressBar {{ background: {LINE}; border: 0; border-radius: 4px; max-height: 8px; }}
QProgressBar::chunk {{ background: {BLUE}; border-radius: 4px; }}
QListView#steps {{ background: {CARD}; border: 0; border-right: 1px solid {LINE}; border-radius: 0; }}
QListView#steps::item {{ padding: 13px 12px; border-left: 4px solid transparent; }}
QListView#steps::item:selected {{ background: {PALE_BLUE}; color: {INK}; border-left-color: {BLUE}; }}
"""


def application() -> QApplication:
    """This process's Qt application, in the theme."""
    app = QApplication.instance()
    if not isinstance(app, QApplication):
        app = QApplication(["bci-zs"])
    if app.styleSheet() != STYLE:
        app.setStyle("Fusion")
        app.setPalette(_palette())
        font = app.font()
        font.setFamilies(["Segoe UI", "Helvetica Neue", "Noto Sans", "Liberation Sans", font.family()])
        font.setPixelSize(14)
        app.setFont(font)
        app.setStyleSheet(STYLE)
        pg.setConfigOptions(background=CARD, foreground=MUTED, imageAxisOrder="row-major")
    return app


def _palette() -> QPalette:
    role = QPalette.ColorRole
    palette = QPalette(QColor(CARD), QColor(PAGE))
    colours = {role.Base: CARD, role.Highlight: PALE_BLUE, role.Accent: BLUE, role.PlaceholderText: MUTED}
    for part, colour in colours.items():
        palette.setColor(part, QColor(colour))
    for text in (role.WindowText, role.Text, role.ButtonText, role.HighlightedText):
        palette.setColor(text, QColor(INK))
        palette.setColor(QPalette.ColorGroup.Disabled, text, QColor(FAINT))
    return palette
