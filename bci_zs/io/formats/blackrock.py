"""Blackrock NSx files: through mne from version 2.2, through neo before. Markers are in the .nev file."""

from dataclasses import replace
from pathlib import Path

import mne
import numpy as np

from bci_zs.io.formats.mne_raw import declared_units, raw_recording, with_annotations
from bci_zs.io.formats.timing import Timeline
from bci_zs.io.recording import Recording
from bci_zs.stream import Channel, Chunk, Signal
from bci_zs.stream_header import check_channel_count

PTP_TICKS_HZ = 10**9
BASE_RATE_HZ = 30_000
HEADER = np.dtype(
    [
        ("id", "S10"),
        ("size", "<u4"),
        ("text", "S272"),
        ("period", "<u4"),
        ("ticks_hz", "<u4"),
        ("date", "V16"),
        ("channels", "<u4"),
    ]
)
CHANNEL = np.dtype(
    [
        ("id", "V4"),
        ("label", "S16"),
        ("pin", "V2"),
        ("counts", "<i2", 2),
        ("range", "<i2", 2),
        ("unit", "S16"),
        ("filters", "V20"),
    ]
)
NEV_PACKETS = 2**16  # read at once


def read_blackrock(path: Path) -> Recording:
    with path.open("rb") as file:
        header = file.read(HEADER.itemsize)
    if header.startswith(b"NEURALSG"):
        recording, start_s = _read_version_21(path), 0.0
    elif (fields := np.frombuffer(header, HEADER)[0])["ticks_hz"] == PTP_TICKS_HZ:
        recording, start_s = _read_ptp(path, fields)
    else:
        raw = mne.io.read_raw_nsx(path, verbose="error")
        recording, start_s = raw_recording(path, raw, declared_units(raw)), raw.first_time
    channels = [replace(ch, type="misc") if "ainp" in ch.name else ch for ch in recording.signal.channels]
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
        counts: np.ndarray = np.fromfile(path, frame, stop - start, offset=offset)
        return Chunk(np.array(counts * gains, np.float32, order="C"), timeline.stamps(start, stop))

    notes = (
        []
        if has_gains
        else ["NSx 2.1 keeps its gains in a .nev file. There is none, so samples are raw counts."]
    )
    return Recording(Signal(path.name, timeline.rate_hz, channels), timeline.n_samples, read, notes=notes)


def _read_ptp(path: Path, header: np.void) -> tuple[Recording, float]:
    """Newer systems stamp every sample in nanoseconds, which mne misreads. Also gives the first stamp."""
    count, offset = int(header["channels"]), int(header["size"])
    check_channel_count(path, count)
    described = np.fromfile(path, CHANNEL, count, offset=HEADER.itemsize)
    gains = np.diff(described["range"].astype(float))[:, 0] / np.diff(described["counts"].astype(float))[:, 0]
    frame = np.dtype([("flag", "u1"), ("tick", "<u8"), ("length", "<u4"), ("counts", "<i2", (count,))])
    (first,) = np.fromfile(path, frame, 1, offset=offset)
    if first["length"] != 1:
        raise ValueError("it counts nanoseconds, but does not stamp every sample")

    def read(start: int, stop: int) -> Chunk:
        frames = np.fromfile(path, frame, stop - start, offset=offset + start * frame.itemsize)
        ticks = frames["tick"].astype(np.int64) - int(first["tick"])
        return Chunk((frames["counts"] * gains).astype(np.float32), ticks / PTP_TICKS_HZ)

    def text(field: bytes) -> str:
        return field.partition(b"\0")[0].decode("latin-1")

    channels = tuple(Channel(text(row["label"]), "seeg", text(row["unit"])) for row in described)
    signal = Signal(path.name, BASE_RATE_HZ / int(header["period"]), channels)
    n_samples = (path.stat().st_size - offset) // frame.itemsize
    return Recording(signal, n_samples, read), int(first["tick"]) / PTP_TICKS_HZ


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
