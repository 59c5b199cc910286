"""BIDS sidecars: events.tsv gives the markers, and channels.tsv the types, bad channels and groups."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from bci_zs.errors import InputError, listing
from bci_zs.io.formats.timing import Epoched, with_markers
from bci_zs.io.recording import Recording
from bci_zs.io.tables.text import column_key, number_column, read_text_table
from bci_zs.names import name_key
from bci_zs.online.vocabulary import plain_code
from bci_zs.settings import MarkerSettings
from bci_zs.stream import TRIGGER, Channel, Marker
from bci_zs.stream_header import channel_type

if TYPE_CHECKING:
    import pandas as pd

MISSING = ("", "n/a")
TIMING_COLUMNS = ("onset", "duration", "sample", "response_time")


def with_sidecars(path: Path, recording: Recording, settings: MarkerSettings) -> Recording:
    if channels := find_sidecar(path, "channels"):
        recording = _with_channels(recording, channels)
    if (
        recording.n_samples
        and not isinstance(recording, Epoched)
        and (events := find_sidecar(path, "events"))
    ):
        recording = _with_events(recording, events, settings)
    return recording


def find_sidecar(path: Path, kind: str, suffix: str = ".tsv") -> Path | None:
    """The file of the same name, or else the most specific one that the recording inherits."""
    stem = Path(path.name.removesuffix(".gz")).stem
    for name in (stem, re.sub("_(i?eeg|meg|raw)$", "", stem)):
        if (beside := path.with_name(f"{name}_{kind}{suffix}")).is_file():
            return beside
    if not stem.startswith("sub-"):
        return None
    folders = (path.parent.resolve() / path.name).parents[:4]  # the file itself may be a link into an annex
    root = next(
        (up for up, folder in enumerate(folders) if (folder / "dataset_description.json").is_file()), 0
    )
    for folder in folders[: root + 1]:
        files = sorted(folder.glob(f"*_{kind}{suffix}"))
        fitting = [file for file in files if _entities(file.name.rpartition("_")[0]) <= _entities(stem)]
        if fitting:
            return max(fitting, key=lambda file: file.name.count("_"))
    return None


def label_column(path: Path, table: pd.DataFrame, settings: MarkerSettings, usual: Sequence[str]) -> str:
    """The column that the settings name, or else the first of the `usual` ones whose cells they map most."""
    if settings.column:
        usual = [settings.column]
    if not (columns := [column_key(name) for name in usual if column_key(name) in table]):
        advice = "" if settings.column else " markers.column can name the one that says what each trial is."
        raise InputError(f"{path} needs a column '{usual[0]}', and has {listing(table.columns)}.{advice}")
    codes = {plain_code(name_key(code)) for code in settings.map}
    return max(columns, key=lambda name: sum(plain_code(name_key(cell)) in codes for cell in table[name]))


def column_note(path: Path, table: pd.DataFrame, column: str) -> str:
    note = f"The markers are the column '{column}' of {path.name}."
    others = [name for name in table if name not in (*TIMING_COLUMNS, column)]
    return f"{note} markers.column can choose another: {listing(others)}." if others else note


def timed_rows(path: Path, table: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """The events that have an onset, and a note of any that have none."""
    if "onset" not in table or not (untimed := table["onset"].str.lower().isin(MISSING)).any():
        return table, []
    rows = listing(map(str, table.index[untimed]))
    return table[~untimed], [f"Rows of {path.name} that have no onset are left out: {rows}."]


def _entities(name: str) -> set[str]:
    """The parts of a BIDS name. A run is a number, which fMRIPrep may write without its zeros."""
    return set(re.sub(r"run-0+(?=\d)", "run-", name).split("_"))


def _with_channels(recording: Recording, path: Path) -> Recording:
    table = read_text_table(path)
    if "name" not in table:
        raise InputError(f"{path} needs a column 'name', and has {listing(table.columns)}.")
    rows = [
        {str(key): cell for key, cell in row.items() if cell not in MISSING}
        for row in table.to_dict("records")
    ]
    by_name = {name_key(row.get("name", "")): row for row in rows}
    channels, notes = recording.signal.channels, list(recording.notes)
    if len(rows) == len(channels) and not any(channel.name for channel in channels):
        described = [
            _described(replace(ch, name=row.get("name", "")), row)
            for ch, row in zip(channels, rows, strict=True)
        ]
    else:
        described = [_described(channel, by_name.get(name_key(channel.name), {})) for channel in channels]
        if unlisted := [channel.name for channel in channels if name_key(channel.name) not in by_name]:
            notes.append(f"{path.name} does not list these channels: {listing(unlisted)}.")
    return replace(recording, signal=replace(recording.signal, channels=tuple(described)), notes=notes)


def _described(channel: Channel, row: dict[str, str]) -> Channel:
    """The file's own unit wins: it is the unit of the samples as they are delivered."""
    return replace(
        channel,
        type=channel_type(row["type"], default="misc") if "type" in row else channel.type,
        unit=channel.unit or row.get("units", ""),
        group=row.get("group", channel.group),
        bad=channel.bad or name_key(row.get("status", "")) == "bad",
    )


def _with_events(recording: Recording, path: Path, settings: MarkerSettings) -> Recording:
    """The table replaces the file's own markers and trigger channels, which would repeat its trials."""
    table, notes = timed_rows(path, read_text_table(path))
    onsets = number_column(table, "onset", path)
    if not len(onsets) or settings.channel:
        return recording
    usual = ["trial_type", "value"]
    if not any(name in table for name in usual):
        usual += [name for name in table.columns if name not in TIMING_COLUMNS]
    column = label_column(path, table, settings, usual)
    fallback = table["value"] if "value" in table and not settings.column else table[column]
    texts = table[column].where(~table[column].isin(MISSING), fallback)
    labelled = ~texts.isin(MISSING).to_numpy()
    start_s, onsets = float(recording.read(0, 1).stamps[0]), onsets[labelled]
    markers = [
        Marker(text, start_s + float(onset)) for text, onset in zip(texts[labelled], onsets, strict=True)
    ]
    channels = [replace(ch, type="misc") if ch.type == TRIGGER else ch for ch in recording.signal.channels]
    notes = [*recording.notes, column_note(path, table, column), *notes]
    signal = replace(recording.signal, channels=tuple(channels))
    arrivals = np.round(onsets * signal.rate_hz).clip(0, recording.n_samples)
    return with_markers(replace(recording, signal=signal, notes=notes), markers, arrivals)
