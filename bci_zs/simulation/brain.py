"""How a simulated participant responds to a class."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from bci_zs.names import name_key

if TYPE_CHECKING:
    from pandas import DataFrame

RESPONSE_S = 0.9
MOST_TUNED = 20  # channels, and at most half of them: a large montage is no easier than a usual one
ATTRIBUTES_PER_CHANNEL = 3
EVOKED_MICROVOLTS = 25.0

# What varies a tuned channel's high gamma, each as a standard deviation of its log amplitude.
FROM_ATTRIBUTES = 0.24
FROM_CLASS = 0.22  # the same in every trial of a class, and unrelated to its attributes
FROM_TRIAL = 0.3
FROM_ATTENTION = 0.2  # the same in every channel of a trial


class Response(NamedTuple):
    """The size of one trial's response, as multiples of the brain's time courses."""

    evoked: np.ndarray  # (channels,)
    gamma: np.ndarray  # (tuned channels,)


class Brain:
    """An evoked wave that says nothing of the class, and a burst of high gamma on the `tuned` channels.

    `evoked_course` is (samples, 1) and `gamma_course` (samples, tuned channels), both from the onset.
    """

    def __init__(self, attributes: DataFrame, channels: int, rate_hz: float, seed: int) -> None:
        rng = np.random.default_rng(seed)
        self.tuned = np.sort(rng.choice(channels, min(MOST_TUNED, channels // 2), replace=False))
        self._seed = seed
        self._evoked = rng.normal(0, EVOKED_MICROVOLTS, channels)
        peaks_s = rng.uniform(0.25, 0.5, len(self.tuned))
        tuning = _tuning(attributes.to_numpy(float), len(self.tuned), rng)
        self._tuning = dict(zip(map(name_key, attributes.index), tuning, strict=True))

        times = np.arange(round(RESPONSE_S * rate_hz))[:, None] / rate_hz
        wave = 0.5 * _bump(times, 0.1, 0.04) - _bump(times, 0.17, 0.06) + 0.6 * _bump(times, 0.35, 0.2)
        self.evoked_course = wave.astype(np.float32)
        self.gamma_course = _bump(times, peaks_s, 0.8 * peaks_s).astype(np.float32)

    def respond(self, name: str, rng: np.random.Generator) -> Response:
        """One trial, varied by `rng`. A name outside the table gets a response that no attribute explains."""
        key = name_key(name)
        own = np.random.default_rng([self._seed, 1, *key.encode()]).standard_normal(len(self.tuned))
        attention = FROM_ATTENTION * rng.standard_normal()
        gamma = FROM_ATTRIBUTES * self._tuning.get(key, 0.0) + FROM_CLASS * own
        gamma += attention + FROM_TRIAL * rng.standard_normal(len(self.tuned))
        evoked = self._evoked * np.exp(attention)
        return Response(evoked.astype(np.float32), np.exp(gamma).astype(np.float32))


def _tuning(table: np.ndarray, channels: int, rng: np.random.Generator) -> np.ndarray:
    """(classes, channels): each channel's own mix of a few attributes, standardised over the classes."""
    shape = (ATTRIBUTES_PER_CHANNEL, channels)
    chosen, signs = rng.integers(table.shape[1], size=shape), rng.choice([-1, 1], shape)
    tuning = (table[:, chosen] * signs).sum(axis=1)
    spread = tuning.std(axis=0)
    return (tuning - tuning.mean(axis=0)) / np.where(spread > 0, spread, 1)


def _bump(times: np.ndarray, peak_s: float | np.ndarray, half_width_s: float | np.ndarray) -> np.ndarray:
    return np.cos(np.pi / 2 * np.clip((times - peak_s) / half_width_s, -1, 1)) ** 2
