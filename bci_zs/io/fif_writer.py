"""Writing a recording as a FIF file, in pieces."""

from pathlib import Path
from typing import Any

import mne
import numpy as np

from bci_zs.errors import InputError
from bci_zs.io.atomic import atomic_path
from bci_zs.io.recording import Recording
from bci_zs.online.channels import channel_gains, channel_names

MAX_BYTES = 2_000_000_000  # mne splits anything larger over several files


def write_fif(path: Path, recording: Recording) -> None:
    """Markers become annotations, and the signal's name the description. FIF keeps no stamps or groups."""
    signal = recording.signal
    size = 4 * recording.n_samples * len(signal.channels)
    if size > MAX_BYTES:
        raise InputError(f"{size / 1e9:.1f} GB of samples do not fit in one FIF file. Write .xdf instead.")
    with mne.use_log_level("error"), atomic_path(path) as scratch:
        info = mne.create_info(channel_names(signal), signal.rate_hz, [c.type for c in signal.channels])
        info["description"] = signal.name
        raw = _Raw(info, last_samps=[recording.n_samples - 1], raw_extras=[{"recording": recording}])
        start = recording.read(0, 1).stamps[0]
        onsets = [marker.time - start for marker in recording.markers]
        raw.set_annotations(mne.Annotations(onsets, 0.0, [marker.text for marker in recording.markers]))
        raw.save(scratch)


class _Raw(mne.io.BaseRaw):
    """A recording as mne reads its own formats: one piece at a time, in volts."""

    def _read_segment_file(self, data: np.ndarray, idx: Any, fi: int, start: int, stop: int, *_: Any) -> None:
        recording = self._raw_extras[fi]["recording"]
        volts = recording.read(start, stop).samples * (1e-6 * channel_gains(recording.signal, None))
        data[:] = volts.T[idx]
