"""What is in a file, as `inspect` shows it: all that a user needs to write settings, and anything odd."""

import zipfile
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from bci_zs.dsp.clock import Gap, SampleClock
from bci_zs.errors import InputError, listing
from bci_zs.io.archive import read_arrays
from bci_zs.io.data_kind import data_kind
from bci_zs.io.formats.bids import column_note
from bci_zs.io.formats.readers import format_name, open_file
from bci_zs.io.formats.timing import Epoched
from bci_zs.io.formats.xdf import SeveralSignalsError, role
from bci_zs.io.formats.xdf_file import XdfFile
from bci_zs.io.model_file import HEADER, load_model
from bci_zs.io.recording import Recording
from bci_zs.io.trial_table import read_trial_table
from bci_zs.online.channels import channel_names, check_limits, microvolts
from bci_zs.online.inputs import Montage
from bci_zs.online.onsets import Pulses
from bci_zs.online.vocabulary import Vocabulary
from bci_zs.settings import Settings
from bci_zs.stream import NEURAL_TYPES, Chunk
from calibration.data.montage import sample_pieces
from calibration.data.screening import guess_groups, screen

Summary = dict[str, Any]
STILL_S = 1.0  # EDF pads its last record with up to this much
STEP_S = 4.0  # of stamps, given to the clock at once


def inspect_file(path: Path, settings: Settings) -> Summary:
    """A JSON-ready summary. Every kind of file has the same keys, empty where they do not apply."""
    kind = data_kind([path])
    if kind == "fmri":
        found = _fmri(path, settings)
    elif kind == "table" or zipfile.is_zipfile(path):  # a model may have any name
        found = _model(path) if HEADER in read_arrays(path) else _trial_table(path)
    else:
        found = _recording(path, settings)
    keys = ("format", "rate_hz", "measured_rate_hz", "epochs", "samples", "duration_s", "features")
    empty: Summary = {"streams": [], "channels": [], "events": {}, "notes": []}
    return {"file": str(path)} | dict.fromkeys(keys) | empty | found


