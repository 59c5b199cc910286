"""mne and EEGLAB files, which hold either a continuous recording or epochs that were already cut."""

from dataclasses import replace
from pathlib import Path

import mne
import numpy as np

from bci_zs.io.archive import check_unpacked_size
from bci_zs.io.failures import reading
from bci_zs.io.formats.mne_raw import Units, mne_signal, raw_recording, with_annotations
from bci_zs.io.formats.timing import Epoched, Timeline
from bci_zs.io.recording import Recording
from bci_zs.settings import EpochSettings
from bci_zs.stream import TRIGGER, Chunk
from bci_zs.stream_header import value_text

PAUSE_S = 10.0  # between epochs laid end to end, so that no trial runs from one into the next


def read_fif(path: Path, wanted: EpochSettings) -> Recording:
    try:
        raw = mne.io.read_raw_fif(path, verbose="error")
    except ValueError as error:
        if "No raw data" not in str(error):
            raise
        epochs = mne.read_epochs(path, proj=False, preload=False, verbose="error")
        names = {code: name for name, code in epochs.event_id.items()}
        return _end_to_end(path, epochs, [names[code] for code in epochs.events[:, 2]], wanted)
    if path.suffix.lower() == ".gz":  # each piece would be unpacked from the start of the file
        check_unpacked_size(path, 8 * int(raw.n_times) * len(raw.ch_names))
        raw.load_data()
    try:
        raw.get_data(start=raw.n_times - 1)
    except ValueError:  # the last buffer of samples is incomplete
        whole = raw.n_times - round(raw.buffer_size_sec * raw.info["sfreq"])
        recording = raw_recording(path, raw.crop(tmax=(whole - 1) / raw.info["sfreq"]))
        note = f"The file is cut off: everything after {raw.duration:g} s is lost."
        return replace(recording, notes=[*recording.notes, note])
    return raw_recording(path, raw)


def read_eeglab(path: Path, wanted: EpochSettings) -> Recording:
    try:
        raw = mne.io.read_raw_eeglab(path, verbose="error")
    except TypeError as error:
        if "number of trials" not in str(error):
            raise
        labels = _locking_events(path)
        # mne would name each epoch after all the events in it, so it is given placeholders.
        events = np.column_stack(
            [np.arange(len(labels)), np.zeros(len(labels), int), np.ones(len(labels), int)]
        )
        return _end_to_end(
            path, mne.read_epochs_eeglab(path, events, {"1": 1}, verbose="error"), labels, wanted
        )
    factors = np.array([channel["cal"] for channel in raw.info["chs"]])
    return raw_recording(path, raw, Units(["uV"] * len(factors), factors))


def _locking_events(path: Path) -> list[str]:
    """For each epoch of an EEGLAB file, the type of the event nearest to its time zero."""
    from pymatreader import read_mat

    content = read_mat(path, variable_names=["EEG", "epoch", "trials"])
    content = content.get("EEG", content)
    epochs = content["epoch"]
    if not isinstance(epochs, dict) or "eventtype" not in epochs:
        return ["trial"] * int(content["trials"])
    labels = []
    for types, latencies in zip(epochs["eventtype"], epochs["eventlatency"], strict=True):
        types = types if isinstance(types, list) else np.ravel(types).tolist()
        labels.append(value_text(types[np.argmin(np.abs(np.ravel(latencies)))]) if types else "trial")
    return labels


def _end_to_end(path: Path, epochs: mne.BaseEpochs, labels: list[str], wanted: EpochSettings) -> Recording:
    signal = mne_signal(path, epochs.info)
    channels = [replace(ch, type="misc") if ch.type == TRIGGER else ch for ch in signal.channels]
    length, numbers = len(epochs.times), np.arange(len(labels))
    starts = numbers * (length / signal.rate_hz + PAUSE_S)
    timeline = Timeline(signal.rate_hz, len(labels) * length, numbers * length, starts)

    def read(start: int, stop: int) -> Chunk:
        first = start // length
        with reading(path, "a file of epochs"):
            values = epochs.get_data(item=slice(first, -(-stop // length)), verbose="error")
        samples = values.transpose(0, 2, 1).reshape(-1, len(channels))[
            start - first * length : stop - first * length
        ]
        return Chunk(np.ascontiguousarray(samples, dtype=np.float32), timeline.stamps(start, stop))

    begin_s, end_s = float(epochs.tmin), float(epochs.tmax) + 1 / signal.rate_hz
    note = f"The file holds {len(labels)} epochs, from {begin_s:.3g} to {end_s:.3g} s."
    if not begin_s <= 0 < end_s:
        note += " They must include time zero, where the marker is: shift their times."
    elif wanted.start_s < begin_s or wanted.stop_s > end_s + 1e-9:
        note += (
            f" Trials of {wanted.start_s:g} to {wanted.stop_s:g} s do not fit in them: "
            "set epoch.start_s and epoch.stop_s."
        )
    signal = replace(signal, channels=tuple(channels))
    recording = Epoched(signal, timeline.n_samples, read, notes=[note], n_epochs=len(labels))
    return with_annotations(recording, labels, starts - begin_s, timeline)
