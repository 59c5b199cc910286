"""What `doctor` checks. Each check imports its own parts, so that one that is broken hides no other."""

import time
from collections.abc import Callable, Iterator
from statistics import median
from typing import Literal, NamedTuple

from bci_zs.errors import InputError

CHANNELS = 128
RATE_HZ = 1000
CHUNK_SAMPLES = 20
MIN_SPEED = 4.0  # times real time, which leaves room for the window and the recorder


class Finding(NamedTuple):
    """A warning limits what works; a problem stops live decoding. Both say how to fix it."""

    verdict: Literal["ok", "warning", "problem"]
    text: str


def check_liblsl() -> Finding:
    """Loading the library sends nothing on the network."""
    try:
        from bci_zs.lsl.library import pylsl
    except InputError as error:
        return Finding("problem", f"{error} Commands on files work without it.")
    major, minor = divmod(pylsl.library_version(), 100)
    return Finding("ok", f"Version {major}.{minor}.")


def check_qt() -> Finding:
    from bci_zs.display.screen import screen_problem

    if problem := screen_problem():
        return Finding("warning", f"{problem} Only calibrate needs a window: start it from a desktop.")
    return Finding("ok", "A window can open.")


def check_cache() -> Finding:
    from bci_zs.dsp.reference import subtract_average

    if folder := subtract_average.stats.cache_path:  # type: ignore[attr-defined]
        return Finding("ok", f"Compiled code is kept, in folders such as {folder}")
    return Finding(
        "warning",
        "No cache folder is writable, so every start compiles again. "
        "Set NUMBA_CACHE_DIR to a folder that you can write to.",
    )


def check_speed() -> Finding:
    return judge_speed(median(_update_times()))


def judge_speed(update_s: float) -> Finding:
    speed = CHUNK_SAMPLES / RATE_HZ / update_s
    text = (
        f"{update_s * 1e3:.2f} ms to rank each {CHUNK_SAMPLES} samples of {CHANNELS} channels "
        f"at {RATE_HZ} Hz: {speed:.1f} times real time."
    )
    if speed >= MIN_SPEED:
        return Finding("ok", text)
    fix = "Close other programs, leave power saving, or rank less often with --every."
    return Finding("warning" if speed > 1 else "problem", f"{text} {fix}")


def _update_times() -> Iterator[float]:
    """Seconds from chunk to ranking, in the real engine, on a model of a short simulated session."""
    from bci_zs.io.tables.attributes import read_attributes
    from bci_zs.settings import DecoderSettings, FeatureSettings, Settings
    from calibration.data.extraction import recording_trials
    from calibration.practice import simulated_recording
    from calibration.training import train_model

    table = read_attributes()
    settings = Settings(
        features=FeatureSettings(kind="bands"), decoder=DecoderSettings(method="decoding", selector="all")
    )
    recording = simulated_recording(table, list(table.index[:8]), 1, CHANNELS, RATE_HZ, interval_s=1.0)
    model = train_model(recording_trials([recording], table, settings), table, settings)
    engine = model.start(every_s=CHUNK_SAMPLES / RATE_HZ)
    for start in range(0, recording.n_samples - CHUNK_SAMPLES, CHUNK_SAMPLES):
        chunk = recording.read(start, start + CHUNK_SAMPLES)
        began = time.perf_counter()
        if engine.push(*chunk):
            yield time.perf_counter() - began


CHECKS: dict[str, Callable[[], Finding]] = {
    "liblsl": check_liblsl,
    "Qt": check_qt,
    "numba cache": check_cache,
    "speed": check_speed,
}


def run_check(check: Callable[[], Finding]) -> Finding:
    try:
        return check()
    except ImportError as error:
        return Finding("problem", f"A package does not load ({error}). Install bci-zs in a new environment.")