def _recording(path: Path, settings: Settings) -> Summary:
    notes = []
    try:
        recording = open_file(path, settings)
    except SeveralSignalsError as error:
        notes.append(f"{error} The one described here has id {error.largest}.")
        largest = settings.signal.model_copy(update={"stream": str(error.largest)})
        recording = open_file(path, settings.model_copy(update={"signal": largest}))
    summary: Summary = {"format": format_name(path), "samples": recording.n_samples}
    if isinstance(recording, Epoched):
        summary |= {"epochs": recording.n_epochs, "samples": recording.n_samples // recording.n_epochs}
    if summary["format"] == "XDF":
        summary["streams"] = _streams(path)
    notes += recording.notes
    texts = [marker.text for marker in recording.markers]
    if recording.n_samples and recording.signal.channels and recording.signal.rate_hz > 0:
        survey = _Survey(recording, settings)
        texts += survey.codes
        summary |= survey.timing() | {"channels": _channels(recording)}
        notes += survey.notes() + _signal_notes(recording, summary["channels"], settings)
    else:
        notes.append("The file holds no signal, so nothing can be trained or decoded from it.")
    if not texts:
        notes.append("There are no markers. If they are on a channel, name it in markers.channel.")
    return summary | {"events": _counts(texts), "notes": notes}


class _Survey:
    """One pass over a recording, with the engine's own clock and trigger detection."""

    def __init__(self, recording: Recording, settings: Settings) -> None:
        self._recording = recording
        self._rate_hz = recording.signal.rate_hz
        self.codes: list[str] = []
        self._gaps: list[Gap] = []
        self._blank = 0  # samples in which a channel is not a number
        self._still = 0  # samples in which no channel changes
        self._earliest, self._latest = np.inf, -np.inf
        self._first, self._last = 0.0, 0.0
        pulses = Pulses(recording.signal, settings.markers, Vocabulary((), settings.markers.map).codes)
        clock = SampleClock(self._rate_hz, 4 * STEP_S + 16 / self._rate_hz, settings.rejection.gap_s)
        step = int(STEP_S * self._rate_hz) + 1
        for samples, stamps in (item for item in recording.stream() if isinstance(item, Chunk)):
            self.codes += [marker.text for _, marker in pulses.push(samples, stamps)]
            self._blank += int((~np.isfinite(samples)).any(axis=1).sum())
            self._still += int((samples[1:] == samples[:-1]).all(axis=1).sum())
            self._earliest, self._latest = min(self._earliest, stamps.min()), max(self._latest, stamps.max())
            self._first, self._last = self._first if clock.count else stamps[0], stamps[-1]
            for start in range(0, len(stamps), step):
                clock.push(np.array(stamps[start : start + step]))
                self._collect_gaps(clock)

    def timing(self) -> Summary:
        n_samples = self._recording.n_samples
        span_s = self._last - self._first - sum(gap.seconds for gap in self._gaps)
        measured_hz = round(float((n_samples - 1) / span_s), 3) if span_s > 0 else None
        return {
            "rate_hz": self._rate_hz,
            "measured_rate_hz": measured_hz,
            "duration_s": n_samples / self._rate_hz,
        }

    def notes(self) -> list[str]:
        notes = []
        gaps = [f"{gap.seconds:+.3f} s after {gap.sample / self._rate_hz:.1f} s" for gap in self._gaps]
        if gaps and not isinstance(self._recording, Epoched):
            notes.append(f"The stamps jump ({listing(gaps, 4)}). Trials across a jump are rejected.")
        measured_hz = self.timing()["measured_rate_hz"]
        if measured_hz and abs(measured_hz / self._rate_hz - 1) > 0.001:
            notes.append(f"The stamps run at {measured_hz:g} Hz, not at the declared {self._rate_hz:g} Hz.")
        if self._blank:
            notes.append(f"Samples with a value that is not a number: {self._blank}.")
        if (still_s := self._still / self._rate_hz) > STILL_S and len(self._recording.signal.channels) > 3:
            notes.append(f"Every channel stands still for {still_s:,.1f} s in all, as if data were lost.")
        times = np.array([marker.time for marker in self._recording.markers])
        outside_s = np.abs(times - times.clip(self._earliest, self._latest + 1 / self._rate_hz))
        if count := int((outside_s > 1 / self._rate_hz).sum()):
            notes.append(f"Markers outside the signal's time: {count}, by up to {outside_s.max():,.1f} s.")
        return notes

    def _collect_gaps(self, clock: SampleClock) -> None:
        while gap := clock.gap_within(self._gaps[-1].sample if self._gaps else 0, clock.count):
            self._gaps.append(gap)


def _channels(recording: Recording) -> list[Summary]:
    signal = recording.signal
    faults = screen(signal, sample_pieces(recording))
    described = zip(signal.channels, channel_names(signal), guess_groups(signal), strict=True)
    return [
        {
            "name": name,
            "type": channel.type,
            "unit": channel.unit,
            "group": group,
            "left_out": faults.get(column),
        }
        for column, (channel, name, group) in enumerate(described)
    ]


def _signal_notes(recording: Recording, channels: list[Summary], settings: Settings) -> list[str]:
    signal, notes = recording.signal, []
    try:
        check_limits("The signal", signal.rate_hz, len(channels))
    except InputError as error:
        notes.append(str(error))
    neural = [channel for channel in channels if channel["type"] in NEURAL_TYPES]
    if faulty := [f"{channel['name']} ({channel['left_out']})" for channel in neural if channel["left_out"]]:
        notes.append(f"Training would leave out {listing(faulty)}. channels.keep overrules that.")
    if not any(channel.name for channel in signal.channels):
        notes.append("The channels have no labels, so a model matches them by position.")
    if not settings.signal.unit and any(not microvolts(channel["unit"]) for channel in neural):
        notes.append("Channels that declare no voltage unit count as microvolts. signal.unit sets another.")
    return notes


def _streams(path: Path) -> list[Summary]:
    return [
        {
            "id": stream.id,
            "name": stream.name,
            "type": stream.type,
            "role": role(stream),
            "format": stream.format,
            "channels": stream.n_channels,
            "rate_hz": stream.rate_hz,
            "samples": stream.n_samples,
            "host": stream.host,
        }
        for stream in XdfFile(path).streams.values()
    ]


def _trial_table(path: Path) -> Summary:
    table = read_trial_table(path)
    return {
        "format": "trial table",
        "features": table.features.shape[1],
        "events": _counts(table.labels.tolist()),
    }


def _fmri(path: Path, settings: Settings) -> Summary:
    """The file is read as training would read it, and what would stop training becomes a note."""
    from bci_zs.io.fmri.images import open_images
    from bci_zs.io.fmri.scans import read_scan

    (image,) = open_images([path])
    notes = [f"The grid has {' × '.join(map(str, image.shape))} voxels."]
    summary: Summary = {
        "format": "fMRI run" if image.is_run else "fMRI trials",
        "samples": image.n_volumes,
        "features": int(np.prod(image.shape)),
    }
    try:
        column = image.trials.label_column(settings.markers)
        summary["events"] = _counts(image.trials.texts(column))
        notes.append(column_note(image.trials.path, image.trials.rows, column))
        scan = read_scan(image, np.zeros(image.shape, bool), settings.fmri)
    except InputError as error:
        return summary | {"notes": [*notes, str(error)]}
    if scan.repetition_s:
        summary |= {"rate_hz": 1 / scan.repetition_s, "duration_s": image.n_volumes * scan.repetition_s}
    if outside := (~scan.covered(0)).sum():
        notes.append(f"Trials outside the run: {outside}.")
    return summary | {"notes": [*notes, *scan.notes]}


def _model(path: Path) -> Summary:
    model = load_model(path)
    summary = {"format": "model", "features": model.ranker.n_features, "notes": [model.describe()]}
    if isinstance(model.origin, Montage):
        channels = [{"name": name, "type": "used"} for name in model.origin.names]
        summary |= {"rate_hz": model.origin.rate_hz, "channels": channels}
    return summary


def _counts(texts: Iterable[str]) -> dict[str, int]:
    return dict(Counter(texts).most_common())
