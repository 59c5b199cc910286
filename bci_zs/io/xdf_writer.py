"""Writing XDF: a signal, its markers and the decoder's events, in the order in which they came."""

import itertools
import json
import struct
from collections.abc import Iterable
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from bci_zs.io.atomic import atomic_path
from bci_zs.io.recording import Recording
from bci_zs.online.events import EVENTS_TYPE, Event
from bci_zs.stream import Chunk, Marker, Signal
from bci_zs.stream_header import signal_to_xml

FILE_HEADER, STREAM_HEADER, SAMPLES, CLOCK_OFFSET, STREAM_FOOTER = 1, 2, 3, 4, 6
SIGNAL, MARKERS, EVENTS = 1, 2, 3

Entry = Chunk | Marker | Event


class XdfEncoder:
    """Turns entries into bytes: `header` once, `body` any number of times, then `footer`.

    Stamps are already on one clock, so each stream's clock offset is zero.
    """

    def __init__(self, signal: Signal, dtype: np.dtype) -> None:
        self._signal = signal
        self._dtype = np.dtype(dtype).newbyteorder("<")
        self._latest = 0.0  # an event is stamped with the newest sample before it
        self.spans: dict[
            int, tuple[float, float, int]
        ] = {}  # each stream's first stamp, last stamp and count

    def header(self) -> bytes:
        signal = self._signal
        kind = "double64" if self._dtype.name == "float64" else self._dtype.name
        streams = {
            SIGNAL: (signal.name, "EEG", len(signal.channels), signal.rate_hz, kind),
            MARKERS: ("markers", "Markers", 1, 0, "string"),
            EVENTS: ("bci-zs", EVENTS_TYPE, 1, 0, "string"),
        }
        parts = [b"XDF:", _chunk(FILE_HEADER, _xml({"version": "1.0", "writer": "bci-zs"}))]
        for stream, values in streams.items():
            fields = zip(
                ("name", "type", "channel_count", "nominal_srate", "channel_format"), values, strict=True
            )
            text = _xml(dict(fields), signal_to_xml(signal) if stream == SIGNAL else "<desc/>")
            parts.append(_chunk(STREAM_HEADER, struct.pack("<I", stream), text))
            parts.append(_chunk(CLOCK_OFFSET, struct.pack("<Idd", stream, 0, 0)))
        return b"".join(parts)

    def body(self, entries: Iterable[Entry]) -> bytes:
        parts = []
        for is_signal, run in itertools.groupby(entries, lambda entry: isinstance(entry, Chunk)):
            if is_signal:
                parts.append(self._samples([chunk for chunk in run if isinstance(chunk, Chunk)]))
            else:
                parts += [
                    self._text(MARKERS, *entry)
                    if isinstance(entry, Marker)
                    else self._text(EVENTS, json.dumps(entry), self._latest)
                    for entry in run
                ]
        return b"".join(parts)

    def footer(self) -> bytes:
        parts = []
        for stream in (SIGNAL, MARKERS, EVENTS):
            span = self.spans.get(stream, (0, 0, 0))
            fields = zip(("first_timestamp", "last_timestamp", "sample_count"), span, strict=True)
            parts.append(_chunk(STREAM_FOOTER, struct.pack("<I", stream), _xml(dict(fields))))
        return b"".join(parts)

    def _samples(self, chunks: list[Chunk]) -> bytes:
        stamps = np.concatenate([chunk.stamps for chunk in chunks])
        if not len(stamps):
            return b""
        values = (self._dtype, (len(self._signal.channels),))
        rows = np.empty(len(stamps), [("stamp_size", "u1"), ("stamp", "<f8"), ("values", *values)])
        rows["stamp_size"], rows["stamp"] = 8, stamps
        np.concatenate([chunk.samples for chunk in chunks], out=rows["values"])
        self._latest = float(stamps[-1])
        return self._stream_chunk(SIGNAL, float(stamps[0]), self._latest, len(rows), rows.tobytes())

    def _text(self, stream: int, text: str, time: float) -> bytes:
        data = text.encode()
        return self._stream_chunk(stream, time, time, 1, struct.pack("<BdBI", 8, time, 4, len(data)) + data)

    def _stream_chunk(self, stream: int, first: float, last: float, count: int, samples: bytes) -> bytes:
        first, _, before = self.spans.get(stream, (first, last, 0))
        self.spans[stream] = first, last, before + count
        return _chunk(SAMPLES, struct.pack("<IBI", stream, 4, count), samples)


def write_xdf(path: Path, recording: Recording) -> None:
    encoder = XdfEncoder(recording.signal, np.dtype(np.float32))
    with atomic_path(path) as scratch, scratch.open("wb") as file:
        file.write(encoder.header())
        for entry in recording.stream():
            file.write(encoder.body([entry]))
        file.write(encoder.footer())


def _chunk(tag: int, *content: bytes) -> bytes:
    return b"".join((struct.pack("<BQH", 8, 2 + sum(map(len, content)), tag), *content))


def _xml(fields: dict[str, object], description: str | None = None) -> bytes:
    info = ElementTree.Element("info")
    for tag, value in fields.items():
        ElementTree.SubElement(info, tag).text = str(value)
    if description:
        info.append(ElementTree.fromstring(description))
    return b'<?xml version="1.0"?>' + ElementTree.tostring(info, encoding="unicode").encode()
