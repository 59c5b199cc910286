"""A file as a source: at full speed, or paced like the amplifier that it came from."""

import time
from collections import deque
from collections.abc import Iterable, Iterator

from bci_zs.io.recording import Recording
from bci_zs.online.events import Connection
from bci_zs.stream import Chunk, Item

CHUNK_S = 0.02
NAP_S = 0.05


class Playback:
    """Gives each item once its duration has passed. `speed` may change; 0 pauses and None does not wait."""

    connection: Connection = "connected"
    backlog_s = 0.0

    def __init__(self, timed_items: Iterable[tuple[Item, float]], speed: float | None) -> None:
        self.speed = speed
        self.news: deque[str] = deque()
        self.ended = False
        self._items = iter(timed_items)
        self._next = next(self._items, None)
        self._credit_s = 0.0
        self._looked = time.monotonic()

    def pull(self) -> list[Item]:
        if self._next is None:
            self.ended = True
            return []
        item, duration_s = self._next
        if self.speed is not None:
            now = time.monotonic()
            self._credit_s += (now - self._looked) * self.speed
            self._looked = now
            if not self.speed or self._credit_s < duration_s:
                time.sleep(min(NAP_S, (duration_s - self._credit_s) / self.speed) if self.speed else NAP_S)
                return []
            self._credit_s -= duration_s
        self._next = next(self._items, None)
        return [item]


def play(recording: Recording, speed: float | None) -> Playback:
    playback = Playback(_timed(recording, paced=speed is not None), speed)
    playback.news += recording.notes
    return playback


def _timed(recording: Recording, paced: bool) -> Iterator[tuple[Item, float]]:
    rate_hz = recording.signal.rate_hz
    step = max(1, round(CHUNK_S * rate_hz))
    for item in recording.stream():
        if paced and isinstance(item, Chunk):
            for start in range(0, len(item.stamps), step):
                part = Chunk(item.samples[start : start + step], item.stamps[start : start + step])
                yield part, len(part.stamps) / rate_hz
        else:
            yield item, 0.0
