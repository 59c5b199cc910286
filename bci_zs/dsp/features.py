"""An epoch's features: the paper's band magnitudes, then the slow waveform."""

from collections.abc import Sequence

import numpy as np

from bci_zs.dsp.reference import subtract_average
from bci_zs.dsp.stft import band_stft
from bci_zs.jit import bind, kernel
from bci_zs.layout import Layout
from bci_zs.settings import EpochSettings, Settings

WINDOW_S = 0.5
BAND_EDGES_HZ = np.linspace(1.4, 128, 14)  # twelve bands of two steps each, so they overlap by half
WAVEFORM_RATE_HZ = 64.0


def epoch_rows(epoch: EpochSettings, rate_hz: float) -> int:
    return max(2, round((epoch.stop_s - epoch.start_s) * rate_hz))


class Features:
    """`load` an epoch, then `compute_bands` and `compute_waveform` fill `vector`, as `layout` describes."""

    def __init__(
        self, settings: Settings, rate_hz: float, channels: Sequence[str], groups: np.ndarray
    ) -> None:
        """`rate_hz` is the feature rate. `groups` numbers each channel's electrode group, in rising order."""
        epoch = settings.epoch
        rows = epoch_rows(epoch, rate_hz)
        window = min(round(WINDOW_S * rate_hz), rows)
        starts = np.arange(0, rows - window + 1, window // 2)
        bands = np.stack([BAND_EDGES_HZ[:-2], BAND_EDGES_HZ[2:]], axis=1)
        bands = bands[bands.mean(axis=1) < rate_hz / 2].clip(max=rate_hz / 2)
        step = min(max(1, round(rate_hz / WAVEFORM_RATE_HZ)), rows // 2)
        centres = np.arange(1, rows // step) * step - 0.5
        self.layout = Layout(
            channels=tuple(channels),
            windows_s=tuple((epoch.start_s + (starts + window / 2) / rate_hz).tolist()),
            bands_hz=tuple((low, high) for low, high in bands.tolist()),
            times_s=tuple((epoch.start_s + centres / rate_hz).tolist()),
        )
        self.vector = np.zeros(self.layout.waveform_columns.stop, np.float32)
        self.bands = self.vector[self.layout.band_columns].reshape(self.layout.band_shape)
        self.waveform = self.vector[self.layout.waveform_columns].reshape(self.layout.waveform_shape)
        average = settings.signal.reference == "average"
        bounds = np.flatnonzero(np.diff(groups, prepend=-1, append=-1))
        loaded = np.zeros((rows, len(channels) + len(channels) % 2), np.float32)
        self._reference = bind(subtract_average, bounds, average, loaded, then=(loaded, np.ones(0, bool)))
        self.compute_bands = band_stft(loaded, window, starts, bands / rate_hz, self.bands)
        self.compute_waveform = bind(_decimate, loaded, step, self.waveform)

    def load(self, epoch: np.ndarray, usable: np.ndarray) -> None:
        """Take in an epoch (rows, channels), referenced to the average of each group's usable channels."""
        self._reference(np.ascontiguousarray(epoch, np.float32), usable)

    def blank(self, channels: np.ndarray) -> None:
        """Mark these channels' features as missing."""
        self.bands[..., channels] = self.waveform[:, channels] = np.nan


@kernel
def _decimate(epoch: np.ndarray, step: int, out: np.ndarray) -> None:
    """Hann-weighted means of `2 * step` rows, every `step` rows."""
    out[:] = 0
    for offset in range(2 * step):
        weight = np.float32(np.sin(np.pi * (offset + 0.5) / (2 * step)) ** 2 / step)
        for time in range(len(out)):
            row, mean = epoch[time * step + offset], out[time]
            for channel in range(len(mean)):
                mean[channel] += weight * row[channel]
