"""Small made-up signals whose right answer is known."""

import numpy as np
import pandas as pd

from bci_zs.io.recording import Recording
from bci_zs.io.settings_file import load_settings
from bci_zs.stream import Channel, Chunk, Marker, Signal
from calibration.data.extraction import recording_trials
from calibration.training import train_model

CLASSES = ["hammer", "saw", "cat", "cow"]
ATTRIBUTES = pd.DataFrame(
    [[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1], [1, 1, 0, 0]],
    index=[*CLASSES, "axe"],
    columns=list("abcd"),
    dtype=float,
)
FIXED = ["features.kind=bands", "decoder.method=decoding", "decoder.selector=all", "decoder.penalty=100"]


def signal_of(channels=8, rate_hz=500.0, unit="uV", name="amp"):
    labels = [f"G{number + 1}" for number in range(channels)] if isinstance(channels, int) else channels
    return Signal(name, rate_hz, tuple(Channel(label, unit=unit) for label in labels))


def session(n_trials=8, rate_hz=500.0, channels=8, seed=0, strength=12.0):
    """Noise in which class k makes channel k ring in several bands. Trial n starts at 2 + n seconds."""
    rng = np.random.default_rng(seed)
    stamps = np.arange(round((n_trials + 3) * rate_hz)) / rate_hz
    samples = 10 * rng.standard_normal((len(stamps), channels))
    markers = []
    for trial, kind in enumerate(rng.permutation(n_trials) % len(CLASSES)):
        during = (stamps >= 2 + trial) & (stamps < 2.7 + trial)
        samples[during, kind] += strength * np.sin(
            2 * np.pi * np.outer(stamps[during], [13, 27, 41, 73])
        ).sum(axis=1)
        markers.append(Marker(CLASSES[kind], 2.0 + trial))
    return samples.astype(np.float32), stamps, markers


def recording_of(signal, samples, stamps, markers):
    arrivals = np.searchsorted(stamps, [marker.time for marker in markers]).tolist()
    return Recording(signal, len(stamps), lambda a, b: Chunk(samples[a:b], stamps[a:b]), markers, arrivals)


def trained(rate_hz=500.0, settings=(), signal=None):
    signal = signal or signal_of(rate_hz=rate_hz)
    recording = recording_of(signal, *session(24, rate_hz, len(signal.channels), seed=1))
    chosen = load_settings(None, [*FIXED, *settings])
    return train_model(recording_trials([recording], ATTRIBUTES, chosen), ATTRIBUTES, chosen)


def feed(taker, samples, stamps, markers, arrivals=None, sizes=(10,)):
    """Give an `Engine` the chunks, cut to `sizes` in turn, and each marker after `arrivals` samples."""
    if arrivals is None:
        arrivals = np.searchsorted(stamps, [marker.time for marker in markers])
    cuts = np.cumsum(np.resize(sizes, len(stamps)))
    cuts = sorted({0, *cuts[cuts < len(stamps)].tolist(), *map(int, arrivals), len(stamps)})
    waiting, results = sorted(zip(arrivals, markers, strict=True), key=lambda pair: pair[0]), []
    for start, stop in zip(cuts, [*cuts[1:], len(stamps)], strict=True):
        while waiting and waiting[0][0] <= start:
            results += taker.mark(*waiting.pop(0)[1])
        results += taker.push(samples[start:stop], stamps[start:stop])
    return [*results, *taker.finish()]


def winners(events):
    return [event["classes"][0] if event["event"] == "ranking" else None for event in events]
