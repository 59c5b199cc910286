"""What each column of a feature vector stands for."""

from dataclasses import dataclass, field

import numpy as np


@dataclass(frozen=True, eq=False)
class Layout:
    """Band magnitudes (windows, bands, channels), then the waveform (times, channels), both flattened.

    Either part may be empty. Features from fMRI have only `voxels`, and a plain trial table has nothing.
    """

    channels: tuple[str, ...] = ()
    windows_s: tuple[float, ...] = ()  # the centre of each STFT window, after onset
    bands_hz: tuple[tuple[float, float], ...] = ()
    times_s: tuple[float, ...] = ()  # the waveform's evenly spaced times, after onset
    voxels: np.ndarray | None = field(default=None, repr=False)  # (features, 3) grid indices

    @property
    def band_shape(self) -> tuple[int, int, int]:
        return len(self.windows_s), len(self.bands_hz), len(self.channels)

    @property
    def waveform_shape(self) -> tuple[int, int]:
        return len(self.times_s), len(self.channels)

    @property
    def band_columns(self) -> slice:
        return slice(0, len(self.windows_s) * len(self.bands_hz) * len(self.channels))

    @property
    def waveform_columns(self) -> slice:
        start = self.band_columns.stop
        return slice(start, start + len(self.times_s) * len(self.channels))
