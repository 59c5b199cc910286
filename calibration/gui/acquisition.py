"""The process that owns the amplifier: a `Session` that watches, records or decodes, as it is told."""

import json
import math
import os
import threading
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np

from bci_zs.errors import InputError
from bci_zs.io.model_file import load_model
from bci_zs.io.recorder import Recorder
from bci_zs.io.tables.attributes import read_attributes
from bci_zs.lsl.discovery import Directory
from bci_zs.lsl.outlets import TextOutlet, now
from bci_zs.lsl.source import LiveSource
from bci_zs.online.engine import Engine, warm_up
from bci_zs.online.epochs import Epoch, Epochs
from bci_zs.online.events import EVENTS_TYPE
from bci_zs.online.messages import Intent, SetCandidates, Stop
from bci_zs.online.scoring import Scorer
from bci_zs.online.vocabulary import Vocabulary
from bci_zs.session.amplifier import serve_amplifier
from bci_zs.session.loop import Session
from bci_zs.simulation.amplifier import VirtualAmplifier
from bci_zs.stream import Chunk, Marker
from calibration.gui.messages import Captured, Decode, Failure, Record, Rest, Resting, Started, Strays
from calibration.gui.monitor import Monitor
from calibration.gui.plan import Plan
from calibration.gui.streams import CUES, PRACTICE
from calibration.gui.worker import Line

EVENTS = "bci-zs"
PRACTICE_WAIT_S = 60.0  # the simulation's kernels compile on its first run
CAUGHT_UP_S = 0.1


def acquire(line: Line, plan: Plan) -> None:
    directory, cues = Directory(), TextOutlet(CUES)
    if not plan.practice:
        Acquisition(line, plan, directory, cues).run()
        return
    with practice_amplifier(plan, cues.uid) as name:
        directory.choose("signal", name, PRACTICE_WAIT_S)
        Acquisition(line, plan.changed(stream=name), directory, cues).run()


@contextmanager
def practice_amplifier(plan: Plan, markers: str) -> Iterator[str]:
    """A simulated participant on LSL, who responds to the cues. Gives the stream's name."""
    attributes = read_attributes(plan.attributes)
    amplifier = VirtualAmplifier(attributes, noise_seed=1 + len(plan.recordings))
    amplifier.signal = replace(amplifier.signal, name=f"{PRACTICE}-{os.getpid()}")
    classes, stop = set(attributes.index), threading.Event()
    thread = threading.Thread(
        target=serve_amplifier, args=(amplifier, markers, classes.__contains__, stop.is_set)
    )
    thread.start()
    try:
        yield amplifier.signal.name
    finally:
        stop.set()
        thread.join()


