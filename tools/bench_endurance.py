"""Whether the engine keeps up with a very fast amplifier, and stays flat and aligned through a long night.

    python tools/bench_endurance.py

Data are simulated. Memory is read from /proc, so this needs Linux.
"""

import tempfile
import time
from pathlib import Path

import numpy as np
from bench_setup import CHUNK_S, simulated_model, simulated_samples

from bci_zs.io.recorder import Recorder
from bci_zs.stream import Chunk

TRUE_RATE_HZ = 1000.6
HOURS = 8


def resident_mb() -> float:
    return int(Path("/proc/self/statm").read_text().split()[1]) * 4096 / 1e6


def fast_amplifier(seconds: int = 10) -> None:
    model = simulated_model(256, 2000, ())
    engine = model.start(30_000, every_s=CHUNK_S)
    chunks = simulated_samples(256, 30_000, 2).reshape(-1, 600, 256)
    with tempfile.TemporaryDirectory() as folder, Recorder(Path(folder, "a.xdf"), engine.signal) as recorder:
        start, used, rankings = time.monotonic(), time.process_time(), 0
        for number in range(round(seconds / CHUNK_S)):
            time.sleep(max(0, start + number * CHUNK_S - time.monotonic()))
            chunk = Chunk(chunks[number % len(chunks)].copy(), (600 * number + np.arange(600)) / 30_000)
            recorder.add(chunk)
            rankings += len(engine.push(*chunk))
        share = (time.process_time() - used) / seconds
    print(f"256 channels at 30 kHz, recording, {rankings} rankings in {seconds} s: {share:.0%} of one core")


def long_night() -> None:
    """A fast amplifier with jittered stamps, in chunks of a second, and a trial every five."""
    engine = simulated_model(128, 1000).start()
    chunks = simulated_samples(128, 1000, 60).reshape(60, 1000, 128)
    rng, start = np.random.default_rng(0), time.perf_counter()
    for second in range(HOURS * 3600):
        stamps = (1000 * second + np.arange(1000)) / TRUE_RATE_HZ
        if second % 5 == 0:
            onset = 1000 * second + 100
            engine.mark("class0", onset / TRUE_RATE_HZ)
            (trial,) = engine.epochs._pending
        engine.push(chunks[second % 60], stamps + rng.normal(0, 0.001))
        if second in (600, HOURS * 1800, HOURS * 3600 - 1):
            error = trial.onset - onset
            print(f"  after {second / 3600:.1f} h: {resident_mb():.0f} MB, onset off by {error} samples")
    speed = HOURS * 3600 / (time.perf_counter() - start)
    print(
        f"  {engine.scorer.ranked} ranked, {engine.scorer.rejected} rejected, at {speed:.0f} times real time"
    )


if __name__ == "__main__":
    fast_amplifier()
    print(f"{HOURS} hours of 128 channels at {TRUE_RATE_HZ} Hz, declared as 1000 Hz")
    long_night()
