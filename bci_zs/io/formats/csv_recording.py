"""A recording as a text table: a time column, one column per channel, and marker columns."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from bci_zs.errors import InputError, listing
from bci_zs.io.formats.timing import implied_rate_hz, with_markers
from bci_zs.io.recording import PIECE_VALUES, Recording
from bci_zs.io.tables.numbers import to_number
from bci_zs.io.tables.rows import SAMPLE_ROWS, clean, find_delimiter, find_header, read_rows
from bci_zs.names import name_key
from bci_zs.stream import Channel, Chunk, Marker, Signal
from bci_zs.stream_header import check_channel_count, type_from_label

TIME = re.compile(r"(lsl|unix)?[ _]?(t|times?|time[ _]?stamps?|seconds)([ _](s|sec|ms|us))?")
MARKER = re.compile(r"(marker|event|trigger|stim|stimulus|label|class|annotation)s?[ _]?(\d*|code|id)")
NO_MARKER = re.compile(r"|-?0+([.,]0*)?|nan|n/a", re.IGNORECASE)
NO_VALUE = ["", "nan", "NaN", "NA", "n/a"]
SECONDS = {"ms": 1e-3, "us": 1e-6, "μs": 1e-6}
MUSE = {"TP9", "AF7", "AF8", "TP10"}  # muse-lsl writes microvolts and does not say so


def read_csv_recording(path: Path) -> Recording:
    header, _ = find_header(path)
    names, units = zip(*map(_name_and_unit, header.cells), strict=True)
    keys = [name_key(name) for name in names]
    timed = [column for column, key in enumerate(keys) if TIME.fullmatch(key)]
    marked = [column for column, key in enumerate(keys) if MARKER.fullmatch(key)]
    columns = [column for column, key in enumerate(keys) if key and column not in timed + marked]
    check_channel_count(path, len(columns))
    if not timed:
        raise InputError(
            f"{path} is not a recording: it has no column called 'timestamps' or 'time', "
            f"only {listing(names)}."
        )
    time = timed[0]
    parts = [
        (
            _numbers(path, piece[[time]], names, np.float64)[:, 0],
            _numbers(path, piece[columns], names, np.float32),
            piece[marked].fillna("").to_numpy(dtype=object),
        )
        for piece in _pieces(path, header.number, len(names), time, marked)
    ]
    stamps, samples, texts = map(np.concatenate, zip(*parts, strict=True))
    stamps *= SECONDS.get(name_key(units[time]) or re.split("[ _]", keys[time])[-1], 1.0)
    cut_off = len(stamps) > 1 and np.isnan(samples[-1, -1:]).any() and np.isfinite(samples[-2]).all()
    n_samples = len(stamps) - int(cut_off)

    unit = "microvolts" if set(names) >= MUSE else ""
    channels = tuple(Channel(names[at], type_from_label(names[at]), units[at] or unit) for at in columns)
    recording = Recording(
        Signal(path.name, implied_rate_hz(stamps[:n_samples]), channels),
        n_samples,
        lambda start, stop: Chunk(samples[start:stop], stamps[start:stop]),
        notes=["The file is cut off in the middle of its last row."] if cut_off else [],
    )
    found = [marker for cells in texts[:n_samples].T for marker in _markers(cells)]
    markers = [Marker(text, float(stamps[row])) for row, text in found]
    return with_markers(recording, markers, [row for row, _ in found])


def _name_and_unit(cell: str) -> tuple[str, str]:
    """Split a header such as "Cz (uV)"."""
    match = re.fullmatch(r"(.*?)\s*[(\[](.*)[)\]]", clean(cell))
    return (match[1], match[2]) if match else (clean(cell), "")


def _pieces(path: Path, skipped: int, width: int, time: int, marked: list[int]) -> Iterator[pd.DataFrame]:
    """The rows under the header that have a time, indexed by their number in the file."""
    commas = any(
        "," in "".join(row.cells[time : time + 1])
        for row in islice(read_rows(path), SAMPLE_ROWS)
        if row.number > skipped
    )
    no_value: dict[Any, list[str]] = {column: NO_VALUE for column in range(width) if column not in marked}
    with pd.read_csv(
        path,
        sep=find_delimiter(path),
        decimal="," if commas else ".",
        encoding="utf-8-sig",
        skipinitialspace=True,
        skiprows=skipped,
        skip_blank_lines=False,
        header=None,
        names=range(width),
        usecols=range(width),
        index_col=False,
        dtype=dict.fromkeys(marked, object),
        keep_default_na=False,
        na_values=no_value,
        low_memory=False,
        chunksize=max(1, PIECE_VALUES // width),
    ) as pieces:
        for piece in pieces:
            piece.index += skipped + 1
            yield piece[piece[time].notna()]


def _numbers(path: Path, table: pd.DataFrame, names: Sequence[str], dtype: type) -> np.ndarray:
    """Empty cells become NaN, which rejects the trial around them. Words are an error."""
    for column in table.select_dtypes(exclude="number"):
        cells = table[column].dropna().astype(str)
        values = cells.map(to_number)
        if len(wrong := cells[values.isna()]):
            raise InputError(
                f"Row {wrong.index[0]}, column '{names[int(str(column))]}' of {path} "
                f"holds {wrong.iloc[0][:30]!r}. "
                "Times and samples must be numbers, and a column of markers is called 'marker'."
            )
        table = table.copy()
        table[column] = values
    return np.ascontiguousarray(table.to_numpy(dtype=dtype))


def _markers(cells: np.ndarray) -> list[tuple[int, str]]:
    """The row and text of each marker. One that is held over several rows counts once."""
    changes = np.flatnonzero(cells != np.append("", cells[:-1]))
    texts = ((int(row), re.sub(r"^(-?\d+)[.,]0*$", r"\1", clean(cells[row]))) for row in changes)
    return [(row, text) for row, text in texts if not NO_MARKER.fullmatch(text)]
