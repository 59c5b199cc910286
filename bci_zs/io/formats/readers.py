"""Opening a recording of any format. A format's libraries are imported only when it is met."""

import re
import warnings
from pathlib import Path

from bci_zs.errors import InputError
from bci_zs.io.failures import reading, require_file
from bci_zs.io.formats.bids import with_sidecars
from bci_zs.io.recording import Recording
from bci_zs.limits import MAX_RATE_HZ
from bci_zs.settings import Settings
from bci_zs.stream_header import check_channel_count

FORMATS = {
    "XDF": r"xdf|xdfz|xdf\.gz",
    "EDF": "edf",
    "BDF": "bdf",
    "GDF": "gdf",
    "BrainVision": "vhdr|ahdr",
    "EEGLAB": "set",
    "FIF": r"fif|fif\.gz",
    "Blackrock": r"ns\d",
    "BCI2000": "dat",
    "CSV": "csv|tsv|txt",
}
HEADERS = {".eeg": ".vhdr", ".vmrk": ".vhdr", ".dat": ".vhdr", ".fdt": ".set"}  # parts, and the file to open


def open_recording(path: Path, settings: Settings) -> Recording:
    """A recording that has a signal, with its BIDS sidecars applied."""
    recording = open_file(path, settings)
    if not recording.n_samples or not recording.signal.channels:
        found = f"only {len(recording.markers)} markers" if recording.markers else "and no markers"
        raise InputError(" ".join([f"{path} holds no signal, {found}.", *recording.notes]))
    return recording


def open_file(path: Path, settings: Settings) -> Recording:
    """As `open_recording`, but a file that holds only markers is no error."""
    path = _header_of(Path(path))
    name = format_name(path)
    # What a library warns of is either a note of ours, or does not bear on decoding.
    with reading(path, f"in the {name} format"), warnings.catch_warnings(action="ignore"):
        recording = _read(name, path, settings)
    check_channel_count(path, len(recording.signal.channels))
    if not (rate_hz := recording.signal.rate_hz) <= MAX_RATE_HZ:
        raise InputError(f"{path} claims a rate of {rate_hz:g} Hz, and the limit is {MAX_RATE_HZ:g} Hz.")
    return with_sidecars(path, recording, settings.markers)


def format_name(path: Path) -> str:
    require_file(path)
    for name, suffixes in FORMATS.items():
        if re.search(rf"\.({suffixes})$", _header_of(path).name, re.IGNORECASE):
            return name
    if path.suffix.lower() in HEADERS:
        raise InputError(
            f"{path} is part of a recording, whose {HEADERS[path.suffix.lower()]} file is missing."
        )
    raise InputError(
        f"{path} is not in a format that is read: {', '.join(FORMATS)}. "
        "If mne opens it, save it from there as FIF."
    )


def _header_of(path: Path) -> Path:
    suffix = HEADERS.get(path.suffix.lower())
    return path.with_suffix(suffix) if suffix and path.with_suffix(suffix).is_file() else path


def _read(name: str, path: Path, settings: Settings) -> Recording:
    if name == "XDF":
        from bci_zs.io.formats.xdf import read_xdf

        return read_xdf(path, settings)
    if name == "BCI2000":
        from bci_zs.io.formats.bci2000 import read_bci2000

        return read_bci2000(path)
    if name == "CSV":
        from bci_zs.io.formats.csv_recording import read_csv_recording

        return read_csv_recording(path)

    import mne

    from bci_zs.io.formats import blackrock, edf, epoched, mne_raw

    readers = {
        "EDF": lambda: edf.read_edf(path),
        "BDF": lambda: edf.read_edf(path),
        "GDF": lambda: edf.read_gdf(path),
        "BrainVision": lambda: mne_raw.read_brainvision(path),
        "EEGLAB": lambda: epoched.read_eeglab(path, settings.epoch),
        "FIF": lambda: epoched.read_fif(path, settings.epoch),
        "Blackrock": lambda: blackrock.read_blackrock(path),
    }
    with mne.use_log_level("error"):
        return readers[name]()
