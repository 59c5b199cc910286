"""A live amplifier and its markers as one source, which says when they fall silent and finds them again."""

import math
import threading
import time
from collections import deque
from typing import Self

import numpy as np

from bci_zs.errors import InputError
from bci_zs.lsl.discovery import Directory, Role, StreamSummary, only_one
from bci_zs.lsl.inlets import PULL_S, MarkerInlet, SignalInlet
from bci_zs.lsl.library import LostError, NoAnswerError, now
from bci_zs.online.channels import check_limits
from bci_zs.online.events import Connection
from bci_zs.stream import Chunk, Marker

WAIT_S = 0.05  # the longest that one pull blocks
SILENCE_S = 1.0
FIRST_SAMPLE_S = 1.0  # extra patience at the start
WATCH_S = 0.25
OTHER_CLOCK_S = 60.0
STALL_S = 0.5
JUMP_BACK_S = 0.25


class LiveSource:
    """Pulling never waits for the network: a watcher thread opens inlets and measures clock offsets."""

    ended = False  # an amplifier may always come back
    speed: float | None = None

    def __init__(
        self,
        stream: str | None = None,
        markers: str | None = None,
        wait_s: float = 10.0,
        directory: Directory | None = None,
    ) -> None:
        """Streams are named by name or id. Without `markers`, a sole marker stream is taken when it shows."""
        self.news: deque[str] = deque()
        self.connection: Connection = "connected"
        self._directory = directory or Directory()
        self._marker_name = markers
        self._said: set[str] = set()
        self._retired: set[str] = set()  # uids of senders that have gone or were refused
        self._strangers: set[str] = set()  # ids of namesakes that ran beside our amplifier
        chosen = self._amplifier = self._directory.choose("signal", stream, wait_s)
        check_limits(f"The stream '{chosen.name}'", chosen.rate_hz, chosen.channels)
        if chosen.format == "string":
            raise InputError(f"The stream '{chosen.name}' carries text, not a signal.")
        self._markers: MarkerInlet | None = None
        try:
            if markers or self._directory.matching("markers", None):
                self._markers = MarkerInlet(self._directory.choose("markers", markers, wait_s))
            self._inlet: SignalInlet | None = SignalInlet(chosen)
        except (LostError, NoAnswerError) as error:
            raise InputError(f"A stream was found, but did not open ({error}) Check its firewall.") from error
        self.signal, self.dtype = self._inlet.signal, self._inlet.dtype
        self.news.append(
            f"Markers come from '{self._markers.stream.name}'." if self._markers else "No marker stream yet."
        )
        self._heard = time.monotonic() + FIRST_SAMPLE_S
        self._latest_stamp = -np.inf
        self._queue: deque[Chunk | Marker] = deque()  # what was read ahead after a stall
        self._clocks_checked: set[str] = set()
        self._closing = threading.Event()
        self._watcher = threading.Thread(target=self._watch, name="watcher", daemon=True)
        self._watcher.start()

    @property
    def backlog_s(self) -> float:
        inlet, queued = self._inlet, sum(len(item.stamps) for item in self._queue if isinstance(item, Chunk))
        return (inlet.backlog_s() if inlet else 0.0) + queued / self.signal.rate_hz

    def pull(self) -> list[Chunk | Marker]:
        """What has come, as soon as there is a sample. Markers go first, so that no chunk waits for them."""
        if self._queue:
            return [self._queue.popleft()]
        markers = self._pull_markers()
        if markers and self.backlog_s > STALL_S:
            self._read_ahead(markers)
            return []
        chunk = self._pull_signal(0.0 if markers else WAIT_S)
        return [*markers, chunk] if chunk else [*markers]

    def close(self) -> None:
        self._closing.set()
        self._watcher.join()
        self._inlet = self._markers = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _read_ahead(self, markers: list[Marker]) -> None:
        """Markers overtake a backlog. If its stamps jump back, they wait until the engine knows that."""
        latest, pulls = self._latest_stamp, math.ceil(self.backlog_s / PULL_S)
        chunks = [chunk for _ in range(pulls) if (chunk := self._pull_signal(0.0))]
        stamps = np.concatenate([[latest], *(chunk.stamps for chunk in chunks)])
        jumps_back = (np.diff(stamps) < -JUMP_BACK_S).any()
        self._queue += [*chunks, *markers] if jumps_back else [*markers, *chunks]

    def _pull_signal(self, wait_s: float) -> Chunk | None:
        if (inlet := self._inlet) is None:
            time.sleep(wait_s)
            return None
        try:
            chunk = inlet.pull(wait_s)
        except LostError:
            self._retired.add(inlet.stream.uid)
            if self._inlet is inlet:
                self._inlet = None
            unread_s = inlet.backlog_s()  # liblsl hands out nothing more, not even what had arrived
            loss = f", and its last {unread_s:.1f} s with it" if unread_s > WAIT_S else ""
            self._become("lost", f"Lost '{inlet.stream.name}'{loss}. Waiting for it to come back.")
            return None
        if chunk:
            self._heard = time.monotonic()
            self._become("connected", f"'{inlet.stream.name}' is back.")
            self._latest_stamp = chunk.stamps[-1]
            self._check_clock(inlet.stream, self._latest_stamp)
        elif wait_s and self.connection == "connected" and time.monotonic() - self._heard > SILENCE_S:
            self._become("silent", f"No data from '{inlet.stream.name}'. Waiting for it.")
        return chunk

    def _pull_markers(self) -> list[Marker]:
        if (inlet := self._markers) is None:
            return []
        try:
            markers = inlet.pull()
        except LostError:
            self._retired.add(inlet.stream.uid)
            self._markers = None
            self.news.append(f"Lost the markers of '{inlet.stream.name}'. Waiting for them to come back.")
            return []
        if markers:
            self._check_clock(inlet.stream, markers[0].time)
        return markers

    def _become(self, connection: Connection, message: str) -> None:
        if connection != self.connection:
            self.connection = connection
            self.news.append(message)

    def _check_clock(self, stream: StreamSummary, stamp: float) -> None:
        if stream.uid not in self._clocks_checked:
            self._clocks_checked.add(stream.uid)
            if abs(gap_s := stamp - now()) > OTHER_CLOCK_S:
                cause = "Unix time" if abs(stamp - time.time()) < 1e6 else "another clock"
                self.news.append(
                    f"The stamps of '{stream.name}' are {abs(gap_s):,.0f} s from LSL's clock: its sender "
                    f"uses {cause}. Unless signal and markers both do, no trial will align."
                )

    def _watch(self) -> None:
        while not self._closing.wait(WATCH_S):
            for task in (self._watch_signal, self._watch_markers):
                try:
                    task()
                except (LostError, NoAnswerError):
                    continue  # the next pull notices, or the next round retries
                except InputError as error:
                    self._say_once(str(error))

    def _watch_signal(self) -> None:
        ours, inlet = self._amplifier, self._inlet
        others = [stream for stream in self._fresh("signal", ours.name) if stream.uid != ours.uid]
        if self.connection == "connected" and inlet:
            inlet.refresh_offset()
            if time.monotonic() - self._heard < WATCH_S:
                for other in others:
                    self._strangers.add(other.id)
                    self._say_once(f"A second stream has the same name: {other}. Staying with {ours}.")
            return
        same = [stream for stream in others if stream.id == ours.id] or [
            stream for stream in others if stream.host == ours.host and stream.id not in self._strangers
        ]
        if same:
            self._adopt(SignalInlet(only_one(same, "signal")))
        elif inlet is None and any(stream.uid == ours.uid for stream in self._directory.streams()):
            self._adopt(SignalInlet(ours))  # the network broke, not the sender

    def _adopt(self, inlet: SignalInlet) -> None:
        if (inlet.signal, inlet.dtype) == (self.signal, self.dtype):
            self._retired.add(self._amplifier.uid)
            self._amplifier, self._inlet = inlet.stream, inlet
            return
        self._retired.add(inlet.stream.uid)
        old, new = self.signal, inlet.signal
        self.connection = "refused"
        self.news.append(
            f"Refused '{new.name}': its rate or channels changed. It had {len(old.channels)} channels at "
            f"{old.rate_hz:g} Hz and now has {len(new.channels)} at {new.rate_hz:g} Hz. Restore its labels, "
            "units, format and rate, or start again."
        )

    def _watch_markers(self) -> None:
        if inlet := self._markers:
            self._marker_name = self._marker_name or inlet.stream.name
            inlet.refresh_offset()
        elif found := self._fresh("markers", self._marker_name):
            self._markers = MarkerInlet(only_one(found, "markers"))
            self.news.append(f"Markers come from '{found[0].name}'.")

    def _fresh(self, role: Role, name: str | None) -> list[StreamSummary]:
        return [stream for stream in self._directory.matching(role, name) if stream.uid not in self._retired]

    def _say_once(self, message: str) -> None:
        if message not in self._said:
            self._said.add(message)
            self.news.append(message)
