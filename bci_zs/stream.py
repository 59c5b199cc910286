"""What a source delivers, live or from a file: a description of its signal, then chunks and markers."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

TRIGGER = "stim"
NEURAL_TYPES = frozenset({"eeg", "ecog", "seeg", "dbs"})


@dataclass(frozen=True)
class Channel:
    name: str  # empty where the source gives no labels
    type: str = "eeg"  # mne's words: eeg, ecog, seeg, dbs, stim, eog, ecg, emg, misc...
    unit: str = ""  # of the samples as delivered, such as "V" or "microvolts"; empty if undeclared
    group: str = ""  # the grid or strip, where the source declares it
    bad: bool = False


@dataclass(frozen=True)
class Signal:
    name: str
    rate_hz: float  # nominal
    channels: tuple[Channel, ...]

    @property
    def labelled(self) -> bool:
        return any(channel.name for channel in self.channels)


class Chunk(NamedTuple):
    samples: np.ndarray  # (samples, channels)
    stamps: np.ndarray  # (samples,) float64 seconds on the markers' clock, not smoothed


class Marker(NamedTuple):
    text: str
    time: float


class Measured(NamedTuple):
    """A trial that is features already, with its marker: a row of a trial table, or fMRI."""

    features: np.ndarray
    text: str
    time: float


Item = Chunk | Marker | Measured
