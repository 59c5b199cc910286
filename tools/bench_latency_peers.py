"""The other contenders of bench_latency.py, which starts each in a process of its own."""

import json
import sys
import time
from collections import deque

import numpy as np
from bench_setup import PEER_RATE_HZ, PEER_ROWS, PeerBands, PeerDecoder
from scipy import signal

EPOCH_S = 0.75
POLL_S = 0.0001


def echo(name: str) -> None:
    """The transport's floor: it answers when an epoch's last sample is in, and computes nothing."""
    import pylsl

    inlet, markers = (
        pylsl.StreamInlet(pylsl.resolve_byprop("name", each)[0], as_numpy=True)
        for each in (name, f"{name}-markers")
    )
    inlet.open_stream()
    markers.open_stream()
    rate_hz = inlet.info().nominal_srate()
    buffer, due = np.empty((1024, inlet.channel_count), np.float32), deque[float]()
    outlet = pylsl.StreamOutlet(pylsl.StreamInfo(f"{name}-out", "events", 1, 0, "string", "echo"))
    while True:
        stamps = inlet.pull_chunk(1.0, len(buffer), buffer, min_samples=1)[1]
        if due and len(stamps) and stamps[-1] > due[0]:
            outlet.push_sample(['{"event": "ranking"}'])
            due.popleft()
        if markers.samples_available():
            due.append(markers.pull_sample()[1] + EPOCH_S - 1.5 / rate_hz)


def mne_lsl(name: str, filtering: str) -> None:
    """Acquired by hand in a tight loop, with the shortest buffer. It filters the "stream" or the "epoch"."""
    from mne_lsl import lsl, set_log_level
    from mne_lsl.stream import StreamLSL

    set_log_level("ERROR")
    stream = StreamLSL(EPOCH_S + 0.01, name=name).connect(acquisition_delay=None, timeout=30)
    markers = lsl.StreamInlet(lsl.resolve_streams(30, name=f"{name}-markers")[0])
    markers.open_stream()
    rate_hz, channels = stream.info["sfreq"], stream.info["nchan"]
    step, length = round(rate_hz / PEER_RATE_HZ), round(EPOCH_S * rate_hz)
    if filtering == "stream":
        stream.filter(None, 110, picks="all")
    taps = signal.firwin(4 * step + 1, 1 / step)
    decimate = np.array(
        [np.convolve(row, taps, "same") for row in np.eye(length)[::step]], np.float32
    ).T.copy()
    bands, decoder, due = PeerBands(), PeerDecoder(channels), deque[float]()
    outlet = lsl.StreamOutlet(lsl.StreamInfo(f"{name}-out", "events", 1, 0, "string", "mne-lsl"))
    picks = np.arange(channels)
    while True:
        if not stream._inlet.samples_available:
            if markers.samples_available:
                due.append(markers.pull_sample()[1] + EPOCH_S - 1.5 / rate_hz)
            time.sleep(POLL_S)
            continue
        stream.acquire()
        newest = stream._timestamps[-1]
        if due and newest > due[0]:
            epoch = stream.get_data(EPOCH_S, picks)[0][:, -length:]
            rows = epoch[:, ::step] if filtering == "stream" else epoch @ decimate
            best = decoder(bands(rows[:, :PEER_ROWS]))
            outlet.push_sample([json.dumps({"event": "ranking", "classes": best.tolist()})])
            due.popleft()


if __name__ == "__main__":
    {"echo": echo, "mne-lsl": mne_lsl}[sys.argv[1]](*sys.argv[2:])
