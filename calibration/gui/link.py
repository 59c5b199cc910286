"""The state of the amplifier: the flow's end of the acquisition process, and the cues that it is sent."""

from collections.abc import Callable, Iterator
from enum import Enum, auto

from bci_zs.display.preview import Sweep
from bci_zs.display.state import LiveState
from bci_zs.online.messages import Detail, Setup
from bci_zs.online.vocabulary import BAD
from bci_zs.stream import Marker
from calibration.gui import jobs
from calibration.gui.channels import Channels
from calibration.gui.messages import Connected, Decode, FileMarkers, Health, Record, Rest, Resting, Started
from calibration.gui.plan import Plan
from calibration.gui.worker import STOP_S, Worker
from calibration.protocol import Presentation


class Phase(Enum):
    CONNECTING = auto()
    RESTING = auto()
    STARTING = auto()
    RUNNING = auto()  # recording a calibration, or decoding
    STOPPING = auto()
    CLOSED = auto()


def now() -> float:
    """LSL's clock. It is imported on use, so that recordings can be opened where liblsl is missing."""
    from bci_zs.lsl.library import now

    return now()


class Link:
    """With recordings in place of an amplifier, it brings one look at them and closes."""

    def __init__(self, plan: Plan) -> None:
        self.worker = Worker(jobs.acquire if plan.has_amplifier else jobs.look_at_file, plan)
        self.phase = Phase.CONNECTING
        self.channels: Channels | None = None
        self.file_markers: dict[str, int] = {}
        self.live = LiveState()  # of the current or last decoding
        self.watch = LiveState()  # gets the session's messages; the same as `live` while decoding
        self.decoding = False  # of the current task, or of the last
        self.presentation: Presentation | None = None
        self._tail_s = 0.0  # how long the task goes on after it is told to stop
        self._rest_at: float | None = None

    @property
    def busy(self) -> bool:
        return self.phase in (Phase.STARTING, Phase.RUNNING, Phase.STOPPING)

    @property
    def trouble(self) -> str | None:
        """Why a trial shown now would be lost."""
        status = self.watch.status
        if status is None or self.phase is not Phase.RUNNING:
            return None
        if status["connection"] != "connected":
            return "No samples are arriving from the amplifier."
        return None if status["recording"] or self.decoding else "The recording cannot be written."

    def start(self, task: Record | Decode, presentation: Presentation | None, tail_s: float) -> None:
        self._tail_s = tail_s
        self.phase, self.presentation, self.decoding = Phase.STARTING, presentation, isinstance(task, Decode)
        self.worker.send(task)

    def stop(self) -> None:
        """Show no further stimulus, and close the file once the last epoch is in it."""
        if self.phase is Phase.RUNNING:
            self.phase, self._rest_at = Phase.STOPPING, now() + self._tail_s
            if self.presentation:
                self.presentation.total = self.presentation.done

    def close(self) -> None:
        self.worker.stop(STOP_S + self._tail_s if self.busy else 0)  # only a task has a file to close
        self.phase, self.presentation = Phase.CLOSED, None

    def mark_bad(self) -> None:
        self.worker.send(Marker(BAD, now()))

    def present(self, draw: Callable[[], None]) -> None:
        """`draw` returns once the presentation's frame is on the screen. That moment is the marker's time."""
        if (presentation := self.presentation) is None:
            return
        due = presentation.advance(now())
        draw()
        if due and presentation.stimulus:
            presentation.shown(onset := now())
            self.worker.send(Marker(presentation.stimulus, onset))
        if presentation.finished:
            self.stop()

    def poll(self) -> Iterator[object]:
        """Take in what has come, and pass each message on."""
        if self._rest_at is not None and now() > self._rest_at:
            self._rest_at = None
            self.worker.send(Rest())
        for message in self.worker.messages():
            self._receive(message)
            yield message
        if self.worker.ended:
            self.phase, self.presentation = Phase.CLOSED, None

    def _receive(self, message: object) -> None:
        match message:
            case Connected():
                self.phase, self.channels = Phase.RESTING, Channels(message)
            case Sweep() if self.channels:
                self.channels.scroll.add(message)
            case Health() if self.channels:
                self.channels.health = message
            case FileMarkers(counts):
                self.file_markers = counts
            case Started():
                self.phase, self.watch = Phase.RUNNING, LiveState()
                self.live = self.watch if self.decoding else self.live
                if self.presentation:
                    self.presentation.paused = False
            case Resting():
                self.phase, self.presentation = Phase.RESTING, None
                self.watch = LiveState() if self.decoding else self.watch
            case Setup() | Detail() | dict():
                self.watch.receive(message)  # type: ignore[arg-type]
