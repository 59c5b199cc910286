"""A continuous recording, whatever its format, read in pieces."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from bci_zs.stream import Chunk, Marker, Signal

PIECE_VALUES = 2**20  # samples × channels read at once


@dataclass(frozen=True)
class Recording:
    signal: Signal
    n_samples: int
    read: Callable[[int, int], Chunk]  # the samples from start up to stop
    markers: Sequence[Marker] = ()  # without those on trigger channels, which the engine finds
    arrivals: Sequence[int] = ()  # for each marker, how many samples came before it; never decreasing
    notes: Sequence[str] = ()  # anything odd about the file, in sentences

    def stream(self) -> Iterator[Chunk | Marker]:
        """The chunks and markers, in the order in which a live source would deliver them."""
        step = max(1, PIECE_VALUES // len(self.signal.channels))
        sent = 0
        for start in range(0, self.n_samples, step):
            samples, stamps = self.read(start, min(start + step, self.n_samples))
            done = 0
            while sent < len(self.markers) and (cut := self.arrivals[sent] - start) < len(stamps):
                if cut > done:
                    yield Chunk(samples[done:cut], stamps[done:cut])
                    done = cut
                yield self.markers[sent]
                sent += 1
            yield Chunk(samples[done:], stamps[done:])
        yield from self.markers[sent:]
