"""Stamps and markers of a file: the rate that they imply, and where among the samples each marker belongs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from bci_zs.io.recording import Recording
from bci_zs.stream import Marker

JUMP_BACK_S = 0.25  # stamps that go back by less are merely jittering
USUAL_RATES_HZ = np.array([100, 125, 128, 160, 200, 250, 256, 300, 500, 512, 1000, 1024, 1200, 2000, 2048])


@dataclass(frozen=True, eq=False)
class Timeline:
    """Evenly spaced samples, in stretches that may have pauses between them."""

    rate_hz: float
    n_samples: int
    firsts: np.ndarray  # (stretches,) the first sample of each
    times: np.ndarray  # (stretches,) and its time

    @classmethod
    def unbroken(cls, rate_hz: float, n_samples: int) -> "Timeline":
        return cls(rate_hz, n_samples, np.zeros(1, int), np.zeros(1))

    def stamps(self, start: int, stop: int) -> np.ndarray:
        samples = np.arange(start, stop)
        stretch = np.searchsorted(self.firsts, samples, side="right") - 1
        return self.times[stretch] + (samples - self.firsts[stretch]) / self.rate_hz

    def arrivals(self, times: np.ndarray) -> np.ndarray:
        """How many samples come before each time."""
        stretch = np.maximum(np.searchsorted(self.times, times, side="right") - 1, 0)
        samples = self.firsts[stretch] + np.round((times - self.times[stretch]) * self.rate_hz)
        return samples.clip(0, np.append(self.firsts[1:], self.n_samples)[stretch]).astype(int)


@dataclass(frozen=True)
class Epoched(Recording):
    """Epochs that were cut elsewhere, laid end to end with a pause in the stamps between them."""

    n_epochs: int = 1


def with_markers(
    recording: Recording, markers: Sequence[Marker], arrivals: Sequence[int] | np.ndarray
) -> Recording:
    """The recording with these markers in place of its own, in order of arrival."""
    order = np.argsort(arrivals, kind="stable")
    return replace(
        recording,
        markers=[markers[index] for index in order],
        arrivals=np.asarray(arrivals, int)[order].tolist(),
    )


def stamped_arrivals(stamps: np.ndarray, times: np.ndarray, hints: np.ndarray | None = None) -> np.ndarray:
    """How many samples come before each marker of one stream.

    Where the stamps jump backwards, a time can occur twice. The occurrence nearest to the marker's hint
    (a sample number) wins; without hints, the first one that keeps the markers in their order.
    """
    if not len(stamps):
        return np.zeros(len(times), int)
    edges = [0, *(np.flatnonzero(np.diff(stamps) < -JUMP_BACK_S) + 1), len(stamps)]
    runs = [np.maximum.accumulate(stamps[start:stop]) for start, stop in pairwise(edges)]
    if len(runs) == 1:
        return np.searchsorted(runs[0], times)
    earliest, latest = np.array([(run[0], run[-1]) for run in runs]).T
    arrivals = np.zeros(len(times), int)
    for number, time in enumerate(times):
        outside = np.abs(time - np.clip(time, earliest, latest))
        options = [
            edges[run] + np.searchsorted(runs[run], time) for run in np.flatnonzero(outside == outside.min())
        ]
        if hints is None:
            arrivals[number] = next(
                (option for option in options if option >= arrivals[number - 1]), options[-1]
            )
        else:
            arrivals[number] = options[np.argmin(np.abs(np.array(options) - hints[number]))]
    return arrivals


def implied_rate_hz(stamps: np.ndarray) -> float:
    """The nominal rate that stamps imply, in spite of jitter and gaps; 0 if time stands still."""
    lag = int(np.clip(len(stamps) // 8, 1, 2000))
    span = float(np.median(stamps[lag:] - stamps[:-lag])) if len(stamps) > 1 else 0.0
    if not span > 0:
        return 0.0
    rate_hz = lag / span
    usual = USUAL_RATES_HZ[np.argmin(np.abs(USUAL_RATES_HZ - rate_hz))]
    return float(usual) if abs(usual / rate_hz - 1) < 0.005 else float(f"{rate_hz:.4g}")


def pulse_starts(codes: np.ndarray) -> np.ndarray:
    """Where a code that is given for every sample changes to something other than zero."""
    return np.flatnonzero((np.diff(codes, prepend=0) != 0) & (codes != 0))
