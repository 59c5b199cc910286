"""The compute time of one sliding update (a 20 ms chunk in, a ranking out), beside the fastest peers.

    pip install ".[bench]" && python tools/bench_update.py

Updates are paced at 20 ms, so caches are as cold as in a live run. Contenders take turns. Data are simulated.
"""

import time
import warnings
from collections import deque
from collections.abc import Callable

import numpy as np
from bench_setup import (
    BANDS_HZ,
    CHUNK_S,
    PEER_RATE_HZ,
    PEER_ROWS,
    SIZES,
    PeerBands,
    PeerDecoder,
    Timing,
    anti_alias,
    simulated_model,
    simulated_samples,
)
from ezmsg.sigproc.affinetransform import CommonRereferenceTransformer
from ezmsg.sigproc.bandpower import BandPowerTransformer
from ezmsg.sigproc.butterworthfilter import ButterworthFilterTransformer
from ezmsg.sigproc.downsample import DownsampleTransformer
from ezmsg.sigproc.spectrogram import SpectrogramSettings
from ezmsg.sigproc.spectrum import SpectralTransform, WindowFunction
from ezmsg.util.messages.axisarray import AxisArray
from scipy import signal

from bci_zs.online.model import Model

Update = Callable[[np.ndarray, np.ndarray], object]
WARM_UP, TURNS, TURN = 60, 6, 40


def ours(model: Model, candidates: int = 0) -> Update:
    engine = model.start(every_s=CHUNK_S)
    if candidates:
        rows = np.random.default_rng(0).normal(size=(candidates, 218))
        engine.set_candidates([f"word{number}" for number in range(candidates)], rows)
    return engine.push


def numpy_scipy(channels: int, rate_hz: int) -> Update:
    sections, step = anti_alias(rate_hz), rate_hz // PEER_RATE_HZ
    state = np.zeros((len(sections), channels, 2), np.float32)
    epoch = np.zeros((channels, PEER_ROWS), np.float32)
    bands, decoder = PeerBands(), PeerDecoder(channels)

    def update(samples: np.ndarray, _: np.ndarray) -> object:
        filtered, state[:] = signal.sosfilt(sections, samples.T, zi=state)
        rows = filtered[:, ::step]
        epoch[:, : -rows.shape[1]] = epoch[:, rows.shape[1] :]
        epoch[:, -rows.shape[1] :] = rows
        return decoder(bands(epoch))

    return update


def ezmsg(channels: int, rate_hz: int) -> Update:
    """Transformers called directly. Each update transforms one window, and reuses that of 240 ms before."""
    spectrogram = SpectrogramSettings(
        window_dur=0.5,
        window_shift=CHUNK_S,
        window=WindowFunction.HANNING,
        transform=SpectralTransform.REL_POWER,
    )
    stages = (
        ButterworthFilterTransformer(order=4, cutoff=110.0, coef_type="sos"),
        DownsampleTransformer(factor=rate_hz // PEER_RATE_HZ),
        CommonRereferenceTransformer(axis="ch"),
        BandPowerTransformer(spectrogram_settings=spectrogram, bands=BANDS_HZ),
    )
    windows: deque[np.ndarray] = deque(maxlen=13)
    decoder = PeerDecoder(channels)

    def update(samples: np.ndarray, stamps: np.ndarray) -> object:
        message = AxisArray(
            samples, ["time", "ch"], {"time": AxisArray.TimeAxis(rate_hz, stamps[0])}, key="ecog"
        )
        for stage in stages:
            message = stage(message)
        windows.extend(message.data)
        return decoder(np.stack([windows[0], windows[-1]])) if windows else None

    return update


def measure(contenders: dict[str, Update], channels: int, rate_hz: int) -> list[Timing]:
    size, count = round(CHUNK_S * rate_hz), WARM_UP + TURNS * TURN
    chunks = simulated_samples(channels, rate_hz, count * CHUNK_S).reshape(count, size, channels)
    stamps = np.arange(count * size).reshape(count, size) / rate_hz
    timings = [Timing(name, []) for name in contenders]
    for update in contenders.values():
        for index in range(WARM_UP):
            update(chunks[index], stamps[index])
    for first in range(WARM_UP, count, TURN):
        for timing, update in zip(timings, contenders.values(), strict=True):
            for index in range(first, first + TURN):
                time.sleep(CHUNK_S)
                chunk, times = chunks[index].copy(), stamps[index].copy()  # fresh, as from an inlet
                start = time.perf_counter()
                ranking = update(chunk, times)
                timing.seconds.append(time.perf_counter() - start)
                assert len(ranking), f"{timing.name} gave no ranking"
    return timings


def main() -> None:
    warnings.filterwarnings("ignore", "WindowSettings.axis")  # ezmsg-sigproc warns about its own call
    for channels, rate_hz in SIZES:
        model, default = simulated_model(channels, rate_hz), simulated_model(channels, rate_hz, ())
        contenders = {
            "bci-zs, the paper's decoder": ours(model),
            "ezmsg-sigproc": ezmsg(channels, rate_hz),
            "NumPy and SciPy": numpy_scipy(channels, rate_hz),
            "bci-zs, the default decoder": ours(default),
            "bci-zs, the paper's, 20,000 candidates": ours(model, 20_000),
            "bci-zs, the default, 20,000 candidates": ours(default, 20_000),
        }
        timings = measure(contenders, channels, rate_hz)
        own, ez, tuned = (timing.median_ms for timing in timings[:3])
        print(f"{channels} channels at {rate_hz} Hz", *timings, sep="\n")
        print(f"  {ez / own:.1f} times as fast as ezmsg-sigproc, {tuned / own:.1f} times as NumPy and SciPy")


if __name__ == "__main__":
    main()
