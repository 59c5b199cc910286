"""Judging an epoch by each channel's size against its usual one. Training and decoding share the rule."""

import numpy as np

from bci_zs.dsp.ring import Ring
from bci_zs.errors import InputError
from bci_zs.jit import kernel
from bci_zs.settings import RejectionSettings

SLOW_SHARE = np.float32(1 / 64)  # slow waves are large and vary a lot, so they weigh less than steps
MAX_UNUSABLE_SHARE = 0.25
OTHER_UNITS_RATIO = 30.0
FLAT_RATIO = 1e-10
SCALE_ROWS = 256


class Quality:
    def __init__(self, levels: np.ndarray, settings: RejectionSettings) -> None:
        self.usable = np.ones(len(levels), bool)  # of the epoch judged last
        self.n_unusable = 0
        self.ratios = np.ones(len(levels), np.float32)  # its levels over the usual ones
        self._levels = np.array(levels, np.float32)
        self._channel_ratio = settings.channel_ratio
        self._trial_ratio = settings.trial_ratio

    def judge(self, epoch: np.ndarray) -> str | None:
        """Why the epoch must be rejected, or None if it can be ranked on its `usable` channels."""
        self.n_unusable, n_large, n_small = _judge(
            epoch, self._levels, self._channel_ratio, self._trial_ratio, self.ratios, self.usable
        )
        channels = len(self.usable)
        if 2 * max(n_large, n_small) > channels:
            return (
                f"the signal is {np.nanmedian(self.ratios):.2g} times its size in training: "
                "an artefact, a loose lead or other units"
            )
        if self.n_unusable > MAX_UNUSABLE_SHARE * channels:
            return f"{self.n_unusable} of {channels} channels are flat, very noisy or not numbers"
        return None


class ScaleCheck:
    """Refuses a signal whose first seconds are all plainly in other units than those of training."""

    def __init__(self, levels: np.ndarray, name: str) -> None:
        self.passed = False
        self._levels = levels
        self._name = name
        self._next = self._strikes = 0

    def look(self, rows: Ring) -> None:
        self._next = max(self._next, rows.count - len(rows.data))
        while not self.passed and self._next + SCALE_ROWS <= rows.count:
            ratios = channel_levels(rows.read(self._next, self._next + SCALE_ROWS)) / self._levels
            ratio = np.median(np.nan_to_num(ratios))
            self._next += SCALE_ROWS
            self.passed = bool(1 / OTHER_UNITS_RATIO < ratio < OTHER_UNITS_RATIO)
            self._strikes += not self.passed and ratio > FLAT_RATIO
            if self._strikes == 3:
                raise InputError(
                    f"{self._name} is about {ratio:.1g} times the size of the signal in training, so its "
                    "units differ. State them, as in --set signal.unit=V or --set signal.unit=uV."
                )


def channel_levels(epoch: np.ndarray) -> np.ndarray:
    levels = np.empty(epoch.shape[1], np.float32)
    _measure(epoch, levels)
    return levels


@kernel
def _measure(epoch: np.ndarray, out: np.ndarray) -> None:
    """A root mean square of each channel's steps and values. NaN if the channel has a NaN."""
    out[:] = 0
    for row in range(1, len(epoch)):
        before, now = epoch[row - 1], epoch[row]
        for channel in range(len(out)):
            step = now[channel] - before[channel]
            out[channel] += step * step + SLOW_SHARE * now[channel] * now[channel]
    for channel in range(len(out)):
        out[channel] = np.sqrt(out[channel] / np.float32(len(epoch) - 1))


@kernel
def _judge(
    epoch: np.ndarray, levels: np.ndarray, channel_ratio: float, trial_ratio: float, ratios: np.ndarray,
    usable: np.ndarray,
) -> tuple[int, int, int]:  # fmt: skip
    _measure(epoch, ratios)
    n_unusable = n_large = n_small = 0
    for channel in range(len(levels)):
        ratio = ratios[channel] = ratios[channel] / levels[channel]
        usable[channel] = 1 / channel_ratio < ratio < channel_ratio
        n_unusable += not usable[channel]
        n_large += ratio > trial_ratio
        n_small += ratio < 1 / trial_ratio
    return n_unusable, n_large, n_small
