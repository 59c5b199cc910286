"""Go through a practice calibration, and save a picture of each step. It takes about four minutes.

Run: python tools/screenshots.py [--size 1366x768] [--out docs/images]
"""

import argparse
import contextlib
import os
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from PIL import Image
from PySide6.QtTest import QTest

from bci_zs.display.theme import application
from bci_zs.lsl.local import stay_local
from bci_zs.settings import Settings
from calibration.gui.flow import Flow
from calibration.gui.order import Step
from calibration.gui.window import CalibrationWindow

PATIENCE_S = 400
COLOURS = 255  # keeps the files small


def walk_through(window: CalibrationWindow, out: Path) -> None:
    flow = window.flow

    def wait(condition: Callable[[], object]) -> None:
        deadline = time.monotonic() + PATIENCE_S
        while not condition():
            if flow.problem or time.monotonic() > deadline:
                raise SystemExit(flow.problem or f"Stuck at step {flow.step + 1}.")
            QTest.qWait(20)

    def save(name: str) -> None:
        QTest.qWait(100)
        window.grab().save(str(path := out / f"{name}.png"))
        with Image.open(path) as picture:
            picture.convert("RGB").quantize(COLOURS, Image.Quantize.MAXCOVERAGE).save(path, optimize=True)
        print(path)

    flow.connect(None)
    wait(lambda: flow.channels and len(flow.channels.scroll.extremes) >= 500)
    flow.toggle_channel(9)
    save("check")
    flow.go(Step.PROTOCOL)
    flow.edit_protocol(seed=0)
    save("protocol")
    flow.record()
    wait(lambda: flow.learning.curve[1:] and (flow.ready or flow.presentation.stimulus))
    save("record")
    wait(lambda: flow.ready and not flow.learning.busy)
    flow.go(Step.TRAIN)
    wait(lambda: flow.review.progress is None)
    save("train")
    flow.go_live(outside=False, markers=None)
    wait(lambda: flow.link.live.tally.trials >= len(flow.plan.protocol.unseen))
    save("live")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", default="1366x768")
    parser.add_argument("--out", type=Path, default=Path(__file__).parents[1] / "docs" / "images")
    arguments = parser.parse_args()
    (out := arguments.out.resolve()).mkdir(parents=True, exist_ok=True)
    os.environ["QT_QPA_PLATFORM"] = "offscreen"
    stay_local()
    application()
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        window = CalibrationWindow(Flow(Settings(), None, Path("recordings")))
        window.resize(*map(int, arguments.size.split("x")))
        window.show()
        with contextlib.closing(window.flow):
            walk_through(window, out)


if __name__ == "__main__":
    main()
