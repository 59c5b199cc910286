"""Judging an epoch by each channel's levels against its usual ones. Training and decoding share the rule.

A channel has two levels: the root mean square of its steps from row to row, and that of its values.
The first is steady from trial to trial; the second shows the slow swing that follows a knock on a lead.
"""

import numpy as np

from bci_zs.dsp.ring import Ring
from bci_zs.jit import bind, kernel
from bci_zs.settings import RejectionSettings

SWING_ALLOWANCE = 2.0  # blinks and slow waves are ordinary, so values may stray further than steps
MAX_UNUSABLE_SHARE = 0.25
OTHER_UNITS_RATIO = 30.0
FLAT_RATIO = 1e-10
SCALE_ROWS = 256


class Quality:
    def __init__(self, usual: np.ndarray, settings: RejectionSettings) -> None:
        """`usual` is (2, channels)."""
        self.usable = np.ones(usual.shape[1], bool)  # in the epoch judged last
        self.n_unusable = 0
        self._usual = np.array(usual, np.float32, order="C")
        self._levels = np.empty_like(self._usual)
        ratios = float(settings.channel_ratio), float(settings.trial_ratio)
        self._judge = bind(_judge, self._usual, *ratios, self._levels, self.usable, then=(self._usual,))

    def judge(self, epoch: np.ndarray) -> str | None:
        """Why the epoch must be rejected, or None if it can be ranked on its `usable` channels."""
        self.n_unusable, n_off_scale = self._judge(np.ascontiguousarray(epoch, np.float32))
        channels = len(self.usable)
        if 2 * n_off_scale > channels:
            return (
                f"the signal is {_scale(self._levels, self._usual):.2g} times its size in training: "
                "an artefact, a loose lead or other units"
            )
        if self.n_unusable > MAX_UNUSABLE_SHARE * channels:
            return f"{self.n_unusable} of {channels} channels are flat, very noisy or not numbers"
        return None


class ScaleCheck:
    """Watches the first seconds of a signal, until one of them is in the units of training."""

    def __init__(self, usual: np.ndarray) -> None:
        self.passed = False
        self.problem: str | None = None
        self._usual = usual
        self._next = self._strikes = 0

    def look(self, rows: Ring) -> None:
        self._next = max(self._next, rows.count - len(rows.data))
        while not self.passed and self._next + SCALE_ROWS <= rows.count:
            ratio = _scale(channel_levels(rows.read(self._next, self._next + SCALE_ROWS)), self._usual)
            self._next += SCALE_ROWS
            self.passed = 1 / OTHER_UNITS_RATIO < ratio < OTHER_UNITS_RATIO
            self._strikes += ratio > FLAT_RATIO
            if self.passed:
                self.problem = None
            elif self._strikes == 3 and not self.problem:
                self.problem = (
                    f"The signal is about {ratio:.1g} times its size in training, so no trial can be ranked. "
                    "Unless the leads are off, its units differ: state them, as in --set signal.unit=V or uV."
                )


def channel_levels(epoch: np.ndarray) -> np.ndarray:
    """(2, channels). Both are NaN for a channel with a NaN."""
    levels = np.empty((2, epoch.shape[1]), np.float32)
    _measure(epoch, levels)
    return levels


def _scale(levels: np.ndarray, usual: np.ndarray) -> float:
    return float(np.median(np.nan_to_num(levels[0].astype(float) / usual[0])))


@kernel
def _measure(epoch: np.ndarray, levels: np.ndarray) -> None:
    steps, values = levels[0], levels[1]
    levels[:] = 0
    for row in range(1, len(epoch)):
        before, now = epoch[row - 1], epoch[row]
        for channel in range(len(now)):
            step = now[channel] - before[channel]
            steps[channel] += step * step
            values[channel] += now[channel] * now[channel]
    for channel in range(len(steps)):
        steps[channel] = np.sqrt(steps[channel] / np.float32(len(epoch) - 1))
        values[channel] = np.sqrt(values[channel] / np.float32(len(epoch) - 1))


@kernel
def _judge(
    usual: np.ndarray, channel_ratio: float, trial_ratio: float, levels: np.ndarray, usable: np.ndarray,
    epoch: np.ndarray,
) -> tuple[int, int]:  # fmt: skip
    """Fill `levels` and `usable`. Counts the unusable channels, and those off scale in one direction."""
    _measure(epoch, levels)
    n_unusable = n_large = n_small = 0
    for channel in range(len(usable)):
        size, swing = levels[0, channel] / usual[0, channel], levels[1, channel] / usual[1, channel]
        usable[channel] = 1 / channel_ratio < size < channel_ratio and swing < SWING_ALLOWANCE * channel_ratio
        n_unusable += not usable[channel]
        n_large += size > trial_ratio
        n_small += size < 1 / trial_ratio
    return n_unusable, max(n_large, n_small)
