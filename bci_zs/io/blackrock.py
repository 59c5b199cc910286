"""Blackrock NSx files: through mne from version 2.2, through neo before. Markers are in the .nev file."""

from dataclasses import replace
from pathlib import Path

import mne
import numpy as np

from bci_zs.io.mne_raw import raw_recording, with_annotations
from bci_zs.io.recording import Recording
from bci_zs.io.timing import Timeline
from bci_zs.stream import Channel, Chunk, Signal
from bci_zs.stream_header import check_channel_count

NEV_PACKETS = 2**16  # read at once


def read_blackrock(path: Path) -> Recording:
    with path.open("rb") as file:
        is_old = file.read(8) == b"NEURALSG"
    if is_old:
        recording, start_s = _read_version_21(path), 0.0
    else:
        raw = mne.io.read_raw_nsx(path, verbose="error")
        recording, start_s = raw_recording(path, raw), raw.first_time
        channels = [
            replace(ch, type="misc") if ch.name.startswith("ainp") else ch for ch in recording.signal.channels
        ]
        recording = replace(recording, signal=replace(recording.signal, channels=tuple(channels)))
    if not path.with_suffix(".nev").is_file():
        return recording
    times, codes = _digital_inputs(path.with_suffix(".nev"))
    texts = [*(marker.text for marker in recording.markers), *map(str, codes)]
    onsets = np.concatenate([[marker.time for marker in recording.markers], times - start_s])
    return with_annotations(
        recording, texts, onsets, Timeline.unbroken(recording.signal.rate_hz, recording.n_samples)
    )


def _read_version_21(path: Path) -> Recording:
    from neo.rawio import BlackrockRawIO

    has_gains = path.with_suffix(".nev").is_file()
    reader = BlackrockRawIO(str(path.with_suffix("")), nsx_to_load=int(path.suffix[-1]), load_nev=has_gains)
    reader.logger.disabled = True
    reader.parse_header()
    described = reader.header["signal_channels"]
    check_channel_count(path, len(described))
    timeline = Timeline.unbroken(
        float(reader.get_signal_sampling_rate(0)), int(reader.get_signal_size(0, 0, 0))
    )
    channels = tuple(
        Channel(str(row["name"]), "seeg", str(row["units"]) if has_gains else "") for row in described
    )
    gains = described["gain"] if has_gains else 1
    frame, first_byte = np.dtype(("<i2", (len(channels),))), 32 + 4 * len(channels)  # after the channels' ids

    def read(start: int, stop: int) -> Chunk:
        offset = first_byte + start * frame.itemsize
        counts = np.fromfile(path, frame, stop - start, offset=offset)
        return Chunk(np.array(counts * gains, np.float32, order="C"), timeline.stamps(start, stop))

    notes = (
        []
        if has_gains
        else ["NSx 2.1 keeps its gains in a .nev file. There is none, so samples are raw counts."]
    )
    return Recording(Signal(path.name, timeline.rate_hz, channels), timeline.n_samples, read, notes=notes)


def _digital_inputs(path: Path) -> tuple[np.ndarray, np.ndarray]:
    """The time and value of each word other than zero on the digital input port: the packets with id 0."""
    with path.open("rb") as file:
        header = file.read(24)
        header_bytes, packet_bytes, ticks_hz = np.frombuffer(header, "<u4", 3, offset=12).tolist()
        tick = "<u8" if header[8] >= 3 else "<u4"
        fields = np.dtype([("tick", tick), ("id", "<u2"), ("reason", "<u2"), ("value", "<u2")])
        packet = np.dtype([*fields.descr, ("rest", f"V{packet_bytes - fields.itemsize}")])
        file.seek(header_bytes)
        words = [np.zeros(0, packet)]
        while len(packets := np.fromfile(file, packet, NEV_PACKETS)):
            words.append(packets[(packets["id"] == 0) & (packets["value"] != 0)])
    found = np.concatenate(words)
    return found["tick"] / ticks_hz, found["value"]
