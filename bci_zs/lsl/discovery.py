"""Finding streams, and choosing among them only when the choice is plain."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from bci_zs.errors import InputError
from bci_zs.lsl.library import FORMATS, pylsl
from bci_zs.online.events import EVENTS_TYPE
from bci_zs.stream_header import is_marker_stream

Role = Literal["signal", "markers", "other"]

SETTLE_S = 1.2  # how long a namesake has to answer before a stream counts as the only one
FORGET_S = 3.0
NOTHING_FOUND = (
    "Check that the sender is running, that both computers are on one network, that the firewall lets LSL "
    "through (UDP 16571, TCP and UDP 16572-16604), and that --local is not hiding another computer."
)
OPTIONS = {"signal": "--stream", "markers": "--markers"}


@dataclass(frozen=True)
class StreamSummary:
    name: str
    type: str
    channels: int
    rate_hz: float
    format: str
    host: str
    source_id: str
    uid: str  # new each time the sender starts
    info: Any = field(default=None, compare=False, repr=False)

    @property
    def role(self) -> Role:
        if self.type == EVENTS_TYPE:
            return "other"
        if is_marker_stream(self.type, self.format, self.rate_hz, self.channels):
            return "markers"
        return "signal" if self.rate_hz else "other"

    @property
    def id(self) -> str:
        return self.source_id or self.uid

    def __str__(self) -> str:
        return f"'{self.name}' ({self.type or 'no type'} on {self.host}, id {self.id})"


class Directory:
    """The streams that answer. It starts to listen when it is made."""

    def __init__(self) -> None:
        self._resolver = pylsl.ContinuousResolver(forget_after=FORGET_S)
        self._started = time.monotonic()

    def streams(self) -> list[StreamSummary]:
        found = [
            StreamSummary(
                info.name(), info.type(), info.channel_count(), info.nominal_srate(),
                FORMATS[info.channel_format()], info.hostname(), info.source_id(), info.uid(), info,
            )
            for info in self._resolver.results()
        ]  # fmt: skip
        return sorted(found, key=lambda stream: (stream.name, stream.host, stream.id))

    def matching(self, role: Role, name: str | None) -> list[StreamSummary]:
        """The streams with that name or id or, without one, all that can play the role."""
        streams = self.streams()
        named = [stream for stream in streams if name in (None, stream.name, stream.id, stream.uid)]
        fitting = [stream for stream in named if stream.role == role]
        return fitting if fitting or name is None else named

    def choose(self, role: Role, name: str | None, wait_s: float) -> StreamSummary:
        """The one stream that matches, waited for if need be."""
        deadline = time.monotonic() + wait_s
        ready = self._started + SETTLE_S
        while not (found := self.matching(role, name)) or time.monotonic() < ready:
            if not found and time.monotonic() > max(deadline, ready):
                wanted = f"stream named '{name}'" if name else f"{role} stream"
                seen = _listed(self.streams()) or "no stream at all"
                raise InputError(f"Found no {wanted} in {wait_s:g} s. Seen: {seen}. {NOTHING_FOUND}")
            if not found:
                ready = max(ready, min(deadline, time.monotonic() + SETTLE_S))
            time.sleep(0.02)
        return only_one(found, role)


def only_one(found: Sequence[StreamSummary], role: Role) -> StreamSummary:
    if len(found) > 1:
        raise InputError(
            f"Several streams fit: {_listed(found)}. Give {OPTIONS[role]} the name or id of one."
        )
    return found[0]


def list_streams(wait_s: float = SETTLE_S) -> list[StreamSummary]:
    directory = Directory()
    time.sleep(wait_s)
    return directory.streams()


def _listed(streams: Sequence[StreamSummary]) -> str:
    return "; ".join(map(str, streams))
