"""A signal made small enough to send to a window. It is for the eye only, and no feature comes from it."""

from dataclasses import dataclass

import numpy as np

COLUMNS_PER_S = 100
TOP_HZ = 250.0


@dataclass(frozen=True)
class Sweep:
    """The next stretch of every trace."""

    extremes: np.ndarray  # (columns, 2, channels): the lowest and the highest sample in each column
    columns_per_s: float


@dataclass(frozen=True)
class Spectrum:
    frequencies_hz: np.ndarray  # (frequencies,)
    decibels: np.ndarray  # (frequencies, channels)


class Envelope:
    """Keeps the extremes of each hundredth of a second, so that a spike of one sample still shows."""

    def __init__(self, rate_hz: float, channels: int) -> None:
        self.step = max(1, round(rate_hz / COLUMNS_PER_S))
        self.columns_per_s = rate_hz / self.step
        self.rest = np.empty((0, channels), np.float32)

    def push(self, samples: np.ndarray) -> Sweep:
        samples = np.concatenate([self.rest, samples], dtype=np.float32)
        whole = len(samples) - len(samples) % self.step
        columns = samples[:whole].reshape(-1, self.step, samples.shape[1])
        self.rest = samples[whole:]
        return Sweep(np.stack([columns.min(axis=1), columns.max(axis=1)], axis=1), self.columns_per_s)


def spectrum(samples: np.ndarray, rate_hz: float) -> Spectrum:
    """Power density, averaged over half-second Hann windows. `samples` must fill at least one."""
    length = round(rate_hz / 2)
    count = len(samples) // length
    windows = np.nan_to_num(samples[-count * length :], posinf=0, neginf=0).reshape(count, length, -1)
    taper = np.hanning(length + 1)[:-1, None]
    frequencies = np.fft.rfftfreq(length, 1 / rate_hz)
    kept = (frequencies > 0) & (frequencies < min(TOP_HZ, rate_hz / 2))
    power = sum(
        abs(np.fft.rfft((window - window.mean(axis=0)) * taper, axis=0)[kept]) ** 2 for window in windows
    )
    density = 2 * power / (count * rate_hz * np.sum(taper**2))
    return Spectrum(frequencies[kept], 10 * np.log10(np.where(density > 0, density, np.nan)))


class Scroll:
    """The last few seconds of sweeps, ready to draw."""

    def __init__(self, seconds: float = 5.0) -> None:
        self.seconds = seconds
        self.extremes = np.empty((0, 2, 0), np.float32)
        self.columns_per_s = float(COLUMNS_PER_S)

    def add(self, sweep: Sweep) -> None:
        before = [self.extremes] if len(self.extremes) else []
        self.columns_per_s = sweep.columns_per_s
        self.extremes = np.concatenate([*before, sweep.extremes])[-round(self.seconds * self.columns_per_s) :]

    def traces(self) -> tuple[np.ndarray, np.ndarray]:
        """Times before now (points,), and heights (channels, points) in rows, centred and on one scale.

        The scale is the median channel's, and a larger channel is clipped before it hides its neighbours.
        """
        heights = np.nan_to_num(self.extremes.reshape(-1, self.extremes.shape[2]).T, posinf=0, neginf=0)
        heights = heights - heights.mean(axis=1, keepdims=True)
        sizes = np.abs(heights).mean(axis=1)
        usual = np.median(sizes[sizes > 0]) if sizes.any() else 1.0
        times = np.arange(-heights.shape[1], 0) / (2 * self.columns_per_s)
        return times, np.clip(heights / (7 * usual), -0.8, 0.8)
