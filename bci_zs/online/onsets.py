"""Finding the sample at which each trial began."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from bci_zs.dsp.clock import SampleClock
from bci_zs.dsp.ring import Ring
from bci_zs.dsp.triggers import Triggers, flash_onset
from bci_zs.online.channels import find_channels
from bci_zs.online.lone_jumps import LoneJumps
from bci_zs.settings import MarkerSettings
from bci_zs.stream import TRIGGER, Marker, Signal

LATE_S = 30.0  # a marker may come this long after its onset
OTHER_CLOCK_S = 86_400.0  # a marker this far ahead of the signal is not merely early
STALE_S = 1.0  # an older marker may belong to stamps that have jumped back and are still on their way...
STALE_WAIT_S = 0.25  # ...so it waits for this many more
SAME_TRIAL_S = 0.05
FLASH_BEFORE_S = 0.05  # where, around a marker, the photodiode is searched
FLASH_AFTER_S = 0.25


@dataclass(slots=True)
class Trial:
    number: int | None  # None for a sliding window
    time: float  # the marker's
    label: str | None
    arrival: int  # how many samples had come before the marker
    pulse: bool = False  # whether it came from a trigger channel
    target: int = 0  # how many target markers had come before it
    stamp: float | None = None  # its time on the signal's stamps
    searched: int | None = None  # its time is known to lie beyond this sample
    marked: int | None = None  # the sample at the marker's time
    onset: int | None = None  # that sample, after the delay or the photodiode
    problem: str | None = None

    def repeats(self, other: "Trial") -> bool:
        return self.label == other.label and abs(self.time - other.time) < SAME_TRIAL_S


class Pulses:
    """The markers on a signal's trigger channels: those declared so, or the one that the settings name."""

    def __init__(self, signal: Signal, settings: MarkerSettings, codes: Collection[int]) -> None:
        columns = [column for column, channel in enumerate(signal.channels) if channel.type == TRIGGER]
        if settings.channel:
            columns = find_channels(signal, [settings.channel], "markers.channel").tolist()
        self.columns = {column: Triggers(codes) for column in columns}
        self._stamp = 0.0  # of the sample before the chunk

    def push(self, samples: np.ndarray, stamps: np.ndarray) -> list[tuple[int, Marker]]:
        """The index in `samples`, from -1, and the marker of each new pulse."""
        pulses = [pulse for column, line in self.columns.items() for pulse in line.push(samples[:, column])]
        before, self._stamp = self._stamp, stamps[-1]
        return [(at, Marker(str(code), stamps[at] if at >= 0 else before)) for at, code in sorted(pulses)]


class Onsets:
    """The result depends only on the samples and on where among them a marker arrived, never on chunks."""

    def __init__(
        self, signal: Signal, settings: MarkerSettings, clock: SampleClock, history_s: float
    ) -> None:
        self._clock = clock
        self._rate_hz = signal.rate_hz
        self._delay = round(settings.delay_s * signal.rate_hz)
        self._jumps = LoneJumps()
        self._light = None
        if settings.photodiode:
            self._photodiode = find_channels(signal, [settings.photodiode], "markers.photodiode")[0]
            self._light = Ring(history_s * signal.rate_hz)

    def push(self, samples: np.ndarray) -> None:
        if self._light is not None:
            self._light.write(samples[:, self._photodiode])

    def locate(self, trial: Trial, final: bool) -> None:
        """Give the trial its `onset` or its `problem`, if the samples so far can tell."""
        if trial.marked is None:
            trial.marked = trial.arrival if trial.pulse else self._marked_sample(trial, final)
        if trial.marked is None or trial.onset is not None or trial.problem:
            return
        expected = trial.marked + self._delay
        if self._light is None:
            trial.onset = expected
            return
        quiet = max(2, round(FLASH_BEFORE_S * self._rate_hz))
        start, stop = expected - quiet, expected + round(FLASH_AFTER_S * self._rate_hz)
        if stop <= self._light.count:
            flash = flash_onset(self._light.read(start, stop), quiet) if start >= 0 else None
            if flash is None:
                trial.problem = "the photodiode shows no flash"
            else:
                trial.onset = start + flash

    def _marked_sample(self, trial: Trial, final: bool) -> int | None:
        clock, here = self._clock, max(trial.arrival - 1, 0)
        if here >= clock.settled:
            return None
        if trial.stamp is None:
            trial.stamp = self._jumps.signal_time(trial.time, clock.time(here), clock.jumps_s(here))
        if (stamp := trial.stamp) is None:
            trial.problem = "the signal's stamps have jumped, and it is not clear that the markers' have"
            return None
        if trial.searched is None:
            if clock.time(here) - stamp > STALE_S:
                here += round(STALE_WAIT_S * self._rate_hz)
            if final:
                here = min(here, clock.count - 1)
            if here >= clock.settled:
                return None
            if (sample := self._look_back(trial, stamp, here)) is not None or trial.problem:
                return sample
            trial.searched = here
        sample = clock.find(stamp, trial.searched, clock.settled - 1)
        trial.searched = clock.settled - 1
        return None if sample is None else self._checked(trial, stamp, sample)

    def _look_back(self, trial: Trial, stamp: float, here: int) -> int | None:
        """After a jump back, two samples can have one time. The one nearer to the marker's arrival wins."""
        clock = self._clock
        ahead_s = stamp - clock.time(here)
        reach = round(self._rate_hz * (min(ahead_s, LATE_S) if ahead_s >= 0 else LATE_S))
        if (sample := clock.find(stamp, here, max(0, here - reach))) is not None:
            return self._checked(trial, stamp, sample)
        if ahead_s < 0 and here <= reach and abs(clock.time(0) - stamp) * self._rate_hz < 1:
            return 0
        if not abs(ahead_s) < OTHER_CLOCK_S:
            trial.problem = f"the marker and the signal are {abs(ahead_s):,.0f} s apart: their clocks differ"
        elif ahead_s < 0:
            trial.problem = f"the marker is {-ahead_s:.1f} s old, and there are no samples from then"
        return None

    def _checked(self, trial: Trial, stamp: float, sample: int) -> int:
        distance_s = abs(self._clock.time(sample) - stamp)
        if distance_s > 1 / self._rate_hz and self._clock.gap_within(sample - 1, sample + 2):
            trial.problem = "the marker falls where samples are missing"
        return sample
