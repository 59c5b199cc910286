"""Each channel's size in an epoch, and the common average of the channels that look sound."""

import numpy as np

from bci_zs.jit import kernel

SLOW_SHARE = np.float32(1 / 64)  # slow waves are large and vary a lot, so they weigh less than steps


@kernel
def measure_levels(epoch: np.ndarray, out: np.ndarray) -> None:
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
def subtract_average(
    epoch: np.ndarray, usable: np.ndarray, bounds: np.ndarray, average: bool, out: np.ndarray
) -> None:
    """Reference each run of channels between two `bounds` to the mean of its usable ones.

    Unusable channels become zero. The others stay as they are if alone in their group, or without `average`.
    """
    zero = np.float32(0)
    for group in range(len(bounds) - 1):
        first, last = bounds[group], bounds[group + 1]
        good = usable[first:last]
        count = 0
        for channel in range(len(good)):
            count += good[channel]
        share = np.float32(1 / count if average and count > 1 else 0)
        for row in range(len(epoch)):
            values, target = epoch[row, first:last], out[row, first:last]
            total = zero
            for channel in range(len(good)):
                value = values[channel]
                total += value if good[channel] else zero
            mean = total * share
            for channel in range(len(good)):
                value = values[channel] - mean
                target[channel] = value if good[channel] else zero
