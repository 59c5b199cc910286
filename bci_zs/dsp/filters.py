"""The causal filters between an amplifier and the features: high-pass, resampling and mains notches."""

import math
from collections.abc import Sequence

import numpy as np

from bci_zs.dsp.ring import Ring
from bci_zs.jit import bind, kernel

FEATURE_RATE_HZ = 256.0
HIGH_PASS_HZ = 0.5
NOTCH_WIDTH_HZ = 3.0
LOW_PASS_ROWS = 16  # the anti-aliasing filter's length; it delays the signal by half of this
KAISER_BETA = 6.0
PHASES = 1024  # steps in a row at which that filter is tabulated
BRIDGE_S = 0.25  # across a longer jump in the stamps, a change of offset is not signal
LARGEST = np.float32(1e30)
TRICKLE = np.float32(1e-20)  # keeps a flat channel clear of subnormal numbers, which are slow


def feature_rate(rate_hz: float) -> float:
    """Slower amplifiers keep their own rate."""
    return min(rate_hz, FEATURE_RATE_HZ)


class Filters:
    """Turns samples into `rows` at the feature rate: the given columns, each times its gain.

    A value that is not finite shows as NaN in the next row, and never enters a filter.
    """

    def __init__(
        self,
        rate_hz: float,
        n_channels: int,
        columns: np.ndarray,
        gains: np.ndarray,
        mains_hz: Sequence[int],
        history_s: float,
    ) -> None:
        self.samples_per_row = rate_hz / feature_rate(rate_hz)
        self.rows = Ring(history_s * feature_rate(rate_hz), (len(columns),))
        self._count = 0
        self._stamp = -math.inf
        decay = math.exp(-2 * math.pi * HIGH_PASS_HZ / rate_hz)
        state = np.zeros((4, n_channels), np.float32)
        taps = low_pass_taps(self.samples_per_row)
        history = Ring(taps.shape[1], (n_channels,)).data
        notches = notch_sections(mains_hz, feature_rate(rate_hz))
        notch_state = np.zeros((len(notches), 2, len(columns)), np.float32)
        self._filter = bind(
            _filter, decay, state, history, taps, self.samples_per_row, np.array(columns, np.uint32),
            np.array(gains, np.float32), notches, notch_state, self.rows.data,
            then=(history, np.zeros(0), 0, 0.0, 0),
        )  # fmt: skip

    def push(self, samples: np.ndarray, stamps: np.ndarray) -> None:
        samples, stamps = np.ascontiguousarray(samples, np.float32), np.ascontiguousarray(stamps, np.float64)
        self.rows.count, self._stamp = self._filter(
            samples, stamps, self._count, self._stamp, self.rows.count
        )
        self._count += len(samples)


def low_pass_taps(samples_per_row: float) -> np.ndarray:
    """A Kaiser-windowed sinc, as (phase, samples back) weights. The length is a multiple of four."""
    if samples_per_row == 1:
        return np.tile(np.eye(1, 4, dtype=np.float32), (2, 1))
    back = np.arange(4 * math.ceil(LOW_PASS_ROWS * samples_per_row / 4))
    phases = np.linspace(0, 1, math.ceil(PHASES / samples_per_row) + 1)
    rows = (back + phases[:, None]) / samples_per_row - LOW_PASS_ROWS / 2
    inside = 1 - (2 * rows / LOW_PASS_ROWS) ** 2
    taps = np.sinc(rows) * np.i0(KAISER_BETA * np.sqrt(inside.clip(0))) * (inside >= 0)
    return (taps / taps.sum(axis=1, keepdims=True)).astype(np.float32)


def notch_sections(mains_hz: Sequence[int], rate_hz: float) -> np.ndarray:
    """(gain, cosine) of a second-order notch at each harmonic below the Nyquist frequency."""
    harmonics = sorted({hz for mains in mains_hz for hz in range(mains, math.ceil(rate_hz / 2), mains)})
    gain = 1 / (1 + math.tan(math.pi * NOTCH_WIDTH_HZ / rate_hz))
    sections = [(gain, math.cos(2 * math.pi * hz / rate_hz)) for hz in harmonics]
    return np.array(sections, np.float32).reshape(-1, 2)


@kernel
def _filter(
    decay: float, state: np.ndarray, history: np.ndarray, taps: np.ndarray, samples_per_row: float,
    columns: np.ndarray, gains: np.ndarray, notches: np.ndarray, notch_state: np.ndarray, rows: np.ndarray,
    samples: np.ndarray, stamps: np.ndarray, count: int, stamp: float, row_count: int,
) -> tuple[int, float]:  # fmt: skip
    latest, passed, fault, resampled = state[0], state[1], state[2], state[3]
    for i in range(len(samples)):
        sample = count + i
        if abs(stamps[i] - stamp) > BRIDGE_S:
            for channel in range(len(latest)):
                latest[channel] = samples[i, channel]
        stamp = stamps[i]
        _high_pass(samples[i], decay, latest, passed, fault, history[sample & (len(history) - 1)])
        position = row_count * samples_per_row - sample
        if position < 1:
            _low_pass(history, sample, taps[int(position * (len(taps) - 1) + 0.5)], resampled)
            row = rows[row_count & (len(rows) - 1)]
            for channel in range(len(row)):
                row[channel] = resampled[columns[channel]] * gains[channel]
            _notch(row, notches, notch_state)
            for channel in range(len(row)):
                row[channel] += fault[columns[channel]]
            fault[:] = 0
            row_count += 1
    return row_count, stamp


@kernel
def _high_pass(
    sample: np.ndarray,
    decay: float,
    latest: np.ndarray,
    passed: np.ndarray,
    fault: np.ndarray,
    out: np.ndarray,
) -> None:
    """A leaky sum of steps. An offset is no step, so it never gets in, and a bad step is simply skipped."""
    for channel in range(len(sample)):
        step = sample[channel] - latest[channel]
        latest[channel] = sample[channel]
        good = abs(step) < LARGEST
        fault[channel] += np.float32(0 if good else np.nan)
        value = np.float32(decay) * passed[channel] + ((step if good else np.float32(0)) + TRICKLE)
        passed[channel] = out[channel] = value


@kernel
def _low_pass(history: np.ndarray, sample: int, taps: np.ndarray, out: np.ndarray) -> None:
    wrap = len(history) - 1
    out[:] = 0
    for back in range(0, len(taps), 4):
        a, b = history[(sample - back) & wrap], history[(sample - back - 1) & wrap]
        c, d = history[(sample - back - 2) & wrap], history[(sample - back - 3) & wrap]
        ta, tb, tc, td = taps[back], taps[back + 1], taps[back + 2], taps[back + 3]
        for channel in range(len(out)):
            out[channel] += ta * a[channel] + tb * b[channel] + tc * c[channel] + td * d[channel]


@kernel
def _notch(row: np.ndarray, notches: np.ndarray, state: np.ndarray) -> None:
    for section in range(len(notches)):
        gain = notches[section, 0]
        middle, last = np.float32(-2) * gain * notches[section, 1], gain + gain - np.float32(1)
        first, second = state[section, 0], state[section, 1]
        for channel in range(len(row)):
            x = row[channel]
            y = gain * x + first[channel]
            first[channel] = middle * (x - y) + second[channel]
            second[channel] = gain * x - last * y
            row[channel] = y
