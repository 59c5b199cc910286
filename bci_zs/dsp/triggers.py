"""Onsets on a trigger channel or a photodiode."""

from collections import Counter
from collections.abc import Collection

import numpy as np

FLASH_CONTRAST = 8.0  # a flash is at least this many times the noise before it


class Triggers:
    """Finds the start of each pulse, wherever chunks are cut and whatever the idle level is.

    The idle level is the value held longest so far, or zero once the channel has been there.
    A pulse's code is its value, or its height above the idle level if only that is `wanted`.
    """

    def __init__(self, wanted: Collection[int] = ()) -> None:
        self._wanted = wanted
        self._value: float | None = None
        self._idle = 0.0
        self._held: Counter[float] = Counter()

    def push(self, values: np.ndarray) -> list[tuple[int, int]]:
        """The (index in `values`, code) of each pulse that starts in them."""
        if not len(values):
            return []
        values = np.where(np.isfinite(values), values, 0).round()
        if self._value is None:
            self._value = self._idle = float(values[0])
        pulses, since = [], 0
        for index in np.flatnonzero(np.diff(values, prepend=self._value)).tolist():
            self._held[self._value] += index - since
            if self._value == 0 or (self._idle and self._held[self._value] > self._held[self._idle]):
                self._idle = self._value
            self._value, since = float(values[index]), index
            code, height = int(self._value), int(self._value - self._idle)
            if code and (height or code in self._wanted):
                pulses.append(
                    (index, height if code not in self._wanted and height in self._wanted else code)
                )
        self._held[self._value] += len(values) - since
        return pulses


def flash_onset(light: np.ndarray, quiet: int) -> int | None:
    """Where `light` first gets halfway from its first `quiet` samples to its extreme, if it clearly does."""
    change = np.abs(light - np.median(light[:quiet]))
    if not change.max() > FLASH_CONTRAST * light[:quiet].std():
        return None
    return int(np.argmax(change > change.max() / 2))
