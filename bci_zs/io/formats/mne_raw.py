"""Continuous recordings that mne opens: BrainVision, and what all such formats share."""

import re
import warnings
from collections.abc import Sequence
from contextlib import redirect_stdout
from dataclasses import replace
from io import StringIO
from pathlib import Path
from typing import NamedTuple

import mne
import numpy as np

from bci_zs.io.failures import reading
from bci_zs.io.formats.timing import Timeline, with_markers
from bci_zs.io.recording import Recording
from bci_zs.stream import NEURAL_TYPES, TRIGGER, Channel, Chunk, Marker, Signal
from bci_zs.stream_header import type_from_label, value_text

# Annotations that say that the samples are not continuous there, as mne, EEGLAB and BrainVision write them.
SEAM = re.compile(r"bad_acq_skip|(bad |edge )?boundary|new segment/.*", re.IGNORECASE)
STRIP = 500  # samples


class Units(NamedTuple):
    """A file's own units. They are restored, or a code of 7 on a channel in microvolts would be 0.000007."""

    names: Sequence[str]
    factors: np.ndarray  # (channels,) what mne multiplied each by


def read_brainvision(path: Path) -> Recording:
    with warnings.catch_warnings(record=True, action="always") as caught, redirect_stdout(StringIO()):
        try:
            raw = mne.io.read_raw_brainvision(path, verbose="warning")
        except ValueError:
            if (markers := path.with_suffix(".vmrk")).is_file():
                with reading(markers, "a BrainVision marker file"):  # it gets the blame if it fails alone
                    mne.read_annotations(markers, sfreq=1.0)
            raise
    recording = raw_recording(path, raw, declared_units(raw))
    warned, notes = " ".join(str(each.message) for each in caught), list(recording.notes)
    if omitted := re.search(r"Omitted (\d+) annotation", warned):
        notes.append(f"The samples may be cut off: markers beyond their end are left out ({omitted[1]}).")
    if not recording.markers and not path.with_suffix(".vmrk").exists():
        notes.append("Its .vmrk file, which holds the markers, is missing.")
    return replace(recording, notes=notes)


def mne_signal(path: Path, info: mne.Info) -> Signal:
    """mne gives every voltage in volts, and calls a channel EEG when the file does not say what it is."""
    channels = []
    for description, kind in zip(info["chs"], info.get_channel_types(), strict=True):
        name = description["ch_name"].partition("\0")[0].strip()
        kind = type_from_label(name, kind) if kind in NEURAL_TYPES else kind
        in_volts = description["unit"] == mne.io.constants.FIFF.FIFF_UNIT_V and kind != TRIGGER
        channels.append(
            Channel(name, kind, "V" if in_volts else "", bad=description["ch_name"] in info["bads"])
        )
    return Signal(path.name, float(info["sfreq"]), tuple(channels))


def declared_units(raw: mne.io.BaseRaw) -> Units:
    """The units of a BrainVision or Blackrock header, which mne keeps but has no accessor for."""
    names = [raw._orig_units.get(name, "").replace("n/a", "") for name in raw.ch_names]
    return Units(names, np.array([channel["range"] for channel in raw.info["chs"]]))


def raw_recording(path: Path, raw: mne.io.BaseRaw, units: Units | None = None, margin: int = 0) -> Recording:
    """`margin` samples are read on both sides of each piece, for formats that mne resamples as it reads."""
    signal = mne_signal(path, raw.info)
    gains = np.ones(len(signal.channels), np.float32)
    if units:
        channels = [replace(ch, unit=name) for ch, name in zip(signal.channels, units.names, strict=True)]
        signal, gains = replace(signal, channels=tuple(channels)), (1 / units.factors).astype(np.float32)
    timeline = Timeline.unbroken(signal.rate_hz, int(raw.n_times))
    onsets = raw.annotations.onset - raw.first_time
    seams = _seams(raw.annotations, onsets, timeline)
    neural = [channel.type in NEURAL_TYPES for channel in signal.channels]

    def read(start: int, stop: int) -> Chunk:
        first = max(start - margin, 0)
        with reading(path, "a recording"):
            values = raw.get_data(start=first, stop=stop + margin, verbose="error")
        samples = _transposed(values[:, start - first : stop - first])
        samples *= gains
        for begin, end in seams[(seams[:, 1] > start) & (seams[:, 0] < stop)]:
            samples[max(begin - start, 0) : end - start, neural] = np.nan
        return Chunk(samples, timeline.stamps(start, stop))

    recording = Recording(signal, timeline.n_samples, read)
    if len(seams):
        times = ", ".join(f"{begin / signal.rate_hz:.2f}" for begin in seams[:5, 0])
        note = f"The recording was paused or spliced (at {times} s). Trials across such a place are rejected."
        recording = replace(recording, notes=[note])
    return with_annotations(recording, raw.annotations.description, onsets, timeline)


def with_annotations(
    recording: Recording, texts: Sequence[str] | np.ndarray, onsets: np.ndarray, timeline: Timeline
) -> Recording:
    markers = [Marker(value_text(str(text)), float(onset)) for text, onset in zip(texts, onsets, strict=True)]
    return with_markers(recording, markers, timeline.arrivals(onsets))


def _transposed(values: np.ndarray) -> np.ndarray:
    """(samples, channels) in float32. Strips that stay in the cache make this several times faster."""
    samples = np.empty(values.shape[::-1], np.float32)
    for start in range(0, len(samples), STRIP):
        samples[start : start + STRIP] = values[:, start : start + STRIP].T
    return samples


def _seams(annotations: mne.Annotations, onsets: np.ndarray, timeline: Timeline) -> np.ndarray:
    """The (first, last + 1) samples to blank at each break: all that mne made up, or else one."""
    spans = []
    for text, onset, duration in zip(annotations.description, onsets, annotations.duration, strict=True):
        if SEAM.fullmatch(text):
            made_up_s = duration if text.upper() == "BAD_ACQ_SKIP" else 0.0
            begin, end = timeline.arrivals(np.array([onset, onset + made_up_s]))
            if 1 < begin < timeline.n_samples:
                spans.append((begin, max(end, begin + 1)))
    return np.unique(np.array(spans, int).reshape(-1, 2), axis=0)
