"""The XDF container: an index of a file's chunks, from which samples are read in pieces.

A file is "XDF:" and then chunks of [length][tag][stream id][content]. A chunk of samples holds a count,
and then for each sample a flag, a stamp if the flag is set, and the values.
"""

import gzip
import io
import struct
from array import array
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import BinaryIO, NamedTuple
from xml.etree import ElementTree

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from bci_zs.errors import InputError
from bci_zs.io.archive import check_unpacked_size
from bci_zs.jit import kernel

FILE_HEADER, STREAM_HEADER, SAMPLES, CLOCK_OFFSET, BOUNDARY, STREAM_FOOTER = range(1, 7)
BOUNDARY_BYTES = bytes.fromhex("43a546dccbf5410fb30ed5467383cbe4")
BLOCK_BYTES = 2**22
DTYPES = {"int8": "i1", "int16": "<i2", "int32": "<i4", "int64": "<i8", "float32": "<f4", "double64": "<f8"}


@dataclass
class Stream:
    id: int
    xml: str
    name: str
    type: str
    format: str
    rate_hz: float
    n_channels: int
    host: str
    chunks: array = field(default_factory=partial(array, "q"))  # start, end and sample count of each
    offsets: list[tuple[int, float, float]] = field(default_factory=list)  # file position, time, offset
    n_samples: int = 0
    closed: bool = False

    @property
    def period_s(self) -> float:
        return 1 / self.rate_hz if self.rate_hz > 0 else 0.0

    @property
    def sample_bytes(self) -> int:
        """Of the values of one sample; for text, the fewest possible."""
        return self.n_channels * (2 if self.format == "string" else np.dtype(DTYPES[self.format]).itemsize)


class SampleIndex(NamedTuple):
    positions: np.ndarray  # (samples,) where in the file each sample's values start
    stamps: np.ndarray  # (samples,) on the sender's clock


class XdfFile:
    """Opening reads the headers and skips the samples. `notes` says what was lost to damage."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.writer = ""
        self.streams: dict[int, Stream] = {}
        self.notes: list[str] = []
        self._open = _opener(path)
        with self._open() as file:
            if file.read(4) != b"XDF:":
                raise InputError(f"{path} is not an XDF file: it does not start with 'XDF:'.")
            self._scan(file)

    def locate(self, stream: Stream) -> SampleIndex:
        """Find every sample of a numeric stream."""
        chunks = np.array(stream.chunks, dtype=np.int64).reshape(-1, 3)
        firsts = np.concatenate([[0], np.cumsum(chunks[:, 2])])
        positions, stamps = np.empty(stream.n_samples, np.int64), np.empty(stream.n_samples)
        sample, cursor = 0, int(chunks[0, 0]) if len(chunks) else 0
        block = np.zeros(BLOCK_BYTES, np.uint8)
        with self._open() as file:
            while sample < stream.n_samples:
                file.seek(cursor)
                file.readinto(block)  # type: ignore[attr-defined]
                sample, cursor = _walk(
                    block,
                    cursor,
                    sample,
                    chunks,
                    firsts,
                    stream.sample_bytes,
                    stream.period_s,
                    positions,
                    stamps,
                )
        whole = (positions > 0) & np.isfinite(stamps)
        if whole.all():
            return SampleIndex(positions, stamps)
        self.notes.append(f"{(~whole).sum()} damaged samples of the stream '{stream.name}' are left out.")
        return SampleIndex(positions[whole], stamps[whole])

    def values(self, stream: Stream, positions: np.ndarray) -> np.ndarray:
        """The (samples, channels) at `positions`, in the stream's own number format."""
        width = stream.sample_bytes
        rows = np.empty((len(positions), width), np.uint8)
        done = 0
        with self._open() as file:
            while done < len(positions):
                start = int(positions[done])
                stop = int(np.searchsorted(positions, start + 2 * BLOCK_BYTES))
                file.seek(start)
                block = np.frombuffer(file.read(int(positions[stop - 1]) + width - start), np.uint8)
                rows[done:stop] = sliding_window_view(block, width)[positions[done:stop] - start]
                done = stop
        return rows.view(DTYPES[stream.format])

    def texts(self, stream: Stream) -> tuple[SampleIndex, list[list[bytes]]]:
        """Every sample of a text stream."""
        found: list[tuple[int, float, list[bytes]]] = []
        with self._open() as file:
            for start, end, count in np.reshape(stream.chunks, (-1, 3)).tolist():
                file.seek(start)
                content = io.BytesIO(file.read(end - start))
                try:
                    for _ in range(count):
                        previous = found[-1][1] if found else 0.0
                        stamped = content.read(1) != b"\0"
                        stamp = (
                            struct.unpack("<d", content.read(8))[0] if stamped else previous + stream.period_s
                        )
                        found.append(
                            (start, stamp, [content.read(_length(content)) for _ in range(stream.n_channels)])
                        )
                except (ValueError, OverflowError, struct.error):
                    self.notes.append(f"Damaged markers of the stream '{stream.name}' are left out.")
        index = SampleIndex(
            np.array([row[0] for row in found], np.int64), np.array([row[1] for row in found])
        )
        return index, [row[2] for row in found]

    def _scan(self, file: BinaryIO) -> None:
        size, position, skipped, tail = file.seek(0, io.SEEK_END), 4, 0, 0
        while position < size:
            file.seek(position)
            try:
                position = self._take_chunk(file, size)
            except InputError:
                raise
            except (ValueError, KeyError, struct.error, ElementTree.ParseError):
                resumed = _next_boundary(file, position)
                if resumed is None:
                    tail = size - position
                    break
                skipped, position = skipped + resumed - position, resumed
        if skipped:
            self.notes.append(f"The file is damaged: {skipped:,} bytes in the middle of it are left out.")
        if tail:
            self.notes.append(
                f"The file is cut off: its last {tail:,} bytes, and whatever followed, are lost."
            )
        elif not all(stream.closed for stream in self.streams.values()):
            self.notes.append("The recording was never closed, so it may be cut off at the end.")

    def _take_chunk(self, file: BinaryIO, size: int) -> int:
        """Note the chunk at the file's position, and give its end."""
        length = _length(file)
        end = file.tell() + length
        if length < 2 or end > size:
            raise ValueError("a chunk's length is impossible")
        tag = int.from_bytes(file.read(2), "little")
        if tag == FILE_HEADER:
            self.writer = ElementTree.fromstring(file.read(length - 2)).findtext("writer") or ""
        if tag not in (STREAM_HEADER, SAMPLES, CLOCK_OFFSET, STREAM_FOOTER):
            return end
        number = int.from_bytes(file.read(4), "little")
        if tag == STREAM_HEADER:
            self.streams[number] = _stream(
                number, file.read(max(length - 6, 0)).decode("utf-8", errors="replace")
            )
            return end
        stream = self.streams[number]
        if tag == SAMPLES:
            count = _length(file)
            start = file.tell()
            if count * (1 + stream.sample_bytes) > end - start:
                raise ValueError("a chunk is too short for its samples")
            if count:
                stream.chunks.extend((start, end, count))
                stream.n_samples += count
        elif tag == CLOCK_OFFSET:
            time, offset = struct.unpack("<dd", file.read(16))
            stream.offsets.append((end, time, offset))
        else:
            stream.closed = True
        return end


