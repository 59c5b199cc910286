"""The spectrum of one channel, beside the usual one."""

from collections.abc import Collection

import numpy as np
import pyqtgraph as pg
from PySide6.QtWidgets import QWidget

from bci_zs.display import theme
from bci_zs.display.parts import column, plot
from bci_zs.display.preview import Spectrum


class SpectrumPlot(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.plot = plot("Hz", "dB")
        self.usual = self.plot.plot(pen=pg.mkPen(theme.FAINT, width=3), antialias=True, connect="finite")
        self.chosen = self.plot.plot(pen=pg.mkPen(theme.BLUE, width=1), antialias=True, connect="finite")
        self.setLayout(column(self.plot))

    def display(self, spectrum: Spectrum, channel: int, left_out: Collection[int]) -> None:
        """Grey is the median of the channels in use, and blue is `channel`."""
        used = np.isfinite(spectrum.decibels).all(axis=0)
        used[list(left_out)] = False
        if used.any():
            self.usual.setData(spectrum.frequencies_hz, np.median(spectrum.decibels[:, used], axis=1))
        finite = np.isfinite(spectrum.decibels[:, channel])
        self.chosen.setData(spectrum.frequencies_hz[finite], spectrum.decibels[finite, channel])
