"""What the speed benchmarks share: a simulated amplifier's model, and peers that compute the same ranking.

Peers get every advantage: float32, folded weights, whole-number decimation, and no hum filter,
clock, artefact check or probabilities.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import fft, signal

from bci_zs.dsp.features import BAND_EDGES_HZ
from bci_zs.io.settings_file import load_settings
from bci_zs.online.model import Model
from calibration.data.extraction import recording_trials
from calibration.practice import simulated_recording
from calibration.training import train_model

SIZES = ((128, 1000), (256, 2000))
CHUNK_S = 0.02
PEER_RATE_HZ, PEER_ROWS, PEER_WINDOW = 250, 188, 125
BANDS_HZ = list(zip(BAND_EDGES_HZ[:-2], BAND_EDGES_HZ[2:], strict=True))
PAPER = (
    "features.kind=bands",
    "decoder.method=decoding",
    "decoder.selector=stability",
    "decoder.n_features=100",
)
TABLE = pd.DataFrame(
    np.random.default_rng(0).normal(size=(60, 8)) @ np.random.default_rng(1).normal(size=(8, 218)),
    index=[f"class{number}" for number in range(60)],
    columns=[f"attribute{number}" for number in range(218)],
)


def simulated_model(
    channels: int, rate_hz: float, settings: tuple[str, ...] = PAPER, blocks: int = 3
) -> Model:
    chosen = load_settings(None, settings)
    recording = simulated_recording(TABLE, list(TABLE.index), blocks, channels, rate_hz, interval_s=1.0)
    return train_model(recording_trials([recording], TABLE, chosen), TABLE, chosen)


def simulated_samples(channels: int, rate_hz: float, seconds: float) -> np.ndarray:
    recording = simulated_recording(TABLE, list(TABLE.index), 1, channels, rate_hz, noise_seed=1)
    return recording.read(0, round(seconds * rate_hz)).samples


class PeerDecoder:
    """The paper's ridge decoding on 100 selected features. The weights' values do not affect its speed."""

    def __init__(self, channels: int) -> None:
        rng = np.random.default_rng(0)
        self.used = np.sort(rng.choice(24 * channels, 100, replace=False))
        self.weights = rng.normal(size=(100, 218)).astype(np.float32)
        self.offset = rng.normal(size=218).astype(np.float32)
        self.candidates = TABLE.to_numpy(np.float32)

    def __call__(self, features: np.ndarray) -> np.ndarray:
        attributes = features.ravel()[self.used].astype(np.float32, copy=False) @ self.weights + self.offset
        return np.argsort(-(self.candidates @ attributes) / np.linalg.norm(attributes))[:10]


class PeerBands:
    """The paper's band magnitudes of an epoch (channels, rows) at 250 Hz, with SciPy's FFT."""

    def __init__(self) -> None:
        hz = fft.rfftfreq(128, 1 / PEER_RATE_HZ)
        inside = np.array([(hz >= low) & (hz <= high) for low, high in BANDS_HZ])
        self.means = (inside / inside.sum(axis=1, keepdims=True)).T.astype(np.float32)
        self.taper = signal.windows.hann(PEER_WINDOW, sym=False).astype(np.float32)

    def __call__(self, epoch: np.ndarray) -> np.ndarray:
        epoch = epoch - epoch.mean(axis=0)
        windows = np.stack([epoch[:, :PEER_WINDOW], epoch[:, -PEER_WINDOW:]]) * self.taper
        return np.abs(fft.rfft(windows, 128, overwrite_x=True)) @ self.means


def anti_alias(rate_hz: float) -> np.ndarray:
    return signal.butter(4, 110, fs=rate_hz, output="sos").astype(np.float32)


@dataclass
class Timing:
    name: str
    seconds: list[float]

    @property
    def median_ms(self) -> float:
        return 1000 * float(np.median(self.seconds))

    def __str__(self) -> str:
        p99_ms = 1000 * np.quantile(self.seconds, 0.99)
        return f"  {self.name:<44}median {self.median_ms:7.3f} ms   p99 {p99_ms:7.3f} ms"
