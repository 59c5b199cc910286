"""Cutting epochs at markers: the one path by which training, replay and live runs get their trials."""

from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from bci_zs.dsp.clock import SampleClock
from bci_zs.dsp.features import epoch_rows
from bci_zs.dsp.filters import Filters, feature_rate
from bci_zs.errors import InputError
from bci_zs.names import name_key
from bci_zs.online.channels import channel_gains, check_limits
from bci_zs.online.onsets import LATE_S, Onsets, Pulses, Trial
from bci_zs.online.vocabulary import BAD, TRIAL, Vocabulary
from bci_zs.settings import Settings
from bci_zs.stream import Marker, Signal

BLOCK_S = 4.0  # longer chunks are taken in parts, so that no ring is overrun
RECENT_TRIALS = 64  # how far back a pulse and a marker of one trial are matched


class Epoch(NamedTuple):
    trial: Trial
    rows: np.ndarray | None  # (rows, channels), valid until the next chunk; None if `trial.problem` says why


class Epochs:
    """Chunks and markers in, exactly one `Epoch` for each trial marker out."""

    def __init__(
        self,
        signal: Signal,
        columns: np.ndarray,
        settings: Settings,
        vocabulary: Vocabulary,
        trained_rate_hz: float,
        every_s: float | None = None,
    ) -> None:
        check_limits(signal.name, signal.rate_hz, len(signal.channels))
        epoch = settings.epoch
        history_s = (
            LATE_S
            + 2 * BLOCK_S
            + max(epoch.stop_s, 0)
            - min(epoch.start_s, 0)
            + abs(settings.markers.delay_s)
        )
        gains = channel_gains(signal, settings.signal.unit)[columns]
        self._vocabulary = vocabulary
        self.trials = 0  # the number of the latest one
        self.retracted: set[int] = set()  # the trials that a `bad` marker followed
        self.clock = SampleClock(signal.rate_hz, history_s, settings.rejection.gap_s)
        self.filters = Filters(
            signal.rate_hz, len(signal.channels), columns, gains, settings.signal.mains_hz, history_s
        )
        self._onsets = Onsets(signal, settings.markers, self.clock, history_s)
        self._pulses = Pulses(signal, settings.markers, vocabulary.codes)
        self._signal = signal
        self._block = int(BLOCK_S * signal.rate_hz)
        self._lead = round(epoch.start_s * signal.rate_hz)
        self.rows = epoch_rows(epoch, feature_rate(trained_rate_hz))
        self._length = int(self.rows * self.filters.samples_per_row)
        self._target_key = name_key(settings.decision.marker)
        self._stride = None if every_s is None else max(1.0, every_s * signal.rate_hz)
        self._slides = self._targets = 0
        self._pending: list[Trial] = []
        self._recent: deque[Trial] = deque(maxlen=RECENT_TRIALS)

    def mark(self, text: str, time: float) -> Iterator[Epoch]:
        self._admit(Marker(text, time), self.clock.count, pulse=False)
        yield from self._complete()

    def push(self, samples: np.ndarray, stamps: np.ndarray) -> Iterator[Epoch]:
        if samples.shape != (len(stamps), len(self._signal.channels)):
            raise InputError(
                f"A chunk of shape {samples.shape} came with {len(stamps)} stamps; it must be "
                f"(samples, {len(self._signal.channels)} channels) with one stamp a sample."
            )
        for start in range(0, len(stamps), self._block):
            part = samples[start : start + self._block]
            times = np.array(stamps[start : start + self._block], np.float64)
            first = self.clock.count
            self.clock.push(times)
            self.filters.push(np.array(part, np.float32, order="C"), times)
            self._onsets.push(part)
            for index, marker in self._pulses.push(part, times) if self._pulses.columns else ():
                self._admit(marker, first + index, pulse=True)
            yield from self._complete()

    def finish(self) -> Iterator[Epoch]:
        """The signal has ended: give the last whole epochs, and a reason for each trial that is left."""
        self.clock.finish()
        yield from self._complete(final=True)
        for trial in self._pending:
            if (ahead_s := trial.time - self.clock.time(self.clock.count - 1)) > LATE_S and self.clock.count:
                trial.problem = trial.problem or f"the marker is {ahead_s:,.0f} s after the last sample"
            trial.problem = trial.problem or "the signal ended before the epoch did"
            yield Epoch(trial, None)
        self._pending = []

    def _admit(self, marker: Marker, arrival: int, pulse: bool) -> None:
        label = self._vocabulary.label(marker.text)
        if label is None:
            key = self._vocabulary.translate(marker.text)
            if key == self._target_key:
                self._targets += 1
            elif key == BAD:
                self.retracted.add(self.trials)
            else:
                self._vocabulary.ignore(marker.text)
            return
        trial = Trial(self.trials + 1, float(marker.time), None if label == TRIAL else label, arrival, pulse)
        trial.target = self._targets
        if not any((pulse or other.pulse) and trial.repeats(other) for other in self._recent):
            self.trials += 1
            self._pending.append(trial)
            self._recent.append(trial)

    def _complete(self, final: bool = False) -> Iterator[Epoch]:
        """The epochs whose last sample is in, in the order in which that happened."""
        due: list[tuple[int, Trial]] = []
        waiting = []
        for trial in self._pending:
            self._onsets.locate(trial, final)
            if trial.problem:
                due.append((trial.arrival, trial))
            elif trial.onset is not None and self._is_in(trial.onset + self._lead):
                due.append((max(trial.arrival, trial.onset + self._lead + self._length), trial))
            else:
                waiting.append(trial)
        self._pending = waiting
        while self._stride and self._is_in(start := round(self._slides * self._stride)):
            self._slides += 1
            time = self.clock.time(start) - self._lead / self._signal.rate_hz
            due.append((start + self._length, Trial(None, time, None, start, onset=start - self._lead)))
        due.sort(key=lambda entry: entry[0])
        for _, trial in due:
            yield Epoch(trial, self._cut(trial))

    def _first_row(self, start: int) -> int:
        return round(start / self.filters.samples_per_row)

    def _is_in(self, start: int) -> bool:
        return (
            start + self._length <= self.clock.trusted
            and start < self.clock.settled
            and self._first_row(start) + self.rows <= self.filters.rows.count
        )

    def _cut(self, trial: Trial) -> np.ndarray | None:
        if trial.problem or trial.onset is None:
            return None
        start = trial.onset + self._lead
        stop = start + self._length
        if start < 0:
            trial.problem = "the epoch starts before the signal does"
        elif gap := self.clock.gap_within(min(start, trial.onset), max(stop, trial.onset + 1)):
            size = (
                f"{abs(gap.seconds):.1f} s" if abs(gap.seconds) >= 1 else f"{1000 * abs(gap.seconds):.0f} ms"
            )
            trial.problem = (
                f"{size} of samples missing" if gap.seconds > 0 else f"the stamps jump back by {size}"
            )
        else:
            return self.filters.rows.read(self._first_row(start), self._first_row(start) + self.rows)
        return None
