"""The virtual amplifier on LSL, responding to whatever a marker stream shows it."""

import time
from collections.abc import Callable

import numpy as np

from bci_zs.lsl.discovery import Directory
from bci_zs.lsl.inlets import MarkerInlet
from bci_zs.lsl.library import LostError, NoAnswerError, now
from bci_zs.lsl.outlets import SignalOutlet
from bci_zs.session.playback import CHUNK_S
from bci_zs.simulation.amplifier import VirtualAmplifier
from bci_zs.stream import Chunk


def serve_amplifier(
    amplifier: VirtualAmplifier, markers: str, is_class: Callable[[str], bool], stopped: Callable[[], bool]
) -> None:
    """Stream in real time until `stopped()`. The stream named `markers` may come and go."""
    amplifier.read(1)  # its kernels compile before the clock starts
    rate_hz, directory, inlet = amplifier.signal.rate_hz, Directory(), None
    outlet = SignalOutlet(amplifier.signal)
    start = now() - amplifier.position / rate_hz
    while not stopped():
        time.sleep(CHUNK_S)
        try:
            if inlet is None and (found := directory.matching("markers", markers)):
                inlet = MarkerInlet(found[0])
            for text, onset in inlet.pull() if inlet else ():
                if is_class(text):
                    amplifier.show(text, round((onset - start) * rate_hz))
        except (LostError, NoAnswerError):
            inlet = None
        due = np.arange(amplifier.position, int((now() - start) * rate_hz))
        outlet.push(Chunk(amplifier.read(len(due)), start + due / rate_hz))
