"""Onsets on a trigger channel or a photodiode."""

from collections import Counter
from collections.abc import Collection
from itertools import pairwise

import numpy as np

SELDOM = 0.05
LOW_BYTE = 256  # above it, amplifiers put flags of their own, such as a low battery
FLASH_CONTRAST = 8.0  # a flash is at least this many times the noise before it


class Triggers:
    """Finds the start of each pulse, wherever chunks are cut and whatever the idle level is.

    The idle level is zero, unless the channel is seldom there; then it is the value held longest so far.
    A pulse's code is its value, or its height above the idle level if only that is `wanted`.
    """

    def __init__(self, wanted: Collection[int] = ()) -> None:
        self._wanted = wanted
        self._held: Counter[int] = Counter()
        self._longest = 0
        self._value = self._length = 0  # the latest value, and for how many samples it has lasted
        self._idle = self._level = self._level_before = 0  # a level is a value that did not just flit by

    def push(self, values: np.ndarray) -> list[tuple[int, int]]:
        """The (index in `values`, code) of each new pulse. It takes one more sample to tell, so -1 occurs."""
        if not len(values):
            return []
        latest = np.maximum.accumulate(np.isfinite(values) * np.arange(1, len(values) + 1))
        values = np.append(self._value, values)[latest].round()  # a value that is no number changes nothing
        if not self._held:
            self._value = self._idle = self._level = int(values[0])
        pulses = []
        changes = np.flatnonzero(np.diff(values, prepend=self._value)).tolist()
        for start, stop in pairwise([0, *changes, len(values)]):
            if start == stop:
                continue
            value = int(values[start])
            if value != self._value:
                self._idle = 0 if self._held[0] > SELDOM * self._held[self._longest] else self._longest
                # One sample at a value is a port whose bits are settling, unless it stands alone.
                if self._length == 1 and value == self._level == self._idle:
                    pulses.append((start - 1, self._enter(self._value)))
                self._value, self._length = value, 0
            if self._length < 2 <= self._length + stop - start or value == self._idle:
                pulses.append((start - self._length, self._enter(value)))
            self._length += stop - start
            self._held[value] += stop - start
            self._longest = max(self._longest, value, key=self._held.__getitem__)
        return [(index, code) for index, code in pulses if code]

    def _enter(self, level: int) -> int:
        """The code of the pulse that starts by going to `level`, or 0."""
        old, older = self._level, self._level_before
        if level == old:
            return 0
        self._level, self._level_before = level, old
        height = level - self._idle
        # A button on a spare bit, pressed and released while a code is held, does not repeat that code.
        released = level == older and old > level and (old ^ level).bit_count() == 1
        if released and old != self._idle and old not in self._wanted:
            return 0
        if level in self._wanted or not level:
            return level
        if old % LOW_BYTE == 0 and level - old in self._wanted:
            return level - old
        return height if height in self._wanted or not height else level


def flash_onset(light: np.ndarray, quiet: int) -> int | None:
    """Where `light` first gets halfway from its first `quiet` samples to its extreme, if it clearly does."""
    change = np.abs(light - np.median(light[:quiet]))
    if not change.max() > FLASH_CONTRAST * light[:quiet].std():
        return None
    return int(np.argmax(change > change.max() / 2))
