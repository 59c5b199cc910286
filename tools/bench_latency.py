"""From pushing an epoch's last chunk to receiving its ranking from another process, over real LSL.

    pip install ".[bench]" && python tools/bench_latency.py [ROUNDS]

`bci-zs run` is the real command, with recording on. With a screen, it is also timed with its window open.
Contenders take turns, since the load on a computer drifts. LSL stays on this computer. Data are simulated.
"""

import contextlib
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from bench_latency_peers import EPOCH_S
from bench_setup import CHUNK_S, SIZES, Timing, simulated_model, simulated_samples

from bci_zs.display.screen import screen_problem
from bci_zs.io.model_file import save_model
from bci_zs.lsl.local import local_config

PEERS = [sys.executable, str(Path(__file__).with_name("bench_latency_peers.py"))]
TRIAL_CHUNKS = 5  # epochs overlap, so that many trials fit in a short run
EPOCH_CHUNKS = 38
WARM_UP_TRIALS, TRIALS = 10, 30  # in each turn


def measure(
    command: list[str], name: str, labels: tuple[str, ...], samples: np.ndarray, rate_hz: int
) -> list[float]:
    import pylsl

    info = pylsl.StreamInfo(name, "EEG", len(labels), rate_hz, "float32", name)
    info.set_channel_labels(list(labels))
    info.set_channel_types("eeg")
    info.set_channel_units("microvolts")
    amplifier = pylsl.StreamOutlet(info)
    markers = pylsl.StreamOutlet(pylsl.StreamInfo(f"{name}-markers", "Markers", 1, 0, "string", f"{name}-m"))
    contender = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    try:
        rankings = pylsl.StreamInlet(pylsl.resolve_byprop("name", f"{name}-out", timeout=120)[0])
        rankings.open_stream()
        time.sleep(1)
        chunks = samples.reshape(-1, round(CHUNK_S * rate_hz), len(labels))
        start, seconds = pylsl.local_clock(), []
        for number in range(1, 10**6):
            end = start + number * CHUNK_S
            if number % TRIAL_CHUNKS == 0:
                markers.push_sample(["class0"], end + EPOCH_CHUNKS * CHUNK_S - EPOCH_S + 1 / rate_hz)
            time.sleep(max(0, end - pylsl.local_clock()))
            pushed = time.perf_counter()
            amplifier.push_chunk(chunks[number % len(chunks)], end)
            if number > EPOCH_CHUNKS and (number - EPOCH_CHUNKS) % TRIAL_CHUNKS == 0:
                while '"status"' in (event := rankings.pull_sample(10)[0][0]):
                    pass
                seconds.append(time.perf_counter() - pushed)
                assert '"ranking"' in event, event
                if len(seconds) == WARM_UP_TRIALS + TRIALS:
                    break
        return seconds[WARM_UP_TRIALS:]
    finally:
        contender.terminate()
        contender.wait()


def main(rounds: int = 6) -> None:
    for channels, rate_hz in SIZES:
        model = simulated_model(channels, rate_hz, ())
        save_model(model, Path("default.npz"))
        save_model(simulated_model(channels, rate_hz), Path("paper.npz"))
        samples = simulated_samples(channels, rate_hz, 30)
        run = [
            sys.executable,
            *["-m", "bci_zs", "run", "--stream", "{}", "--markers", "{}-markers", "--outlet", "{}-out"],
        ]
        contenders = {
            "an echo that computes nothing": [*PEERS, "echo", "{}"],
            "MNE-LSL, filtering the stream": [*PEERS, "mne-lsl", "{}", "stream"],
            "MNE-LSL, filtering the epoch": [*PEERS, "mne-lsl", "{}", "epoch"],
            "bci-zs, the paper's decoder": [*run, "paper.npz", "--headless"],
            "bci-zs, the default decoder": [*run, "default.npz", "--headless"],
        } | ({} if screen_problem() else {"bci-zs, the default, window open": [*run, "default.npz"]})
        timings = [Timing(title, []) for title in contenders]
        for turn, timing in enumerate(timings * rounds):
            name = f"bench-{channels}-{turn}"
            command = [word.format(name) for word in contenders[timing.name]]
            timing.seconds += measure(command, name, model.montage.labels, samples, rate_hz)
        print(f"{channels} channels at {rate_hz} Hz", *timings[:3], sep="\n")
        echo_ms, peer_ms = timings[0].median_ms, min(timing.median_ms for timing in timings[1:3])
        for timing in timings[3:]:
            echo, peer = timing.median_ms / echo_ms, peer_ms / timing.median_ms
            print(f"{timing}\n    {echo:.2f} times the echo, {peer:.1f} times as fast as MNE-LSL", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        Path("lsl_api.cfg").write_text(local_config(f"bench-{os.getpid()}"), encoding="utf-8")
        os.environ["LSLAPICFG"] = str(Path("lsl_api.cfg").resolve())
        main(*map(int, sys.argv[1:]))
