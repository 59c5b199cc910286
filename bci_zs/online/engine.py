"""The engine: chunks and markers in, events out. Live runs, replay and tests differ only in the source."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from bci_zs.dsp.features import Features
from bci_zs.dsp.filters import feature_rate
from bci_zs.errors import InputError
from bci_zs.online.channels import match_channels
from bci_zs.online.epochs import Epoch, Epochs
from bci_zs.online.events import Event
from bci_zs.online.messages import Detail
from bci_zs.online.model import Model
from bci_zs.online.quality import Quality, ScaleCheck, channel_levels
from bci_zs.online.scoring import Scorer
from bci_zs.settings import MarkerSettings
from bci_zs.stream import Signal


class Engine:
    def __init__(self, scorer: Scorer, signal: Signal, every_s: float | None = None) -> None:
        """With `every_s`, the latest window is also ranked that often, with no marker."""
        if every_s is not None and not 0 < every_s < np.inf:
            raise InputError(
                f"Sliding rankings need a positive number of seconds between them, not {every_s}."
            )
        model, montage = scorer.model, scorer.model.montage
        columns = match_channels(signal, montage.labels, montage.columns, montage.rate_hz)
        self.scorer = scorer
        self.signal = signal = montage.with_true_units(signal)
        self.left_out: list[str] = []  # the channels that the latest ranking had to do without
        self.epochs = Epochs(signal, columns, model.settings, scorer.vocabulary, montage.rate_hz, every_s)
        self.epochs.trials = scorer.ranked + scorer.rejected
        self._quality = Quality(montage.levels, model.settings.rejection)
        self.scale = ScaleCheck(montage.levels)
        self._features = Features(
            model.settings, feature_rate(montage.rate_hz), montage.names, montage.groups
        )
        uses_band = model.ranker.used < model.layout.band_columns.stop
        self._needs_bands, self._needs_waveform = bool(uses_band.any()), not uses_band.all()

    def push(self, samples: ArrayLike, stamps: ArrayLike | None = None) -> list[Event]:
        """Take a chunk (samples, channels). Without stamps, time is counted from 0 at the nominal rate."""
        samples = np.asarray(samples)
        if stamps is None:
            stamps = (self.epochs.clock.count + np.arange(len(np.atleast_1d(samples)))) / self.signal.rate_hz
        events = self._decode(self.epochs.push(samples, np.asarray(stamps)))
        if not self.scale.passed:
            self.scale.look(self.epochs.filters.rows)
        return events

    def mark(self, text: object, time: float) -> list[Event]:
        """Take a marker, early or late. `time` is on the stamps' clock."""
        return self._decode(self.epochs.mark(str(text), time))

    def settle(self) -> list[Event]:
        """The signal has paused. Old markers, which wait for a few more samples, stop waiting."""
        return self._decode(self.epochs.settle())

    def finish(self) -> list[Event]:
        """The signal has ended. Trials that are still open are rejected."""
        return self._decode(self.epochs.finish())

    def set_candidates(self, names: Sequence[str], rows: np.ndarray | None = None) -> None:
        """Rank these classes from now on. New ones need `rows`: their attributes, in the model's order."""
        self.scorer.set_candidates(names, rows)

    def detail(self) -> Detail:
        """What the window shows beside the latest ranking."""
        if not self._needs_bands:
            self._features.compute_bands()
            self._features.blank(~self._quality.usable)
        return self.scorer.detail(self._features.vector)

    def _decode(self, epochs: Iterable[Epoch]) -> list[Event]:
        events: list[Event] = []
        for trial, rows in epochs:
            problem = trial.problem if rows is None else self._quality.judge(rows)
            if problem:
                events += self.scorer.reject(trial, problem)
            elif rows is not None:
                self._extract(rows)
                events += self.scorer.rank(self._features.vector, trial, self.left_out)
        return events

    def _extract(self, rows: np.ndarray) -> None:
        features, usable = self._features, self._quality.usable
        features.load(rows, usable)
        if self._needs_bands:
            features.compute_bands()
        if self._needs_waveform:
            features.compute_waveform()
        self.left_out = []
        if self._quality.n_unusable:
            features.blank(~usable)
            self.left_out = [features.layout.channels[channel] for channel in np.flatnonzero(~usable)]


def warm_up(model: Model) -> None:
    """Load every kernel, so that nothing compiles after a run says that it is ready."""
    unmarked = model.settings.model_copy(update={"markers": MarkerSettings()})  # those may name new channels
    Engine(Scorer(model.with_settings(unmarked)), model.signal()).detail()
    channel_levels(np.zeros((2, 1), np.float32))
