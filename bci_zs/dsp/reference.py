"""The common average reference of each electrode group."""

import numpy as np

from bci_zs.jit import kernel


@kernel
def subtract_average(
    bounds: np.ndarray, average: bool, out: np.ndarray, epoch: np.ndarray, usable: np.ndarray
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
