"""BIDS sidecars: events.tsv gives the markers, and channels.tsv the types, bad channels and groups."""

from __future__ import annotations

import re
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from bci_zs.errors import InputError, listing
from bci_zs.io.formats.timing import Epoched, with_markers
from bci_zs.io.recording import Recording
from bci_zs.io.tables.text import number_column, read_text_table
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
    folders = path.absolute().parents[:4]
    root = next(
        (up for up, folder in enumerate(folders) if (folder / "dataset_description.json").is_file()), 0
    )
    for folder in folders[: root + 1]:
        fitting = [
            file
            for file in folder.glob(f"*_{kind}{suffix}")
            if set(file.name.split("_")[:-1]) <= set(stem.split("_"))
        ]
        if fitting:
            return max(fitting, key=lambda file: file.name.count("_"))
    return None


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
    table = read_text_table(path)
    if "onset" in table:
        table = table[~table["onset"].str.lower().isin(MISSING)]
    onsets = number_column(table, "onset", path)
    if not len(onsets) or settings.channel:
        return recording
    column = _label_column(path, table, settings)
    fallback = table["value"] if "value" in table and not settings.column else table[column]
    texts = table[column].where(~table[column].isin(MISSING), fallback)
    labelled = ~texts.isin(MISSING).to_numpy()
    start_s, onsets = float(recording.read(0, 1).stamps[0]), onsets[labelled]
    markers = [
        Marker(text, start_s + float(onset)) for text, onset in zip(texts[labelled], onsets, strict=True)
    ]
    channels = [replace(ch, type="misc") if ch.type == TRIGGER else ch for ch in recording.signal.channels]
    note = f"The markers are the column '{column}' of {path.name}."
    if others := [name for name in table if name not in (*TIMING_COLUMNS, column)]:
        note += f" markers.column can choose another: {listing(others)}."
    signal = replace(recording.signal, channels=tuple(channels))
    arrivals = np.round(onsets * signal.rate_hz).clip(0, recording.n_samples)
    return with_markers(replace(recording, signal=signal, notes=[*recording.notes, note]), markers, arrivals)


def _label_column(path: Path, table: pd.DataFrame, settings: MarkerSettings) -> str:
    """The column that the settings name, or whose cells they map, or else trial_type."""
    if settings.column:
        if name_key(settings.column) not in table:
            raise InputError(
                f"markers.column is '{settings.column}', but {path} has {listing(table.columns)}."
            )
        return name_key(settings.column)
    usual = [name for name in ("trial_type", "value") if name in table]
    columns = usual or [name for name in table.columns if name not in TIMING_COLUMNS]
    if not columns:
        raise InputError(f"{path} needs a column 'trial_type' that says what each event is.")
    codes = {plain_code(name_key(code)) for code in settings.map}
    return max(columns, key=lambda name: sum(plain_code(name_key(cell)) in codes for cell in table[name]))
