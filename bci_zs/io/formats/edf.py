"""EDF, BDF and GDF through mne, with what it leaves out: other units, pauses and cut-off files."""

import io
import re
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import mne
import numpy as np

from bci_zs.io.formats.mne_raw import Units, raw_recording, with_annotations
from bci_zs.io.formats.timing import Timeline
from bci_zs.io.recording import Recording
from bci_zs.stream import Chunk, Signal
from bci_zs.stream_header import check_channel_count

ANNOTATIONS = ("EDF Annotations", "BDF Annotations")
MICRO = re.compile("^(Âµ|Î¼|\x83\xca)")  # in UTF-8 or Shift JIS, in a header that should be ASCII
GDF_UNITS = {4256: "V", 4274: "mV", 4275: "uV", 4276: "nV"}
TRIGGER_BITS = 0xFFFF  # BioSemi keeps the amplifier's own state in the bits above


class Header(NamedTuple):
    labels: list[str]
    units: list[str]
    counts: np.ndarray  # (channels,) samples in each record
    n_records: int  # -1 if the recording was never closed
    record_s: float
    sample_bytes: int
    paused: bool  # EDF+D: each record has a time of its own


def read_edf(path: Path) -> Recording:
    header = _read_header(path)
    signals = [index for index, label in enumerate(header.labels) if label not in ANNOTATIONS]
    if not signals:
        nothing = Recording(
            Signal(path.name, 0.0, ()), 0, lambda start, stop: Chunk(np.zeros((0, 0)), np.zeros(0))
        )
        found = mne.read_annotations(path)
        return with_annotations(nothing, found.description, found.onset, Timeline.unbroken(1.0, 0))
    counts = header.counts[signals]
    mixed = bool((counts != counts.max()).any())
    raw = _open(path, header)
    units = _units(raw, [header.units[index] for index in signals])
    recording = raw_recording(path, raw, units, margin=2 * round(raw.info["sfreq"]) if mixed else 0)
    notes = list(recording.notes)
    if mixed:
        notes.append(f"Channels recorded at a lower rate are resampled: {(counts < counts.max()).sum()}.")
    n_records = recording.n_samples // int(counts.max())
    if n_records < header.n_records:
        lost_s = (header.n_records - n_records) * header.record_s
        notes.append(f"The file is cut off: the last {lost_s:g} s that its header announces are lost.")
    if header.paused:
        recording = _with_pauses(path, recording, header, n_records)
    if header.sample_bytes == 3:
        recording = _without_status_bits(recording)
    return replace(recording, notes=notes)


def read_gdf(path: Path) -> Recording:
    try:
        raw = mne.io.read_raw_gdf(path, verbose="error")
    except IndexError:  # mne takes the event table for granted; a zero byte says that there is none
        raw = mne.io.read_raw_gdf(io.BytesIO(path.read_bytes() + b"\0"), preload=True, verbose="error")
    count = len(raw.ch_names)
    with path.open("rb") as file:
        version = float(file.read(8)[4:])
        file.seek(256 + 96 * count)
        if version < 1.9:
            units = _fields(file.read(8 * count), 8)
        else:
            texts, codes = _fields(file.read(6 * count), 6), np.frombuffer(file.read(2 * count), "<u2")
            units = [GDF_UNITS.get(code, text) for text, code in zip(texts, codes.tolist(), strict=True)]
    return raw_recording(path, raw, _units(raw, units))


def _read_header(path: Path) -> Header:
    with path.open("rb") as file:
        fixed = file.read(256)
        if len(fixed) < 256 or not fixed[252:256].strip(b" \0").isdigit():
            raise ValueError("it has no EDF header")
        count = int(fixed[252:256].strip(b" \0"))
        check_channel_count(path, count)
        rest = file.read(256 * count)
    if len(rest) < 256 * count:
        raise ValueError("it ends inside its header")
    n_records, record_s = _fields(fixed[236:252], 8)
    return Header(
        labels=_fields(rest[: 16 * count], 16),
        units=_fields(rest[96 * count : 104 * count], 8),
        counts=np.array(_fields(rest[216 * count : 224 * count], 8), int),
        n_records=int(n_records),
        record_s=float(record_s),
        sample_bytes=3 if fixed[0] == 0xFF else 2,
        paused=fixed[195:197] == b"+D",
    )


def _fields(content: bytes, width: int) -> list[str]:
    fields = (content[start : start + width] for start in range(0, len(content), width))
    return [field.decode("latin-1").partition("\0")[0].strip() for field in fields]


def _open(path: Path, header: Header) -> mne.io.BaseRaw:
    if (header.sample_bytes == 3) != (path.suffix.lower() == ".bdf"):
        raise ValueError(
            f"its header says that its name should end in {'.bdf' if header.sample_bytes == 3 else '.edf'}"
        )
    read = mne.io.read_raw_bdf if header.sample_bytes == 3 else mne.io.read_raw_edf
    raw = read(path, encoding="latin-1", verbose="error")  # any byte is Latin-1, so no annotation can fail
    raw.annotations.rename({text: _utf8(text.encode("latin-1")) for text in set(raw.annotations.description)})
    return raw


def _utf8(text: bytes) -> str:
    return text.decode("utf-8", errors="replace")


def _units(raw: mne.io.BaseRaw, names: list[str]) -> Units:
    """mne converts only some spellings to volts, and says nowhere public which it took."""
    return Units([MICRO.sub("u", name) for name in names], raw._raw_extras[0]["units"])


def _with_pauses(path: Path, recording: Recording, header: Header, n_records: int) -> Recording:
    """Each record's annotations start with its time. mne would run the records together."""
    edges = np.concatenate([[0], np.cumsum(header.counts)]) * header.sample_bytes
    columns = [index for index, label in enumerate(header.labels) if label in ANNOTATIONS]
    starts, onsets, texts = [], [], []
    with path.open("rb") as file:
        for record in range(n_records):
            lists = []
            for column in columns:
                file.seek(256 * (1 + len(header.labels)) + record * edges[-1] + edges[column])
                content = file.read(edges[column + 1] - edges[column])
                lists += re.findall(rb"([+-][\d.]+)(?:\x15[\d.]*)?\x14([^\0]*)", content)
            starts.append(float(lists[0][0]))
            for onset, words in lists:
                found = [_utf8(word) for word in words.split(b"\x14") if word]
                texts += found
                onsets += [float(onset)] * len(found)
    firsts = np.arange(n_records) * (recording.n_samples // n_records)
    timeline = Timeline(recording.signal.rate_hz, recording.n_samples, firsts, np.array(starts) - starts[0])

    def read(start: int, stop: int) -> Chunk:
        return Chunk(recording.read(start, stop).samples, timeline.stamps(start, stop))

    return with_annotations(replace(recording, read=read), texts, np.array(onsets) - starts[0], timeline)


def _without_status_bits(recording: Recording) -> Recording:
    status = [channel.name.lower() == "status" for channel in recording.signal.channels]

    def read(start: int, stop: int) -> Chunk:
        chunk = recording.read(start, stop)
        chunk.samples[:, status] = chunk.samples[:, status].astype(int) & TRIGGER_BITS
        return chunk

    return replace(recording, read=read)
