"""The state of the fifth step: the accuracy after each block, and whether another looks worthwhile."""

import math
import time
from collections.abc import Sequence

from calibration.gui import jobs
from calibration.gui.messages import BlockScore, Failure
from calibration.gui.plan import Plan
from calibration.gui.worker import Worker

CHANCE = 50.0
WORTHWHILE_GAIN = 1.0  # points of rank accuracy for each block
PATIENCE_BLOCKS = 3
FLUSHED_S = 1.0  # by then the recorder has written what it was given


class Learning:
    def __init__(self, curve: tuple[BlockScore, ...] = ()) -> None:
        self.curve = curve
        self._wanted = (
            curve[-1].blocks if curve else 0,
            0,
        )  # the latest block to end, and the trials by then
        self._due = math.inf
        self._worker: Worker | None = None

    @property
    def busy(self) -> bool:
        return self._worker is not None or self._due < math.inf

    def block_ended(self, blocks: int, trials: int) -> None:
        if blocks > self._wanted[0]:
            self._wanted, self._due = (blocks, trials), time.monotonic() + FLUSHED_S

    def poll(self, plan: Plan) -> str | None:
        """Run one validation at a time: blocks that end meanwhile share the next. Gives any problem."""
        if self._worker is None:
            if time.monotonic() > self._due:
                self._worker, self._due = Worker(jobs.validate, plan, *self._wanted), math.inf
            return None
        if (result := next(self._worker.messages(), None)) is not None:
            self._worker.stop(wait_s=0)
            self._worker = None
            if isinstance(result, Failure):
                return f"The accuracy so far could not be worked out. {result.text}"
            self.curve += (result,)
        return None

    def cancel(self) -> None:
        if self._worker:
            self._worker.stop(wait_s=0)
        self._worker, self._due = None, math.inf


def advice(curve: Sequence[BlockScore]) -> tuple[str, str]:
    """A plain verdict on recording another block, and its reason."""
    if not curve:
        return "No result yet", "The accuracy appears after each block, while recording goes on."
    points = [(point.blocks, point.unseen) for point in curve if point.unseen]
    if not points:
        return "No estimate", "The accuracy on unseen classes needs at least eight classes."
    (first, before), (last, latest) = points[-3:][0], points[-1]
    gain = (latest.value - before.value) / max(1, last - first)
    if latest.low <= CHANCE and last < PATIENCE_BLOCKS:
        return "Record another block", "It is too early to tell the accuracy from chance."
    if first == last:
        return "Record another block", "One result cannot show whether the accuracy is still rising."
    if gain >= WORTHWHILE_GAIN:
        return "Another block looks worthwhile", f"The accuracy has lately risen {gain:.1f} points a block."
    if last < PATIENCE_BLOCKS:
        return "Record another block", "Two results are too few to show that the accuracy has levelled off."
    if latest.low <= CHANCE:
        return (
            "More blocks are unlikely to help",
            "The accuracy is not clearly above chance, and is not rising. Check the channels, the markers "
            "and the participant's attention.",
        )
    return "You can stop here", "The accuracy is above chance, and has gained under a point a block lately."
