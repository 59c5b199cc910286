"""Real LSL outlets, made with plain pylsl as any amplifier's program would make them."""

import time
import uuid

import numpy as np
import pylsl


def fresh_name():
    return f"amp-{uuid.uuid4().hex[:8]}"


def amplifier(name, channels=8, rate_hz=500.0, format="float32", source_id=None, unit="microvolts"):
    info = pylsl.StreamInfo(name, "EEG", channels, rate_hz, format, source_id or name)
    info.set_channel_labels([f"G{number + 1}" for number in range(channels)])
    info.set_channel_units(unit)
    return pylsl.StreamOutlet(info)


def marker_outlet(name, type="Markers", channels=1, rate_hz=0.0, format="string"):
    return pylsl.StreamOutlet(
        pylsl.StreamInfo(f"{name}-markers", type, channels, rate_hz, format, f"{name}-m")
    )


def send(outlet, marker_outlet, samples, stamps, markers, start):
    """All at once, stamped from `start` on."""
    for text, onset in markers:
        marker_outlet.push_sample([text], start + onset)
    outlet.push_chunk(np.ascontiguousarray(samples), (start + stamps).tolist())


def until(condition, step=lambda: time.sleep(0.02), seconds=30):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        step()
    return result
