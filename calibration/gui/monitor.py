"""Watching a signal for the operator: its traces, its spectrum and each channel's quality."""

from collections import Counter, deque

import numpy as np

from bci_zs.display.preview import Envelope, Spectrum, spectrum
from bci_zs.errors import InputError
from bci_zs.io.data_kind import data_kind
from bci_zs.io.formats.readers import open_recording
from bci_zs.online.channels import channel_gains, channel_names, check_limits
from bci_zs.stream import Signal
from calibration.data.screening import guess_groups, screen
from calibration.gui.messages import Connected, FileMarkers, Health
from calibration.gui.plan import Plan
from calibration.gui.worker import Line

SWEEP_S = 0.015
JUDGED_S = 5  # quality and the spectrum are of this many of the latest seconds
SCREENED_SAMPLES = 2048  # of each second


class Monitor:
    def __init__(self, line: Line, signal: Signal, unit: str | None) -> None:
        self._line, self._signal = line, signal
        self._gains = channel_gains(signal, unit).astype(np.float32)
        self._envelope = Envelope(signal.rate_hz, len(signal.channels))
        self._undrawn: list[np.ndarray] = []
        self._unjudged: list[np.ndarray] = []
        self._pieces: deque[np.ndarray] = deque(maxlen=JUDGED_S)
        self._spectra: deque[np.ndarray] = deque(maxlen=JUDGED_S)
        line.send(Connected(signal, channel_names(signal), guess_groups(signal)))

    def push(self, samples: np.ndarray) -> None:
        rate_hz = self._signal.rate_hz
        self._undrawn.append(samples)
        if sum(map(len, self._undrawn)) >= SWEEP_S * rate_hz:
            self._unjudged.append(np.concatenate(self._undrawn))
            self._undrawn = []
            self._line.send(self._envelope.push(self._unjudged[-1] * self._gains))
        if sum(map(len, self._unjudged)) >= rate_hz:
            with np.errstate(all="ignore"):
                self._line.send(self._judge(np.concatenate(self._unjudged)))
            self._unjudged = []

    def _judge(self, second: np.ndarray) -> Health:
        scaled = second * self._gains
        latest = spectrum(scaled, self._signal.rate_hz)
        self._pieces.append(second[:SCREENED_SAMPLES].copy())
        self._spectra.append(latest.decibels)
        mean = Spectrum(latest.frequencies_hz, np.mean(self._spectra, axis=0))
        return Health(screen(self._signal, self._pieces), scaled.std(axis=0), mean)


def look_at_file(line: Line, plan: Plan) -> None:
    """Show a few seconds from the middle of the first recording, as if they had just come."""
    if data_kind(plan.recordings) != "recording":
        raise InputError("This window opens recordings. For trial tables and fMRI runs, use: bci-zs train")
    recording = open_recording(plan.recordings[0], plan.settings)
    signal = recording.signal
    check_limits(signal.name, signal.rate_hz, len(signal.channels))
    line.send(FileMarkers(Counter(marker.text for marker in recording.markers)))
    monitor, second = Monitor(line, signal, plan.settings.signal.unit), int(np.ceil(signal.rate_hz))
    first = max(0, (recording.n_samples - JUDGED_S * second) // 2)
    for start in range(first, recording.n_samples, second)[:JUDGED_S]:
        monitor.push(recording.read(start, min(start + second, recording.n_samples)).samples)
