"""The streams that the first step offers. Looking for them announces nothing."""

from __future__ import annotations

from typing import TYPE_CHECKING

from bci_zs.errors import InputError

if TYPE_CHECKING:
    from bci_zs.lsl.discovery import StreamSummary

CUES = "bci-zs-cues"  # the application's own marker stream
PRACTICE = "bci-zs-practice"  # how the name of its simulated amplifier starts


class Streams:
    def __init__(self) -> None:
        self.problem: str | None = None  # why none can be found
        try:
            from bci_zs.lsl.discovery import NOTHING_FOUND, Directory
        except InputError as error:
            self.problem = self.advice = str(error)
        else:
            self.advice, self._directory = NOTHING_FOUND, Directory()

    def amplifiers(self) -> dict[str, StreamSummary]:
        """By id, which outlasts a restart of the sender; by uid where two share an id."""
        found = [] if self.problem else self._directory.matching("signal", None)
        found = [stream for stream in found if not stream.name.startswith(PRACTICE)]
        ids = [stream.id for stream in found]
        return {stream.id if ids.count(stream.id) == 1 else stream.uid: stream for stream in found}

    def markers(self) -> dict[str, str]:
        """A description of each marker stream of another program, by its id."""
        found = [] if self.problem else self._directory.matching("markers", None)
        return {stream.id: f"{stream.name} on {stream.host}" for stream in found if stream.name != CUES}
