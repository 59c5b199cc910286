"""BCI2000 .dat files. mne gives raw counts with no labels and loads them whole, so they are read here.

A text header is followed by one frame per sample: the channels' values, then the state vector.
"""

import re
from pathlib import Path
from urllib.parse import unquote

import numpy as np

from bci_zs.errors import InputError
from bci_zs.io.formats.timing import Timeline, pulse_starts, with_markers
from bci_zs.io.recording import PIECE_VALUES, Recording
from bci_zs.online.channels import microvolts
from bci_zs.stream import Channel, Chunk, Marker, Signal
from bci_zs.stream_header import check_channel_count, type_from_label

DTYPES = {"int16": "<i2", "int32": "<i4", "float32": "<f4"}
MARKER_STATES = ("StimulusCode", "TargetCode")  # the first one that ever changes
QUANTITY = re.compile(r"([-+]?[\d.]+(?:[eE][-+]?\d+)?)(.*)")


def read_bci2000(path: Path) -> Recording:
    with path.open("rb") as file:
        sizes = dict(re.findall(r"(\w+)=\s*(\S+)", file.readline(1024).decode("latin-1")))
        if "HeaderLen" not in sizes:
            raise InputError(f"{path} is not a BCI2000 file, the only kind of .dat file that is read.")
        offset, count = int(sizes["HeaderLen"]), int(sizes["SourceCh"])
        check_channel_count(path, count)
        if offset > path.stat().st_size:
            raise ValueError("it ends inside its header")
        header = file.read(offset - file.tell()).decode("utf-8", errors="replace")
    state_bytes = int(sizes.get("StatevectorLen") or sizes["StateVectorLength"])
    frame = np.dtype(
        [("values", DTYPES[sizes.get("DataFormat", "int16")], (count,)), ("states", "u1", (state_bytes,))]
    )
    n_samples, rest = divmod(path.stat().st_size - offset, frame.itemsize)

    def frames(start: int, stop: int) -> np.ndarray:
        return np.fromfile(path, frame, stop - start, offset=offset + start * frame.itemsize)

    parameters = {
        name: text.split() for name, text in re.findall(r"^\S+ \S+ (\w+)= (.*?)(?: //.*)?$", header, re.M)
    }
    rate, rate_unit = _quantity(parameters["SamplingRate"][0])
    timeline = Timeline.unbroken(rate * (1000 if rate_unit == "kHz" else 1), n_samples)
    zeros, gains = _calibration(parameters, count)
    names = (_entries(parameters, "ChannelNames") + [""] * count)[:count]
    unit = "" if gains is None else "microvolts"
    signal = Signal(
        path.name, timeline.rate_hz, tuple(Channel(name, type_from_label(name), unit) for name in names)
    )

    def read(start: int, stop: int) -> Chunk:
        samples = (frames(start, stop)["values"] - zeros) * (1 if gains is None else gains)
        return Chunk(samples.astype(np.float32), timeline.stamps(start, stop))

    notes = ["The file is cut off in the middle of a sample."] if rest else []
    if gains is None:
        notes.append("SourceChGain gives no gain for every channel, so the samples are raw counts.")
    step = max(1, PIECE_VALUES // count)
    for state in MARKER_STATES:
        if not (place := re.search(rf"^{state} (\d+) \d+ (\d+) (\d+)", header, re.M)) or not n_samples:
            continue
        pieces = (frames(start, min(start + step, n_samples)) for start in range(0, n_samples, step))
        codes = np.concatenate([_state(piece["states"], *map(int, place.groups())) for piece in pieces])
        if len(onsets := pulse_starts(codes)):
            notes += (
                [f"StimulusCode is always 0, so the markers are {state}."] if state != "StimulusCode" else []
            )
            markers = [Marker(str(codes[onset]), float(onset / timeline.rate_hz)) for onset in onsets]
            return with_markers(Recording(signal, n_samples, read, notes=notes), markers, onsets)
    return Recording(signal, n_samples, read, notes=notes)


def _entries(parameters: dict[str, list[str]], name: str) -> list[str]:
    """The values of a list parameter, which start with their count or with their labels in braces."""
    words = parameters.get(name) or ["0"]
    if words[0].isdigit():
        count, first = int(words[0]), 1
    else:
        first = next(index for index, word in enumerate(words) if word in "}])") + 1
        count = first - 2
    return ["" if word == "%" else unquote(word) for word in words[first : first + count]]


def _quantity(text: str) -> tuple[float, str]:
    match = QUANTITY.fullmatch(text)
    return (float(match[1]), match[2]) if match else (np.nan, "")


def _calibration(parameters: dict[str, list[str]], count: int) -> tuple[np.ndarray, np.ndarray | None]:
    """Each channel's offset in counts, and its gain in microvolts per count, which is the default unit."""
    zeros = [_quantity(text)[0] for text in _entries(parameters, "SourceChOffset")] + [0.0] * count
    quantities = [_quantity(text) for text in _entries(parameters, "SourceChGain")[:count]]
    gains = np.array([value * (microvolts(unit.replace("mu", "u")) or 1.0) for value, unit in quantities])
    return np.nan_to_num(zeros[:count]), gains if len(gains) == count and np.isfinite(gains).all() else None


def _state(vectors: np.ndarray, bits: int, byte: int, bit: int) -> np.ndarray:
    """One state's value in each (samples, bytes) state vector."""
    spanned = vectors[:, byte : byte + (bit + bits + 7) // 8].astype(np.int64)
    return ((spanned @ 256 ** np.arange(spanned.shape[1])) >> bit) & (2**bits - 1)
