"""A coloured map with one column for each channel."""

from collections.abc import Sequence

import numpy as np
import pyqtgraph as pg
from PySide6.QtWidgets import QWidget

from bci_zs.display import theme
from bci_zs.display.parts import column, name_ticks, plot

COLOURS = (theme.BLUE, theme.PAGE, theme.RUST)


class ChannelMap(QWidget):
    """Values run from blue at -limit, through near white at zero, to rust at +limit."""

    def __init__(self, rows_title: str) -> None:
        super().__init__()
        self.plot = plot(left=rows_title)
        self.image = pg.ImageItem()
        self.image.setColorMap(pg.ColorMap(None, COLOURS))
        self.plot.addItem(self.image)
        self.setLayout(column(self.plot))
        self.set_names((), ())

    def set_names(self, channels: Sequence[str], rows: Sequence[str]) -> None:
        name_ticks(self.plot.getAxis("bottom"), channels, 8, offset=0.5)
        name_ticks(self.plot.getAxis("left"), rows, 4, offset=0.5)
        self.plot.setRange(xRange=(0, len(channels) or 1), yRange=(0, len(rows) or 1), padding=0.01)

    def display(self, values: np.ndarray | None, limit: float) -> None:
        """`values` is (rows, channels)."""
        if values is None or not values.size:
            self.image.clear()
        else:
            self.image.setImage(np.nan_to_num(values), levels=(-limit, limit))


def band_names(bands_hz: Sequence[tuple[float, float]]) -> list[str]:
    """Each band by its centre."""
    return [f"{(low + high) / 2:.0f}" for low, high in bands_hz]
