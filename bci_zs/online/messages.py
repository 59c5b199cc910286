"""What a session and its window say to each other, besides events. They run in different processes."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Setup:
    """Sent to the window first, and again whenever the candidates change."""

    title: str
    candidates: tuple[str, ...]
    trained: frozenset[str]
    channels: tuple[str, ...]  # empty where the features do not come from channels
    bands_hz: tuple[tuple[float, float], ...]
    speed: float | None = None  # of a replay; None when live
    classes: tuple[str, ...] = ()  # every class that could be a candidate


@dataclass(frozen=True)
class Detail:
    """Sent to the window after a ranking: what the decoder saw in that trial."""

    attributes: tuple[tuple[str, float], ...]  # the strongest predicted attributes, signed
    band_map: np.ndarray | None  # (bands, channels), in standard deviations from the training mean


@dataclass(frozen=True)
class SetCandidates:
    """From the window: rank these classes of the known ones, or those in a file. Neither means all."""

    names: tuple[str, ...] = ()
    path: str | None = None


@dataclass(frozen=True)
class SetSpeed:
    """From the window: replay at this multiple of real time; 0 pauses."""

    speed: float


@dataclass(frozen=True)
class Stop:
    """From the window: end the session."""


Intent = SetCandidates | SetSpeed | Stop
