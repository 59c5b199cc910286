"""The one loop: pull from a source, decode, and hand the events to the outlet, recorder and display."""

import time
from collections import deque
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Protocol

from bci_zs.errors import InputError
from bci_zs.io.recorder import Recorder
from bci_zs.io.tables.attributes import read_candidates
from bci_zs.online.engine import Engine
from bci_zs.online.events import Connection, Event, Status
from bci_zs.online.messages import Detail, Intent, SetCandidates, SetSpeed, Setup, Stop
from bci_zs.online.scoring import Scorer
from bci_zs.session.news import News
from bci_zs.stream import Chunk, Item, Measured

STATUS_EVERY_S = 1.0
CHORES_EVERY_S = 0.05


class Source(Protocol):
    connection: Connection
    ended: bool
    news: deque[str]
    speed: float | None  # of a paced replay

    @property
    def backlog_s(self) -> float: ...

    def pull(self) -> Sequence[Item]: ...


class Display(Protocol):
    def send(self, message: Setup | Detail | Event) -> None: ...

    def intents(self) -> list[Intent]: ...


class Session:
    """Every part but the source is optional, and may be set between steps. With no scorer, it records."""

    def __init__(
        self,
        source: Source,
        scorer: Scorer | None = None,
        engine: Engine | None = None,
        *,
        recorder: Recorder | None = None,
        listeners: Sequence[Callable[[Event], None]] = (),
        display: Display | None = None,
        title: str = "",
    ) -> None:
        """`listeners` get each event in turn, so the outlet should be first."""
        self.source, self.scorer, self.engine = source, scorer, engine
        self.recorder, self.listeners, self.display, self.title = recorder, listeners, display, title
        self.stopped = False
        self._latency_ms: float | None = None
        self._backlog_s = 0.0  # the largest since the last status
        self._chores_due = self._status_due = 0.0
        self._news = News()
        self.send_setup()

    def run(self) -> None:
        """Until the source ends or `stop` is called."""
        while not (self.stopped or self.source.ended):
            self.step()
        self.finish()

    def step(self) -> Sequence[Item]:
        """Wait briefly for the source, and deal with what it brings."""
        items = self.source.pull()
        arrived = time.perf_counter()
        for item in items:
            if self.recorder and not isinstance(item, Measured):
                self.recorder.add(item)
            if events := self._decode(item):
                self._publish(events)
                self._latency_ms = 1000 * (time.perf_counter() - arrived)
                self._show(events, item)
        if self.engine and self.source.connection != "connected":
            self._give(self.engine.settle())
        if arrived > self._chores_due:
            self._chores_due = arrived + CHORES_EVERY_S
            self._obey()
            self._report(arrived)
        return items

    def stop(self) -> None:
        self.stopped = True

    def finish(self) -> None:
        """Close the trials that are still open."""
        if self.engine:
            self._give(self.engine.finish())
        self._report(time.perf_counter())

    def status(self, message: str | None = None, connection: Connection | None = None) -> Status:
        engine, scorer, recorder = self.engine, self.scorer, self.recorder
        return Status(
            event="status",
            connection=connection or self.source.connection,
            nominal_rate_hz=engine.signal.rate_hz if engine else None,
            rate_hz=round(engine.epochs.clock.measured_rate_hz, 3) if engine else None,
            backlog_s=round(self._backlog_s, 3),
            latency_ms=self._latency_ms and round(self._latency_ms, 3),
            ranked=scorer.ranked if scorer else 0,
            rejected=scorer.rejected if scorer else 0,
            ignored=scorer.vocabulary.ignored.total() if scorer else 0,
            left_out=engine.left_out if engine else [],
            recording=str(recorder.path) if recorder and not recorder.problem else None,
            message=message,
        )

    def announce(self, message: str | None = None, connection: Connection | None = None) -> None:
        """Send a status now."""
        status = self.status(message, connection)
        self._publish([status])
        if self.display:
            self.display.send(status)

    def send_setup(self) -> None:
        if self.display and self.scorer:
            ranker, layout = self.scorer.ranker, self.scorer.model.layout
            self.display.send(
                Setup(
                    self.title, ranker.candidates, frozenset(ranker.trained), layout.channels,
                    layout.bands_hz, self.source.speed, self.scorer.known_classes,
                )
            )  # fmt: skip

    def _decode(self, item: Item) -> list[Event]:
        if isinstance(item, Measured) and self.scorer:
            return self.scorer.rank_measured(item)
        if self.engine is None or isinstance(item, Measured):
            return []
        return self.engine.push(*item) if isinstance(item, Chunk) else self.engine.mark(*item)

    def _give(self, events: list[Event]) -> None:
        self._publish(events)
        self._show(events, None)

    def _publish(self, events: list[Event]) -> None:
        for event in events:
            for listener in self.listeners:
                listener(event)
            if self.recorder and (event["event"] != "status" or event["message"]):
                self.recorder.add(event)

    def _show(self, events: list[Event], item: Item | None) -> None:
        if not (self.display and self.scorer and events):
            return
        for event in events:
            self.display.send(event)
        if not any(event["event"] == "ranking" for event in events):
            return
        if isinstance(item, Measured):
            self.display.send(self.scorer.detail(item.features))
        elif self.engine:
            self.display.send(self.engine.detail())

    def _obey(self) -> None:
        for intent in self.display.intents() if self.display else ():
            if isinstance(intent, Stop):
                self.stop()
            elif isinstance(intent, SetSpeed):
                self.source.speed = intent.speed
            elif self.scorer:
                try:
                    change_candidates(self.scorer, intent)
                except InputError as error:
                    self.announce(str(error))
                else:
                    self.send_setup()
                    self.announce(f"Now ranking {len(self.scorer.ranker.candidates)} candidates.")

    def _report(self, now: float) -> None:
        """A status for each piece of news, and one every second in any case."""
        self._backlog_s = max(self._backlog_s, self.source.backlog_s)
        news = [self.source.news.popleft() for _ in range(len(self.source.news))]
        news += self._news.gather(self.scorer, self.engine, self.recorder, self._backlog_s)
        for message in news:
            self.announce(message)
        if now > self._status_due and not news:
            self.announce()
        if now > self._status_due or news:
            self._status_due, self._backlog_s = now + STATUS_EVERY_S, 0.0


def change_candidates(scorer: Scorer, intent: SetCandidates) -> None:
    ranker = scorer.model.ranker
    if intent.path:
        scorer.set_candidates(
            *read_candidates(Path(intent.path), ranker.attribute_names, ranker.classes, ranker.table)
        )
    else:
        scorer.set_candidates(intent.names or scorer.known_classes)
