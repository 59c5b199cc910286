"""The events that the engine and the session give out. Each is a dictionary that is valid JSON."""

from typing import Literal, NotRequired, TypedDict

EVENTS_TYPE = "bci-zs-events"  # the stream type of the outlet, and of the events in a recording

Connection = Literal["connected", "silent", "lost", "refused", "ended"]


class Ranking(TypedDict):
    event: Literal["ranking"]
    trial: int | None  # counted from 1; None for a sliding ranking
    onset: float
    label: str | None
    classes: list[str]  # the best candidates, best first
    scores: list[float]
    probabilities: list[float]
    rank: float | None  # of the label among all candidates, from 1; None if it is unknown or no candidate
    candidates: int
    left_out: NotRequired[list[str]]  # channels that were unusable in this epoch


class Rejected(TypedDict):
    event: Literal["rejected"]
    trial: int
    onset: float
    label: str | None
    reason: str


class Decision(TypedDict):
    event: Literal["decision"]
    trial: int  # the trial that settled it
    onset: float
    label: str | None
    choice: str
    probability: float
    trials: int  # how many trials of this target it took


class Status(TypedDict):
    event: Literal["status"]
    connection: Connection
    nominal_rate_hz: float | None
    rate_hz: float | None  # measured
    backlog_s: float
    latency_ms: float | None  # from the last ranking's final chunk arriving to the ranking going out
    ranked: int
    rejected: int
    ignored: int  # markers that were no trial
    left_out: list[str]
    recording: str | None
    message: str | None  # news for the operator, given once


Event = Ranking | Rejected | Decision | Status
