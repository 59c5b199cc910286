"""What the workers start with. The imports are inside, so that the window's process does not load them."""

import os
import sys
from pathlib import Path

from bci_zs.lsl.local import stay_local
from calibration.gui.plan import Plan
from calibration.gui.worker import Line


def acquire(line: Line, plan: Plan) -> None:
    if plan.practice:
        stay_local()  # nobody on the lab's network should take it for a real amplifier
    from calibration.gui.acquisition import acquire

    acquire(line, plan)


def look_at_file(line: Line, plan: Plan) -> None:
    from calibration.gui.monitor import look_at_file

    look_at_file(line, plan)


def validate(line: Line, plan: Plan, blocks: int, count: int) -> None:
    _give_way()
    from calibration.gui.analysis import validate

    validate(line, plan, blocks, count)


def train(line: Line, plan: Plan, path: Path) -> None:
    from calibration.gui.analysis import train

    train(line, plan, path)


def _give_way() -> None:
    """Let acquisition and the stimuli go first."""
    if sys.platform != "win32":
        os.nice(5)
