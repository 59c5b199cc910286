"""One open stream. Its stamps come out on this computer's clock, and are otherwise untouched."""

import time

import numpy as np

from bci_zs.limits import MIN_RATE_HZ
from bci_zs.lsl.discovery import StreamSummary
from bci_zs.lsl.library import LostError, buffer_seconds, pylsl
from bci_zs.stream import Chunk, Marker
from bci_zs.stream_header import marker_texts, signal_from_xml, value_text

CONNECT_S = 3.0
OFFSET_EVERY_S = 0.5
HOLD_S = 0.08  # a stream that pauses for longer only claims to be sampled
PULL_S = 0.5  # the most signal that one pull takes


class Inlet:
    """Raises `LostError` once the sender has gone: liblsl's own recovery is silent and loses samples."""

    def __init__(self, stream: StreamSummary) -> None:
        self.stream = stream
        self._inlet = pylsl.StreamInlet(
            stream.info, buffer_seconds(stream.rate_hz, stream.channels), recover=False, as_numpy=True
        )
        self._inlet.open_stream(CONNECT_S)
        self._offset_s = self._inlet.time_correction(CONNECT_S)
        self._offset_due = 0.0

    def refresh_offset(self) -> None:
        """liblsl measures the sender's clock in the background; this takes its latest figure."""
        if time.monotonic() > self._offset_due:
            self._offset_due = time.monotonic() + OFFSET_EVERY_S
            self._offset_s = self._inlet.time_correction(CONNECT_S)


class SignalInlet(Inlet):
    def __init__(self, stream: StreamSummary) -> None:
        super().__init__(stream)
        self.signal = signal_from_xml(self._inlet.info(CONNECT_S).as_xml())
        self.dtype = np.dtype(self._inlet.np_dtype)
        self._buffer = np.empty((max(2, int(PULL_S * stream.rate_hz)), stream.channels), self.dtype)

    def pull(self, wait_s: float) -> Chunk | None:
        """Wakes on the first sample, and takes all that are there."""
        samples, stamps = self._inlet.pull_chunk(wait_s, len(self._buffer), self._buffer, min_samples=1)
        return Chunk(samples.copy(), stamps + self._offset_s) if len(stamps) else None

    def backlog_s(self) -> float:
        return self._inlet.samples_available() / self.stream.rate_hz


class MarkerInlet(Inlet):
    def __init__(self, stream: StreamSummary) -> None:
        super().__init__(stream)
        self._sampled = stream.format != "string" and stream.rate_hz >= MIN_RATE_HZ
        self._held, self._held_until = np.zeros(stream.channels), 0.0

    def pull(self) -> list[Marker]:
        markers = []
        try:
            while (pulled := self._inlet.pull_sample(0.0))[1] is not None:
                sample, stamp = pulled
                texts = (
                    map(value_text, self._new_codes(sample, stamp)) if self._sampled else marker_texts(sample)
                )
                markers += [Marker(text, stamp + self._offset_s) for text in dict.fromkeys(texts)]
        except LostError:
            if not markers:  # otherwise the next pull raises it
                raise
        return markers

    def _new_codes(self, sample: np.ndarray, stamp: float) -> np.ndarray:
        """A sampled stream is like a trigger channel: zero is no marker, and a held code is one."""
        sample = np.nan_to_num(sample)
        held = (sample == self._held) & (stamp < self._held_until)
        self._held, self._held_until = sample, stamp + HOLD_S
        return sample[(sample != 0) & ~held]
