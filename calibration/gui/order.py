"""The seven steps, and what each one needs before it can be opened."""

from __future__ import annotations

from enum import IntEnum
from typing import TYPE_CHECKING

from calibration.gui.link import Phase

if TYPE_CHECKING:
    from calibration.gui.flow import Flow


class Step(IntEnum):
    CONNECT = 0
    CHECK = 1
    PROTOCOL = 2
    RECORD = 3
    ENOUGH = 4
    TRAIN = 5
    LIVE = 6


def obstacle(flow: Flow, step: Step) -> str | None:
    """Why the step cannot be opened now."""
    plan = flow.plan
    if step is Step.CONNECT:
        return "Stop recording first." if flow.busy else None
    if not (flow.channels or (plan.under_way and step is not Step.CHECK)):
        return "Connecting…" if flow.phase is Phase.CONNECTING else "Connect first."
    if step in (Step.RECORD, Step.ENOUGH, Step.LIVE) and not plan.has_amplifier:
        return "Connect an amplifier first, in step 1."
    if step is Step.RECORD and not plan.outside and len(plan.protocol.shown) < 2:
        return "Tick at least two classes to show."
    if step in (Step.ENOUGH, Step.TRAIN) and plan.has_amplifier and not plan.done:
        return "Record some trials first."
    if step in (Step.TRAIN, Step.LIVE) and flow.recording:
        return "Finish or stop the recording first."
    if step is Step.LIVE and flow.trained is None:
        return "Train a model first."
    return None
