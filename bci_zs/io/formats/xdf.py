"""An XDF file as a recording: which stream is the signal, which are markers, and all on one clock."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from bci_zs.errors import InputError, listing
from bci_zs.io.formats.timing import implied_rate_hz, pulse_starts, stamped_arrivals, with_markers
from bci_zs.io.formats.xdf_clock import synchronise
from bci_zs.io.formats.xdf_file import SampleIndex, Stream, XdfFile
from bci_zs.io.recording import Recording
from bci_zs.limits import MIN_RATE_HZ
from bci_zs.names import name_key
from bci_zs.online.events import EVENTS_TYPE
from bci_zs.settings import Settings
from bci_zs.stream import NEURAL_TYPES, Chunk, Marker, Signal
from bci_zs.stream_header import channel_type, is_marker_stream, marker_texts, signal_from_xml

OWN_WRITER = "bci-zs"


class SeveralSignalsError(InputError):
    """More than one stream could be the signal."""

    def __init__(self, message: str, largest: int = 0) -> None:
        super().__init__(message)
        self.largest = largest  # the id of the one with the most data


def role(stream: Stream) -> str:
    """What a stream holds: "signal", "markers", or the decoder's own "events"."""
    if stream.type == EVENTS_TYPE:
        return "events"
    return (
        "markers"
        if is_marker_stream(stream.type, stream.format, stream.rate_hz, stream.n_channels)
        else "signal"
    )


def read_xdf(path: Path, settings: Settings) -> Recording:
    file = XdfFile(path)
    if not file.streams:
        raise InputError(f"{path} is cut off or damaged before its first stream.")
    stream = _signal_stream(file, None if file.writer == OWN_WRITER else settings.signal.stream)
    index = (
        _synchronised(file, stream, file.locate(stream)) if stream else SampleIndex(np.zeros(0), np.zeros(0))
    )
    markers: list[Marker] = []
    arrivals: list[int] = []
    for source in _marker_streams(file, settings.markers.stream, stream):
        found, positions = _markers(file, source)
        markers += found
        arrivals += _arrivals(file, index, np.array([marker.time for marker in found]), positions).tolist()
    if empty := [
        _describe(other) for other in file.streams.values() if not other.n_samples and role(other) != "events"
    ]:
        file.notes.append(f"Empty streams: {listing(empty)}.")
    signal = signal_from_xml(stream.xml) if stream else Signal(path.name, 0.0, ())
    if stream and not signal.rate_hz:
        signal = replace(signal, rate_hz=implied_rate_hz(index.stamps))
        file.notes.append(f"The signal declares no rate. Its stamps imply {signal.rate_hz:g} Hz.")

    def read(start: int, stop: int) -> Chunk:
        assert stream is not None
        values = file.values(stream, index.positions[start:stop])
        return Chunk(
            values.astype(np.result_type(values, np.float32), copy=False), index.stamps[start:stop].copy()
        )

    recording = Recording(signal, len(index.stamps), read, notes=list(dict.fromkeys(file.notes)))
    return with_markers(recording, markers, arrivals)


def _signal_stream(file: XdfFile, wanted: str | None) -> Stream | None:
    """The named stream, or the only one that is most plainly brain signal."""

    def merit(stream: Stream) -> tuple[bool, ...]:
        kind = channel_type(stream.type, default="")
        return stream.rate_hz >= MIN_RATE_HZ or not stream.rate_hz, kind in NEURAL_TYPES, not kind

    streams = [stream for stream in file.streams.values() if stream.format != "string"]
    if wanted is None:
        streams = [stream for stream in streams if role(stream) == "signal"]
    else:
        streams = _named(file.path, streams, wanted, "signal.stream")
    if wanted is None and (neural := [stream for stream in streams if all(merit(stream)[:2])]):
        streams = neural  # an empty amplifier is never replaced by the eye tracker
    streams = [stream for stream in streams if stream.n_samples and stream.n_channels]
    best = [stream for stream in streams if merit(stream) == max(map(merit, streams))]
    if len(best) > 1:
        raise SeveralSignalsError(
            f"{file.path} has several streams that could be the signal: {listing(map(_describe, best))}. "
            "Choose one by its name or id, with --set signal.stream=NAME.",
            largest=max(best, key=lambda stream: stream.n_samples * stream.n_channels).id,
        )
    return best[0] if best else None


def _marker_streams(file: XdfFile, wanted: str | None, signal: Stream | None) -> list[Stream]:
    others = [stream for stream in file.streams.values() if stream is not signal]
    if wanted is None or file.writer == OWN_WRITER:
        return [stream for stream in others if role(stream) == "markers"]
    return _named(file.path, others, wanted, "markers.stream")


def _named(path: Path, streams: Sequence[Stream], wanted: str, setting: str) -> list[Stream]:
    named = [stream for stream in streams if name_key(stream.name) == name_key(wanted)]
    named = named or [stream for stream in streams if str(stream.id) == wanted]
    if not named:
        raise InputError(f"{setting} is '{wanted}', but {path} offers {listing(map(_describe, streams))}.")
    return named


def _describe(stream: Stream) -> str:
    return f"'{stream.name}' (id {stream.id}{f', on {stream.host}' if stream.host else ''})"


def _synchronised(file: XdfFile, stream: Stream, index: SampleIndex) -> SampleIndex:
    stamps, resets = synchronise(index, stream.offsets)
    if resets:
        file.notes.append(f"Clock resets in the stream '{stream.name}', all corrected: {resets}.")
    return index._replace(stamps=stamps)


def _markers(file: XdfFile, stream: Stream) -> tuple[list[Marker], np.ndarray]:
    """A stream's markers, and where in the file each one is."""
    samples: Sequence | np.ndarray
    if stream.format == "string":
        index, samples = file.texts(stream)
    else:
        index = file.locate(stream)
        samples = file.values(stream, index.positions) if stream.n_channels else []
    index = _synchronised(file, stream, index)
    if isinstance(samples, np.ndarray) and implied_rate_hz(index.stamps) >= MIN_RATE_HZ and stream.rate_hz:
        # Really sampled, like a trigger channel: a code that is held is one marker, and zero is none.
        pulses = [(row, column[row]) for column in np.nan_to_num(samples.T) for row in pulse_starts(column)]
        found = sorted((row, text) for row, code in pulses for text in marker_texts([code]))
    else:
        found = [(row, text) for row, sample in enumerate(samples) for text in marker_texts(sample)]
    found = [(row, text) for row, text in found if np.isfinite(index.stamps[row])]
    markers = [Marker(text, float(index.stamps[row])) for row, text in found]
    return markers, index.positions[[row for row, _ in found]]


def _arrivals(file: XdfFile, signal: SampleIndex, times: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """Our own recorder writes in order of arrival. Others write each stream in its own time."""
    in_file = np.searchsorted(signal.positions, positions)
    if file.writer == OWN_WRITER:
        return in_file
    interleaved = ((in_file > 0) & (in_file < len(signal.stamps))).any()
    return stamped_arrivals(signal.stamps, times, in_file if interleaved else None)
