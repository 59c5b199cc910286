"""Putting a stream's stamps on the recorder's clock, from the offsets that the recorder measured."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from bci_zs.io.formats.xdf_file import SampleIndex

RESET_S = 1.0  # an offset that changes by this much means that a clock was reset
REACH_S = 10.0  # offsets are measured every 5 s, so samples lie this close to a measurement on their clock


def synchronise(index: SampleIndex, offsets: Sequence[tuple[int, float, float]]) -> tuple[np.ndarray, int]:
    """The corrected stamps, and how often the clock was reset. `offsets` holds (file position, time, offset).

    Between resets the offset is a line in time, which takes out the drift between the two computers.
    """
    table = np.reshape(offsets, (-1, 3))
    table = table[np.isfinite(table).all(axis=1)]
    if not len(table) or not len(index.stamps):
        return index.stamps, 0
    eras = _eras(table)
    interleaved = table[0, 0] < index.positions[-1] and table[-1, 0] > index.positions[0]
    cuts = [0]
    for number in range(1, len(eras)):
        low, high = cuts[-1], len(index.stamps)
        if interleaved:
            window = np.searchsorted(index.positions, [eras[number - 1][-1, 0], eras[number][-1, 0]])
            low, high = max(low, window[0]), max(low, window[1]) if number + 1 < len(eras) else high
        cuts.append(low + _reset_sample(index.stamps[low:high], eras[number - 1], eras[number:]))
    stamps = index.stamps.copy()
    for era, (start, stop) in zip(eras, pairwise([*cuts, len(stamps)]), strict=True):
        stamps[start:stop] += _offset_at(era[:, 1], era[:, 2], stamps[start:stop])
    return stamps, len(eras) - 1


def _eras(table: np.ndarray) -> list[np.ndarray]:
    """The measurements between resets. A lone offset that jumps while time runs on is a bad measurement."""

    def split(rows: np.ndarray) -> list[np.ndarray]:
        resets = (np.abs(np.diff(rows[:, 2])) > RESET_S) | (np.diff(rows[:, 1]) < -RESET_S)
        return np.split(rows, np.flatnonzero(resets) + 1)

    eras = split(table)
    solid = [era for era in eras if len(era) > 1]
    return split(np.concatenate([era for era in eras if len(era) > 1 or _distance(era[:, 1], solid)[0] > 0]))


def _distance(times: np.ndarray, eras: Sequence[np.ndarray]) -> np.ndarray:
    """How far each time is out of the reach of all these eras."""
    distance = np.full(len(times), np.inf)
    for era in eras:
        distance = np.minimum(distance, np.abs(times - times.clip(era[0, 1] - REACH_S, era[-1, 1] + REACH_S)))
    return distance


def _reset_sample(stamps: np.ndarray, before: np.ndarray, after: Sequence[np.ndarray]) -> int:
    """The cut that leaves the stamps closest to their eras; among equals, the one at the largest jump."""
    misfit = np.concatenate([[0], np.cumsum(_distance(stamps, [before]) - _distance(stamps, after))])
    steps = np.diff(np.concatenate([before[-1:, 1], stamps, after[0][:1, 1]]))
    expected_step = before[-1, 2] - after[0][0, 2]
    return int(np.argmax(np.where(misfit == misfit.min(), steps * np.sign(expected_step), -np.inf)))


def _offset_at(times: np.ndarray, offsets: np.ndarray, stamps: np.ndarray) -> np.ndarray:
    """A line through the offsets, by medians, so that measurements on a busy network do not pull it."""
    half = (len(times) + 1) // 2
    runs, rises = (values[half:] - values[: len(times) - half] for values in (times, offsets))
    slope = np.median(rises[runs > 0] / runs[runs > 0]) if (runs > 0).any() else 0.0
    return np.median(offsets - slope * (times - times[0])) + slope * (stamps - times[0])
