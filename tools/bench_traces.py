"""How many frames a second the scrolling traces reach. Run: python tools/bench_traces.py

Each frame takes in a thirtieth of a second of 128 channels at 1 kHz, and is painted and sent to the screen.
"""

import os
import time

import numpy as np

from bci_zs.display.preview import Envelope, Scroll
from bci_zs.display.screen import screen_problem
from bci_zs.display.theme import application
from bci_zs.display.traces import Traces

CHANNELS, RATE_HZ, FRAMES, TARGET = 128, 1000, 150, 30


def measure(width: int, height: int) -> str:
    app = application()
    noise = np.random.default_rng(0).normal(size=(11 * RATE_HZ, CHANNELS)).astype(np.float32)
    envelope, scroll, traces = Envelope(RATE_HZ, CHANNELS), Scroll(), Traces(CHANNELS)
    names = [f"G{number}" for number in range(1, CHANNELS + 1)]
    scroll.add(envelope.push(noise[: 6 * RATE_HZ]))
    traces.resize(width, height)
    traces.show()
    while not traces.windowHandle().isExposed():
        app.processEvents()
    seconds, cpu_start = [], time.process_time()
    for chunk in np.array_split(noise[6 * RATE_HZ :], FRAMES):
        start = time.perf_counter()
        scroll.add(envelope.push(chunk))
        traces.display(scroll, names, ())
        traces.repaint()
        app.processEvents()
        seconds.append(time.perf_counter() - start)
    cpu_ms = 1000 * (time.process_time() - cpu_start) / FRAMES
    traces.close()
    return (
        f"{width} × {height}: {1 / np.mean(seconds):.0f} frames a second (target {TARGET}); "
        f"{cpu_ms:.1f} ms of CPU a frame, slowest 1% {1000 * np.percentile(seconds, 99):.1f} ms"
    )


if __name__ == "__main__":
    if screen_problem():
        os.environ["QT_QPA_PLATFORM"] = "offscreen"
    print(f"{CHANNELS} traces of white noise, on Qt's {application().platformName()} platform")
    for size in ((1366, 768), (1920, 1080)):
        print(measure(*size))
