"""The files that go with an fMRI image: its events or labels, its sidecar and its confounds."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from bci_zs.errors import InputError, listing
from bci_zs.io.failures import reading
from bci_zs.io.formats.bids import MISSING, find_sidecar, label_column
from bci_zs.io.tables.text import column_key, number_column, read_text_table
from bci_zs.settings import MarkerSettings

LABEL_COLUMNS = ("trial_type", "label", "class", "condition", "word", "value")
FILE_COLUMNS = ("file", "filename", "file_name", "path")
NUISANCE = re.compile("(trans|rot)_[xyz]|csf|white_matter")


@dataclass(frozen=True, eq=False)
class TrialRows:
    """One row of text for each trial, indexed by its number in the file at `path`."""

    path: Path
    rows: pd.DataFrame

    def find(self, *names: str) -> str | None:
        """The first of these columns that exists."""
        return next((column_key(name) for name in names if column_key(name) in self.rows), None)

    def texts(self, *names: str) -> list[str]:
        if (column := self.find(*names)) is None:
            raise InputError(
                f"{self.path} needs a column '{names[0]}', and has {listing(self.rows.columns)}."
            )
        return self.rows[column].tolist()

    def label_column(self, markers: MarkerSettings) -> str:
        return label_column(self.path, self.rows, markers, LABEL_COLUMNS)

    def numbers(self, column: str, missing: float) -> np.ndarray:
        """A column's numbers, with `missing` for empty cells, or throughout if there is no such column."""
        values = np.full(len(self.rows), missing)
        if column in self.rows:
            given = ~self.rows[column].str.lower().isin(MISSING).to_numpy()
            values[given] = number_column(self.rows[given], column, self.path)
        return values


def read_trial_rows(image: Path, read: Callable[[Path], pd.DataFrame]) -> TrialRows:
    """The image's own label table, else its events, else the label table of its folder."""
    own, shared = (_label_table(image, name) for name in (f"{_stem(image)}_labels", "labels"))
    events = None if own or (shared and "bold" not in image.name) else _sidecar(image, "events")
    if not (path := own or events or shared):
        raise InputError(
            f"{image} has no table of trials beside it. A run needs {_stem(image).removesuffix('_bold')}"
            f"_events.tsv (onset, duration, trial_type); beta images need {_stem(image)}_labels.tsv (label), "
            "or labels.tsv (file, label). A mask goes after --mask."
        )
    rows = read(path)
    if not events and (column := TrialRows(path, rows).find(*(["file"] if own else FILE_COLUMNS))):
        rows = rows[rows[column].str.contains(_naming(image))]
    if rows.empty:
        raise InputError(f"{path} has no row for {image.name}.")
    return TrialRows(path, rows if events else rows.drop(columns="onset", errors="ignore"))


def sidecar_repetition_s(image: Path) -> float | None:
    beside = image.with_name(f"{_stem(image)}.json")
    if path := beside if beside.is_file() else _sidecar(image, "bold", ".json"):
        with reading(path, "a JSON sidecar"):
            if (value := json.loads(path.read_bytes()).get("RepetitionTime")) is not None:
                return float(value)
    return None


def read_confounds(image: Path, n_volumes: int) -> pd.DataFrame | None:
    """(volumes, confounds): every column, but only motion, CSF and white matter from fMRIPrep's table."""
    tables = (_sidecar(image, kind, entity="_desc-confounds") for kind in ("timeseries", "regressors"))
    fmriprep = next(filter(None, tables), None)
    path = _sidecar(image, "confounds") or fmriprep
    if path is None:
        return None
    table = TrialRows(path, read_text_table(path))
    if len(table.rows) != n_volumes:
        raise InputError(
            f"{path} has {len(table.rows)} rows, but {image.name} has {n_volumes} volumes. "
            "It needs a header, then one row for each volume."
        )
    columns = [name for name in table.rows.columns if path != fmriprep or NUISANCE.fullmatch(name)]
    values = pd.DataFrame({name: table.numbers(name, np.nan) for name in columns or table.rows.columns})
    if values.shape[1] > n_volumes / 2:
        raise InputError(f"{path} has {values.shape[1]} confounds for {n_volumes} volumes. Keep fewer.")
    return values.fillna(values.mean()).fillna(0.0)


def _stem(image: Path) -> str:
    return re.sub(r"\.nii(\.gz)?$", "", image.name, flags=re.IGNORECASE)


def _naming(image: Path) -> str:
    """A pattern for the image's name, with or without its suffix, and alone or in its own folder."""
    folder, stem = re.escape(image.absolute().parent.name), re.escape(_stem(image))
    return rf"(?:^|^\.[/\\]|(?:^|[/\\]){folder}[/\\]){stem}(?:\.nii(?:\.gz)?)?$"


def _label_table(image: Path, name: str) -> Path | None:
    paths = (image.with_name(name + suffix) for suffix in (".tsv", ".csv", ".xlsx"))
    return next(filter(Path.is_file, paths), None)


def _sidecar(image: Path, kind: str, suffix: str = ".tsv", entity: str = "") -> Path | None:
    """The BIDS file that applies to the image, as if its name also had `entity`."""
    return find_sidecar(image.with_name(f"{_stem(image).removesuffix('_bold')}{entity}.nii"), kind, suffix)
