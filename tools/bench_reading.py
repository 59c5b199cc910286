"""How fast long recordings are read, and in how much memory, with pyxdf as the peer.

Each reader opens the same noise and streams all of it. Needs 1 GB of disk.
Run: python tools/bench_reading.py [MINUTES]
"""

import sys
import tempfile
import time
import tracemalloc
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pyxdf

from bci_zs.io.fif_writer import write_fif
from bci_zs.io.formats.readers import open_recording
from bci_zs.io.recording import Recording
from bci_zs.io.xdf_writer import XdfEncoder
from bci_zs.settings import Settings
from bci_zs.stream import Channel, Chunk, Signal

CHANNELS, RATE_HZ, CHUNK = 128, 1000, 20
SIGNAL = Signal("noise", RATE_HZ, tuple(Channel(f"G{number}", "ecog", "uV") for number in range(CHANNELS)))
SECOND = np.random.default_rng(0).integers(-100, 100, (RATE_HZ, CHANNELS)).astype(np.float32)


def noise(start: int, stop: int) -> Chunk:
    samples = np.arange(start, stop)
    return Chunk(SECOND[samples % RATE_HZ], samples / RATE_HZ)


def write_small_chunks(path: Path, recording: Recording) -> None:
    """XDF in chunks of 20 ms, which is the slowest to index."""
    encoder = XdfEncoder(SIGNAL, np.dtype(np.float32))
    with path.open("wb") as file:
        file.write(encoder.header())
        for start in range(0, recording.n_samples, CHUNK):
            file.write(encoder.body([noise(start, start + CHUNK)]))
        file.write(encoder.footer())


def write_edf(path: Path, recording: Recording) -> None:
    seconds = recording.n_samples // RATE_HZ
    header = f"{'0':<168}01.01.2000.00.00{256 * (CHANNELS + 1):<52}{seconds:<8}{1:<8}{CHANNELS:<4}"
    header += "".join(channel.name.ljust(16) for channel in SIGNAL.channels)
    for text in (" " * 80, "uV", "-32767", "32767", "-32767", "32767", " " * 80, str(RATE_HZ), " " * 32):
        header += text.ljust(8) * CHANNELS
    path.write_bytes(header.encode() + SECOND.T.astype("<i2").tobytes() * seconds)


def stream(path: Path) -> None:
    for _ in open_recording(path, Settings()).stream():
        pass


def measure(name: str, read: Callable[[], object], seconds: int) -> None:
    tracemalloc.start()
    read()  # also imports, compiles and fills the disk cache
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    start = time.process_time()
    read()
    spent = time.process_time() - start
    print(
        f"{name:<12} {spent:6.2f} s of CPU {seconds / spent:7.0f}× real time {peak / 2**20:6.0f} MiB at most"
    )


def main() -> None:
    seconds = round(60 * float(sys.argv[1])) if len(sys.argv) > 1 else 600
    recording = Recording(SIGNAL, seconds * RATE_HZ, noise)
    with tempfile.TemporaryDirectory() as folder:
        for suffix, write in {"fif": write_fif, "edf": write_edf, "xdf": write_small_chunks}.items():
            path = Path(folder, f"noise_raw.{suffix}")
            write(path, recording)
            measure(suffix.upper(), partial(stream, path), seconds)
        measure("pyxdf", partial(pyxdf.load_xdf, path), seconds)


if __name__ == "__main__":
    main()
