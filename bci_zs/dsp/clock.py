"""A gap-aware sample clock: when each sample was really taken, from stamps that jitter, drift and jump.

A line is fitted to stamp against index, sample by sample, so chunk sizes cannot matter. Stamps that
leave the line are held in doubt. If they come back, the sender merely hiccuped. If they stay away,
samples went missing or the clock jumped, and a new line starts there.
"""

from collections import deque
from typing import Any, NamedTuple

import numpy as np

from bci_zs.dsp.ring import Ring
from bci_zs.jit import bind, kernel

LINE_MEMORY_S = 30.0
JITTER_MEMORY_S = 2.0
PATIENCE_S = 0.5  # how long stamps may stay off the line before it counts as broken
JUMP_S = 1.0  # a stamp this far off breaks the line at once
MIN_TOLERANCE_S = 0.002
FIRST_TOLERANCE_S = 0.1  # during the first second, while the jitter is unknown

STATE = np.dtype(
    [(name, np.int64) for name in ("count", "seen", "settled", "trusted")]
    + [(name, np.float64) for name in ("weight", "index", "time", "spread", "covariance", "period", "jitter")]
)


class Gap(NamedTuple):
    sample: int  # the first one after it
    seconds: float  # negative where the stamps went backwards

    def describe(self) -> str:
        size = (
            f"{abs(self.seconds):.1f} s" if abs(self.seconds) >= 1 else f"{1000 * abs(self.seconds):.0f} ms"
        )
        return f"{size} of samples missing" if self.seconds > 0 else f"the stamps jump back by {size}"


class SampleClock:
    def __init__(self, rate_hz: float, history_s: float, gap_s: float) -> None:
        self.count = 0
        self.settled = 0  # samples before this one have their final time
        self.trusted = 0  # every gap before this sample is known
        self._rate_hz = float(rate_hz)
        self._times = Ring(history_s * rate_hz, dtype=np.float64)
        self._gaps: deque[Gap] = deque()
        self._forgotten_s = 0.0
        self._state = np.zeros(1, STATE)
        self._state["period"] = 1 / rate_hz
        line = self._state, self._times.data, self._rate_hz, max(float(gap_s), 1.5 / rate_hz)
        self._follow = bind(_follow, *line, then=(np.zeros(0), 0))
        self._find = bind(_find, self._times.data, then=(0.0, 0, 0))

    @property
    def measured_rate_hz(self) -> float:
        return 1 / float(self._state["period"][0])

    def push(self, stamps: np.ndarray) -> None:
        stamps = np.ascontiguousarray(stamps, np.float64)
        self.count += len(stamps)
        done = False
        while not done:
            done, self.settled, self.trusted, gap_s = self._follow(stamps, self.count)
            if not done:
                self._gaps.append(Gap(self.trusted, gap_s))
        while self._gaps and self._gaps[0].sample < self.count - len(self._times.data):
            self._forgotten_s += self._gaps.popleft().seconds

    def finish(self) -> None:
        """No more stamps will come: those still in doubt are taken at their word."""
        if self.trusted < self.count:
            jump = self.time(self.trusted) - self.time(self.trusted - 1) - 1 / self._rate_hz
            self._gaps.append(Gap(self.trusted, jump))
        self.settled = self.trusted = self.count

    def time(self, sample: int) -> float:
        return self._times.data.item(sample % len(self._times.data))

    def gap_within(self, start: int, stop: int) -> Gap | None:
        for gap in self._gaps:
            if start < gap.sample < stop:
                return gap
        return None

    def jumps_s(self, sample: int) -> float:
        """The sum of all gaps up to a settled sample."""
        return sum((gap.seconds for gap in self._gaps if gap.sample <= sample), self._forgotten_s)

    def find(self, time: float, start: int, stop: int) -> int | None:
        """The sample closest to `time`, at the first place that passes it from `start` towards `stop`."""
        sample = self._find(time, start, stop)
        return sample if sample >= 0 else None


@kernel
def _follow(
    state: np.ndarray, times: np.ndarray, rate_hz: float, gap_s: float, stamps: np.ndarray, count: int
) -> tuple[bool, int, int, float]:
    """Take in the stamps that end at sample `count`. Stops at each gap, to be called again."""
    line, wrap = state[0], len(times) - 1
    for sample in range(line.count, count):
        times[sample & wrap] = stamps[sample - count]
    line.count = count
    while line.seen < count:
        error = times[line.seen & wrap] - _predict(line, line.seen)
        floor = FIRST_TOLERANCE_S if line.settled < rate_hz else MIN_TOLERANCE_S
        tolerance = max(floor, 3 * np.sqrt(line.jitter))
        line.seen += 1
        if line.weight == 0 or abs(error) <= tolerance:
            for sample in range(line.settled, line.seen):
                times[sample & wrap] = _fit(line, sample, times[sample & wrap], tolerance, rate_hz)
            line.settled = line.seen
            line.trusted = max(line.trusted, line.seen)
            continue
        if abs(error) <= gap_s and line.trusted == line.seen - 1:
            line.trusted = line.seen
        if abs(error) > JUMP_S or line.seen - line.settled > PATIENCE_S * rate_hz:
            is_gap = abs(error) > gap_s and line.trusted < line.seen
            line.weight, line.seen = 0, line.settled
            if is_gap:
                return False, line.settled, line.trusted, error
    return True, line.settled, line.trusted, 0.0


@kernel
def _predict(line: Any, sample: int) -> float:
    return line.time + line.period * (sample - line.index)


@kernel
def _fit(line: Any, sample: int, stamp: float, tolerance: float, rate_hz: float) -> float:
    """Add one stamp to a least-squares line that slowly forgets, and give the sample's time on it."""
    if line.weight == 0:
        line.weight, line.index, line.time = 1, sample, stamp
        return stamp
    error = min(max(stamp - _predict(line, sample), -tolerance), tolerance)
    line.jitter += (error * error - line.jitter) / min(sample, JITTER_MEMORY_S * rate_hz)
    keep = 1 - 1 / (LINE_MEMORY_S * rate_hz)
    line.weight = keep * line.weight + 1
    step = sample - line.index
    rise = line.period * step + error
    line.index += step / line.weight
    line.time += rise / line.weight
    line.spread = keep * line.spread + step * step * (1 - 1 / line.weight)
    line.covariance = keep * line.covariance + step * rise * (1 - 1 / line.weight)
    prior = rate_hz**3 / 12  # the nominal rate weighs as much as one second of stamps
    line.period = (line.covariance + prior / rate_hz) / (line.spread + prior)
    return _predict(line, sample)


@kernel
def _find(times: np.ndarray, time: float, start: int, stop: int) -> int:
    wrap, forwards = len(times) - 1, stop >= start
    for step in range(abs(stop - start)):
        sample = start + step if forwards else start - step - 1
        before, after = times[sample & wrap], times[(sample + 1) & wrap]
        if before <= time <= after:
            return sample if time - before < after - time else sample + 1
    return -1
