"""Cutting epochs at markers: the one path by which training, replay and live runs get their trials."""

from collections import deque
from collections.abc import Iterable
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
        self._rate_hz, self._width = signal.rate_hz, len(signal.channels)
        self._block = int(BLOCK_S * signal.rate_hz)
        self._lead = round(epoch.start_s * signal.rate_hz)
        self.rows = epoch_rows(epoch, feature_rate(trained_rate_hz))
        self._length = int(self.rows * self.filters.samples_per_row)
        self._span = min(self._lead, 0), max(self._lead + self._length, 1)  # the epoch and its onset
        self._target_key = name_key(settings.decision.marker)
        self._stride = None if every_s is None else max(1.0, every_s * signal.rate_hz)
        self._slides = self._targets = 0
        self._pending: list[Trial] = []
        self._recent: deque[Trial] = deque(maxlen=RECENT_TRIALS)

    def mark(self, text: str, time: float) -> Iterable[Epoch]:
        self._admit(Marker(text, time), self.clock.count, pulse=False)
        return self._complete()

    def push(self, samples: np.ndarray, stamps: np.ndarray) -> Iterable[Epoch]:
        """A long chunk is taken part by part, as the result is gone through."""
        count, block = stamps.size, self._block
        if stamps.ndim != 1 or samples.shape != (count, self._width):
            raise InputError(
                f"A chunk of shape {samples.shape} came with stamps of shape {stamps.shape}; it must be "
                f"(samples, {self._width} channels) with one stamp a sample."
            )
        if 0 < count <= block:
            return self._take(samples, stamps)
        parts = (slice(start, start + block) for start in range(0, count, block))
        return (epoch for part in parts for epoch in self._take(samples[part], stamps[part]))

    def settle(self) -> Iterable[Epoch]:
        """No samples are coming for now, so late markers wait for none."""
        return self._complete(final=True)

    def finish(self) -> Iterable[Epoch]:
        """The signal has ended: give the last whole epochs, and a reason for each trial that is left."""
        clock = self.clock
        clock.finish()
        epochs = self._complete(final=True)
        for trial in self._pending:
            if clock.count and (ahead_s := trial.time - clock.time(clock.count - 1)) > LATE_S:
                trial.problem = f"the marker is {ahead_s:,.0f} s after the last sample"
            else:
                trial.problem = "the signal ended before the epoch did"
            epochs.append(Epoch(trial, None))
        self._pending = []
        return epochs

    def _take(self, samples: np.ndarray, stamps: np.ndarray) -> list[Epoch]:
        first = self.clock.count
        self.clock.push(stamps)
        self.filters.push(samples, stamps)
        self._onsets.push(samples)
        if self._pulses.columns:
            for index, marker in self._pulses.push(samples, stamps):
                self._admit(marker, first + index, pulse=True)
        return self._complete()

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

    def _complete(self, final: bool = False) -> list[Epoch]:
        """The epochs whose last sample is in, in the order in which that happened."""
        due, waiting = [], []
        for trial in self._pending:
            self._onsets.locate(trial, final)
            if trial.problem:
                due.append(Epoch(trial, None))
            elif trial.onset is not None and self._is_in(trial.onset + self._lead):
                due.append(self._cut(trial, trial.onset))
            else:
                waiting.append(trial)
        self._pending = waiting
        while self._stride and self._is_in(start := int(self._slides * self._stride + 0.5)):
            self._slides += 1
            window = Trial(None, self.clock.time(start) - self._lead / self._rate_hz, None, start)
            window.onset = start - self._lead
            due.append(self._cut(window, window.onset))
        if len(due) > 1:
            due.sort(key=self._due_at)
        return due

    def _due_at(self, epoch: Epoch) -> int:
        trial = epoch.trial
        if trial.onset is None:
            return max(trial.arrival, trial.marked or 0)
        return max(trial.arrival, trial.onset + self._lead + self._length)

    def _first_row(self, start: int) -> int:
        return int(start / self.filters.samples_per_row + 0.5)

    def _is_in(self, start: int) -> bool:
        return (
            start + self._length <= self.clock.trusted
            and start < self.clock.settled
            and self._first_row(start) + self.rows <= self.filters.rows.count
        )

    def _cut(self, trial: Trial, onset: int) -> Epoch:
        start = onset + self._lead
        if start < 0:
            trial.problem = "the epoch starts before the signal does"
        elif gap := self.clock.gap_within(onset + self._span[0], onset + self._span[1]):
            trial.problem = gap.describe()
        else:
            row = self._first_row(start)
            return Epoch(trial, self.filters.rows.read(row, row + self.rows))
        return Epoch(trial, None)
