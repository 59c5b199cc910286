"""What the live display shows, worked out from a session's messages. There is no Qt here."""

from collections import deque
from pathlib import PurePath
from typing import NamedTuple

from bci_zs.errors import listing
from bci_zs.online.events import Decision, Event, Ranking, Status
from bci_zs.online.messages import Detail, Setup
from bci_zs.online.tally import Tally

HISTORY_TRIALS = 200
NOTICE_S = 10
CONNECTIONS = {
    "silent": "No samples are arriving",
    "lost": "Stream lost, reconnecting",
    "refused": "Stream refused",
    "ended": "Ended",
}


class Bar(NamedTuple):
    name: str
    value: float  # from -1 to 1
    text: str  # the value, as it is printed
    accent: bool = False  # an unseen class, or a negative value
    tag: str = ""
    marked: bool = False  # the true class


class Outcome(NamedTuple):
    """One trial of the history, as it is printed."""

    trial: str
    label: str
    best: str
    rank: str


class Point(NamedTuple):
    trial: int
    accuracy: float  # this trial's rank accuracy
    running: float


class LiveState:
    def __init__(self) -> None:
        self.setup = Setup("", (), frozenset(), (), ())
        self.ranking: Ranking | None = None
        self.detail = Detail((), None)
        self.decision: Decision | None = None
        self.status: Status | None = None
        self.notice: str | None = None
        self._notice_age = 0  # in statuses, which come once a second
        self.tally = Tally()
        self.outcomes: deque[Outcome] = deque(maxlen=HISTORY_TRIALS)  # newest first
        self.points: deque[Point] = deque(maxlen=HISTORY_TRIALS)

    def receive(self, message: Setup | Detail | Event) -> None:
        if isinstance(message, Setup):
            self.setup = message
        elif isinstance(message, Detail):
            self.detail = message
        elif message["event"] == "ranking":
            self._ranked(message)
        elif message["event"] == "decision":
            self.decision = message
        elif message["event"] == "status":
            self._reported(message)
        elif message["trial"] is not None:
            trial, label = str(message["trial"]), message["label"] or ""
            self.outcomes.appendleft(Outcome(trial, label, f"rejected: {message['reason']}", ""))

    def _reported(self, status: Status) -> None:
        self.status = status
        self._notice_age += status["connection"] == "connected"
        if status["message"]:
            self.notice, self._notice_age = status["message"], 0
        elif self._notice_age >= NOTICE_S:
            self.notice = None

    def _ranked(self, ranking: Ranking) -> None:
        self.ranking = ranking
        if ranking["trial"] is None:
            return
        rank = "" if ranking["rank"] is None else f"{ranking['rank']:g} of {ranking['candidates']}"
        self.outcomes.appendleft(
            Outcome(str(ranking["trial"]), ranking["label"] or "", ranking["classes"][0], rank)
        )
        alone = Tally()
        alone.add(ranking)
        self.tally.add(ranking)
        if alone.trials:
            self.points.append(Point(ranking["trial"], alone.rank_accuracy, self.tally.rank_accuracy))

    @property
    def ended(self) -> bool:
        return self.status is not None and self.status["connection"] == "ended"

    def headline(self) -> tuple[str, str]:
        """The best candidate, and a line about its trial."""
        if (ranking := self.ranking) is None:
            return "Waiting for the first trial", self.setup.title
        facts = ["Latest window" if ranking["trial"] is None else f"Trial {ranking['trial']}"]
        if ranking["rank"] is not None:
            facts.append(
                f"true class: {ranking['label']}, ranked {ranking['rank']:g} of {ranking['candidates']}"
            )
        elif ranking["label"] is not None:
            facts.append(f"true class: {ranking['label']}, which is not a candidate")
        if decision := self.decision:
            facts.append(f"decided on {decision['choice']} at trial {decision['trial']}")
        return f"Best guess: {ranking['classes'][0]}", "  ·  ".join(facts)

    def candidate_bars(self) -> list[Bar]:
        if (ranking := self.ranking) is None:
            return []
        bars = []
        for name, probability in zip(ranking["classes"], ranking["probabilities"], strict=True):
            unseen = name not in self.setup.trained
            text = f"{probability:.{int(probability < 0.1)}%}" if probability >= 0.001 else "<0.1%"
            bars.append(Bar(name, probability, text, unseen, "unseen" * unseen, name == ranking["label"]))
        return bars

    def attribute_bars(self) -> list[Bar]:
        return [
            Bar(name, value, "yes" if value >= 0 else "no", value < 0)
            for name, value in self.detail.attributes
        ]

    def accuracy_line(self) -> str:
        if not (tally := self.tally).trials:
            return "Accuracy appears once a trial's true class is known"
        low, high = tally.interval
        return (
            f"Rank accuracy {tally.rank_accuracy:.0f}% (95% interval {low:.0f}–{high:.0f})  ·  "
            f"first in {tally.firsts} of {tally.trials}"
        )


def connection_line(status: Status | None, running: str = "Connected") -> tuple[str, bool]:
    """The connection in words, and whether it needs the operator's attention. `running` means all is well."""
    if status is None:
        return "Starting", False
    if status["connection"] == "connected":
        return running, False
    return CONNECTIONS[status["connection"]], status["connection"] != "ended"


def status_line(status: Status, decoding: bool) -> str:
    facts = []
    if status["rate_hz"] and status["nominal_rate_hz"]:
        facts.append(f"{status['rate_hz']:.1f} Hz (declared {status['nominal_rate_hz']:g})")
    facts.append(f"backlog {status['backlog_s']:.1f} s")
    if status["latency_ms"] is not None:
        facts.append(f"latency {status['latency_ms']:.1f} ms")
    if decoding:
        facts.append(f"{status['ranked']} ranked, {status['rejected']} rejected, {status['ignored']} ignored")
    if status["left_out"]:
        facts.append(f"left out: {listing(status['left_out'], 4)}")
    facts.append(
        f"recording to {PurePath(status['recording']).name}" if status["recording"] else "not recording"
    )
    return "  ·  ".join(facts)
