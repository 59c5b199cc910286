"""A recording as a text table: a time column, one column per channel, and marker columns."""

import re
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd

from bci_zs.errors import InputError, listing
from bci_zs.io.recording import PIECE_VALUES, Recording
from bci_zs.io.rows import SAMPLE_ROWS, clean, find_delimiter, read_header
from bci_zs.io.timing import implied_rate_hz, with_markers
from bci_zs.names import name_key
from bci_zs.stream import Channel, Chunk, Marker, Signal
from bci_zs.stream_header import check_channel_count, type_from_label

TIME = re.compile(r"(?:lsl|unix)?[ _]?(?:t|times?|time[ _]?stamps?|seconds)(?:[ _]?(s|sec|ms|us))?")
MARKER = re.compile(r"(marker|event|trigger|stim|stimulus|label|class|annotation)s?[ _]?(\d*|code|id)")
NAME_AND_UNIT = re.compile(r"(.*?)\s*(?:[(\[](.*)[)\]])?", re.DOTALL)
SECONDS = {"ms": 1e-3, "us": 1e-6, "μs": 1e-6}
MUSE = {"TP9", "AF7", "AF8", "TP10"}  # muse-lsl writes microvolts and does not say so
NO_MARKER = re.compile(r"|-?0+([.,]0*)?|nan|n/a", re.IGNORECASE)


def read_csv_recording(path: Path) -> Recording:
    header, body = read_header(path)
    check_channel_count(path, len(header.cells) - 2)
    names, units = zip(*(_name_and_unit(cell) for cell in header.cells), strict=True)
    keys = [name_key(name) for name in names]
    time = next((column for column, key in enumerate(keys) if TIME.fullmatch(key)), None)
    if time is None:
        raise InputError(
            f"{path} is not a recording: it has no column called 'timestamps' or 'time', only {listing(names)}."
        )
    marked = [column for column, key in enumerate(keys) if MARKER.fullmatch(key)]
    columns = [
        column for column, key in enumerate(keys) if key and column not in marked and not TIME.fullmatch(key)
    ]
    delimiter = find_delimiter(path)
    commas = any("," in "".join(row.cells[time : time + 1]) for row in islice(body, SAMPLE_ROWS))
    pieces = pd.read_csv(
        path, sep=delimiter, decimal="," if commas else ".", encoding="utf-8-sig", skipinitialspace=True,
        skiprows=header.number, header=None, names=range(len(keys)), usecols=range(len(keys)), index_col=False,
        skip_blank_lines=False, converters=dict.fromkeys(marked, clean), low_memory=False,
        chunksize=max(1, PIECE_VALUES // len(keys)),
    )  # fmt: skip
    times, values, texts = [], [], []
    with pieces:
        for piece in pieces:
            piece.index += header.number + 1
            piece = piece[piece[time].notna()]
            times.append(_numbers(path, piece[[time]], names, np.float64)[:, 0])
            values.append(_numbers(path, piece[columns], names, np.float32))
            texts.append(piece[marked].fillna("").to_numpy(dtype=object))
    suffix = TIME.sub(r"\1", keys[time])
    stamps = np.concatenate(times) * SECONDS.get(suffix or name_key(units[time]), 1.0)
    samples = np.concatenate(values)
    unit = "microvolts" if set(names) >= MUSE else ""
    channels = tuple(
        Channel(names[column], type_from_label(names[column]), units[column] or unit) for column in columns
    )
    signal = Signal(path.name, implied_rate_hz(stamps), channels)
    recording = Recording(
        signal, len(stamps), lambda start, stop: Chunk(samples[start:stop], stamps[start:stop])
    )
    found = [marker for column in np.concatenate(texts).T for marker in _markers(column)]
    return with_markers(
        recording, [Marker(text, float(stamps[row])) for row, text in found], [row for row, _ in found]
    )


def _name_and_unit(cell: str) -> tuple[str, str]:
    """Split a header such as "Cz (uV)"."""
    match = NAME_AND_UNIT.fullmatch(clean(cell))
    assert match is not None
    return match[1], match[2] or ""


def _numbers(path: Path, table: pd.DataFrame, names: tuple[str, ...], dtype: type) -> np.ndarray:
    """Empty cells become NaN, which rejects the trial around them. Words are an error."""
    for column, cells in table.select_dtypes(exclude="number").items():
        wrong = cells[
            pd.to_numeric(cells.astype(str).str.replace(",", "."), errors="coerce").isna() & cells.notna()
        ]
        if len(wrong):
            raise InputError(
                f"Row {wrong.index[0]}, column '{names[int(str(column))]}' of {path} holds '{wrong.iloc[0]}'. "
                "Times and samples must be numbers, and a column of markers is called 'marker'."
            )
        table = table.copy()
        table[column] = pd.to_numeric(cells.astype(str).str.replace(",", "."), errors="coerce")
    return np.ascontiguousarray(table.to_numpy(dtype=dtype))


def _markers(cells: np.ndarray) -> list[tuple[int, str]]:
    """The row and text of each marker. One that is held over several rows counts once."""
    changes = np.flatnonzero(cells != np.append("", cells[:-1]))
    texts = ((int(row), re.sub(r"^(-?\d+)[.,]0*$", r"\1", cells[row])) for row in changes)
    return [(row, text) for row, text in texts if not NO_MARKER.fullmatch(text)]