def _opener(path: Path) -> Callable[[], BinaryIO]:
    if path.suffix.lower() == ".xdf":
        return lambda: path.open("rb")
    unpacked = io.BytesIO()
    with gzip.open(path) as file:
        while block := file.read(BLOCK_BYTES):
            unpacked.write(block)
            check_unpacked_size(path, unpacked.tell())
    return partial(io.BytesIO, unpacked.getvalue())


def _stream(number: int, xml: str) -> Stream:
    xml = xml.strip("\0 \r\n")
    text = {element.tag: (element.text or "").strip() for element in ElementTree.fromstring(xml)}
    stream = Stream(
        id=number,
        xml=xml,
        name=text.get("name", ""),
        type=text.get("type", ""),
        format=text["channel_format"],
        rate_hz=float(text.get("nominal_srate") or 0),
        n_channels=int(text["channel_count"]),
        host=text.get("hostname", ""),
    )
    if not 0 <= stream.sample_bytes < 2**31 or not 0 <= stream.rate_hz < np.inf:
        raise ValueError("a stream's header is impossible")
    return stream


def _length(file: BinaryIO) -> int:
    """A count, stored as its own size in bytes and then its value."""
    size = int.from_bytes(file.read(1))
    value = file.read(size)
    if size not in (1, 4, 8) or len(value) < size:
        raise ValueError("a length is damaged")
    return int.from_bytes(value, "little")


def _next_boundary(file: BinaryIO, position: int) -> int | None:
    """The end of the next boundary chunk, which recorders write so that reading can resume after damage."""
    while True:
        file.seek(position)
        block = file.read(BLOCK_BYTES)
        if (found := block.find(BOUNDARY_BYTES)) >= 0:
            return position + found + len(BOUNDARY_BYTES)
        if len(block) < BLOCK_BYTES:
            return None
        position += BLOCK_BYTES - len(BOUNDARY_BYTES)


@kernel
def _walk(
    block: np.ndarray,
    base: int,
    sample: int,
    chunks: np.ndarray,
    firsts: np.ndarray,
    width: int,
    period_s: float,
    positions: np.ndarray,
    stamps: np.ndarray,
) -> tuple[int, int]:
    """Fill in the samples that start in `block`, the file from byte `base`. Gives where to go on.

    The samples of a chunk that does not end where its length says get position 0.
    """
    chunk, cursor = int(np.searchsorted(firsts, sample, side="right")) - 1, base
    while sample < len(stamps) and cursor + 9 <= base + len(block):
        at = cursor - base
        if block[at]:
            stamps[sample] = block[at + 1 : at + 9].view(np.float64)[0]
            cursor += 8
        else:
            stamps[sample] = period_s + (stamps[sample - 1] if sample else 0.0)
        positions[sample] = cursor + 1
        cursor += 1 + width
        sample += 1
        if sample == firsts[chunk + 1] or cursor >= chunks[chunk, 1]:
            if sample != firsts[chunk + 1] or cursor != chunks[chunk, 1]:
                positions[firsts[chunk] : firsts[chunk + 1]] = 0
                stamps[firsts[chunk] : firsts[chunk + 1]] = np.nan
            chunk += 1
            sample, cursor = firsts[chunk], chunks[min(chunk, len(chunks) - 1), 0]
    return sample, cursor