class Acquisition:
    """Also the session's display: it passes the session's messages on, and the window's intents back."""

    def __init__(self, line: Line, plan: Plan, directory: Directory, cues: TextOutlet) -> None:
        self._line, self._plan, self._directory, self._cues = line, plan, directory, cues
        self._commands: deque[object] = deque()
        self._intents: list[Intent] = []
        self._markers: str | None = None  # the outside stream that the source listens to
        self._source = self._open(None)
        self._session = Session(self._source, display=self)
        self._monitor = Monitor(line, self._source.signal, plan.settings.signal.unit)
        self._epochs: Epochs | None = None  # while a calibration is recorded
        self._vocabulary = Vocabulary((), {})
        self._strays = 0  # kinds of marker that name no class, and have been reported
        self._end = math.inf
        self._task = ExitStack()  # what ends the recording or decoding
        threading.Thread(target=self._listen, daemon=True).start()

    def send(self, message: object) -> None:
        """A session that only records has no clock, so its status gets the rates from the epochs'."""
        if isinstance(message, dict) and message["event"] == "status" and self._epochs:
            rate_hz = self._epochs.clock.measured_rate_hz
            message = message | {"nominal_rate_hz": self._source.signal.rate_hz, "rate_hz": rate_hz}
        self._line.send(message)

    def intents(self) -> list[Intent]:
        intents, self._intents = self._intents, []
        return intents

    def run(self) -> None:
        """Until told to stop, or until the window has gone. The last trial is recorded whole even then."""
        try:
            while now() < self._end:
                self._step()
                while self._commands:
                    self._obey(self._commands.popleft())
        finally:
            self._task.close()
            self._source.close()

    def _open(self, markers: str | None) -> LiveSource:
        source = LiveSource(self._plan.stream, markers or self._cues.uid, directory=self._directory)
        source.news.clear()
        return source

    def _listen(self) -> None:
        """Markers go out at once, whatever the session is doing."""
        while not isinstance(command := self._line.receive(), Stop):
            if not isinstance(command, Marker):
                self._commands.append(command)
                continue
            self._cues.push(*command)
            if self._markers and (recorder := self._session.recorder):
                recorder.add(command)  # the source is listening to the outside stream instead
        self._commands.append(command)

    def _step(self) -> None:
        for item in self._session.step():
            if isinstance(item, Chunk) and not self._session.engine:  # traces would add to the latency
                self._monitor.push(item.samples)
            if self._epochs and isinstance(item, Chunk | Marker):
                self._report(
                    self._epochs.push(*item) if isinstance(item, Chunk) else self._epochs.mark(*item)
                )

    def _report(self, epochs: Iterable[Epoch]) -> None:
        for trial, _ in epochs:
            self.send(Captured(trial.label, trial.problem))
        if len(ignored := self._vocabulary.ignored) > self._strays:
            self._strays = len(ignored)
            self.send(Strays(tuple(ignored)))

    def _obey(self, command: object) -> None:
        try:
            match command:
                case Record():
                    self._record(command)
                case Decode():
                    self._decode(command)
                case Rest():
                    self._rest()
                case SetCandidates():
                    self._intents.append(command)
                case Stop():
                    self._end = now() + self._plan.tail_s * bool(self._session.recorder)
        except InputError as error:
            self.send(Failure(str(error)))
            self._rest()

    def _record(self, command: Record) -> None:
        """One channel's epochs are cut as training will cut them, so that a lost trial shows at once."""
        plan, signal = command.plan, self._source.signal
        vocabulary = Vocabulary(read_attributes(plan.attributes).index, plan.settings.markers.map)
        epochs = Epochs(signal, np.zeros(1, int), plan.settings, vocabulary, signal.rate_hz)
        self._start(plan.markers if plan.outside else None, command.path)
        self._plan = self._plan.changed(settings=plan.settings)
        self._epochs, self._vocabulary, self._strays = epochs, vocabulary, 0
        self._task.callback(lambda: self._report(epochs.finish()))

    def _decode(self, command: Decode) -> None:
        scorer = Scorer(load_model(command.model))
        if command.candidates:
            scorer.set_candidates(command.candidates)
        warm_up(scorer.model)
        engine, outlet = Engine(scorer, self._source.signal), TextOutlet(EVENTS, EVENTS_TYPE)
        self._start(command.markers, command.path)
        session = self._session
        session.scorer, session.engine, session.title = scorer, engine, engine.signal.name
        session.listeners = [lambda event: outlet.push(json.dumps(event))]
        session.send_setup()
        self._task.callback(session.announce, connection="ended")
        self._task.callback(session.finish)

    def _start(self, markers: str | None, path: Path) -> None:
        if markers != self._markers:
            source = self._open(markers)
            self._source.close()
            self._source, self._markers = source, markers
        while self._source.backlog_s > CAUGHT_UP_S:  # what came while getting ready belongs to no trial
            self._source.pull()
        recorder = self._task.enter_context(Recorder(path, self._source.signal, self._source.dtype))
        self._session = Session(self._source, recorder=recorder, display=self)
        self.send(Started(path))

    def _rest(self) -> None:
        self._task.close()
        self._session, self._epochs = Session(self._source, display=self), None
        self.send(Resting())
