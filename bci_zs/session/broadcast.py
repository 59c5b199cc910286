"""Sending a recording as LSL streams, as if its amplifier and stimulus program were running."""

import time
from collections.abc import Callable

from bci_zs.io.recording import Recording
from bci_zs.lsl.outlets import SignalOutlet, TextOutlet, now
from bci_zs.session.playback import play
from bci_zs.stream import Chunk, Marker

LEAD_S = 1.0  # between the first reader and the first sample
LINGER_S = 1.0  # closing an outlet drops what it has not yet sent


def marker_stream_name(signal_name: str) -> str:
    return f"{signal_name}-markers"


def broadcast(recording: Recording, speed: float = 1.0, say: Callable[[str], None] = lambda _: None) -> None:
    """Wait for a reader, so that it misses nothing, and then play. The stamps keep their spacing."""
    name = recording.signal.name
    signal, markers = SignalOutlet(recording.signal), TextOutlet(marker_stream_name(name))
    say(f"Streams '{name}' and '{marker_stream_name(name)}' are open. Waiting for a reader.")
    while not (signal.wait_for_reader(0.1) or markers.wait_for_reader(0.1)):
        pass
    signal.wait_for_reader(LEAD_S)
    time.sleep(LEAD_S)
    say(f"Playing {recording.n_samples / recording.signal.rate_hz:.0f} s at {speed:g} times real time.")
    shift = now() - recording.read(0, 1).stamps[0]
    playback = play(recording, speed)
    while not playback.ended:
        for item in playback.pull():
            if isinstance(item, Chunk):
                signal.push(Chunk(item.samples, item.stamps + shift))
            elif isinstance(item, Marker):
                markers.push(item.text, item.time + shift)
    time.sleep(LINGER_S)
