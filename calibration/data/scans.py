"""Several fMRI files under one mask, as one list of trials."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from bci_zs.errors import InputError
from bci_zs.io.fmri.images import open_images, read_mask
from bci_zs.io.fmri.scans import Scan, compute_mask, read_scan
from bci_zs.settings import MarkerSettings, Settings
from calibration.data.trials import assign_blocks

PARTICIPANT_COLUMNS = ("participant", "participant_id", "subject")
BLOCK_COLUMNS = ("block", "run", "session", *PARTICIPANT_COLUMNS)


@dataclass(frozen=True, eq=False)
class Scans:
    """Files on one grid. Whatever is given per trial covers the rows of all their tables, end to end."""

    files: Sequence[Scan]
    mask: np.ndarray
    affine: np.ndarray
    notes: tuple[str, ...]

    @property
    def are_runs(self) -> bool:
        return self.files[0].durations_s is not None

    def labels(self, markers: MarkerSettings) -> list[str]:
        return [label for scan in self.files for label in scan.labels(markers)]

    def column(self, *names: str) -> np.ndarray | None:
        """(trials,) the first of these columns, if every table has one."""
        if not all(scan.trials.find(*names) for scan in self.files):
            return None
        return np.concatenate([scan.trials.texts(*names) for scan in self.files])

    def participants(self) -> np.ndarray:
        """(trials,) from a column of the tables, or else from the last sub- part of each file's path."""
        if (given := self.column(*PARTICIPANT_COLUMNS)) is not None:
            return given
        names = [
            "".join(re.findall("sub-[A-Za-z0-9]+", str(scan.path.absolute()))[-1:]) for scan in self.files
        ]
        return np.repeat(names, [len(scan.onsets) for scan in self.files])

    def covered(self, lag_s: float) -> np.ndarray:
        return np.concatenate([scan.covered(lag_s) for scan in self.files])

    def features(self, lag_s: float, rows: np.ndarray) -> np.ndarray:
        """(rows, voxels)."""
        return np.vstack([scan.features(lag_s) for scan in self.files])[rows]

    def blocks(self, y: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """(rows,) a run is a block. Beta images have the blocks that their table gives, if any."""
        counts = [len(scan.onsets) for scan in self.files]
        if not self.are_runs and (given := self.column(*BLOCK_COLUMNS)) is not None:
            return pd.factorize(given[rows])[0]
        files = np.repeat(np.arange(len(counts)) * (max(counts) > 1), counts)
        return assign_blocks(np.zeros(len(y)) if y.dtype.kind == "f" else y, files[rows])


def read_scans(paths: Sequence[Path], settings: Settings, mask_file: Path | None) -> Scans:
    images = open_images([Path(path) for path in paths], mask_file)
    if len({image.is_run for image in images}) > 1:
        raise InputError("DATA mixes fMRI runs with beta images. Give files of one kind.")
    mask = compute_mask(images) if mask_file is None else read_mask(mask_file, images[0])
    notes = [f"The mask was computed: {mask.sum():,} voxels."] if mask_file is None else []
    files = [read_scan(image, mask, settings.fmri) for image in images]
    notes += dict.fromkeys(note for scan in files for note in scan.notes)
    finite = np.all([scan.finite_voxels for scan in files], axis=0)
    if not finite.any():
        raise InputError(f"No voxel of the mask {mask_file} has a value in every volume.")
    if not finite.all():
        notes.append(f"Left out {(~finite).sum():,} voxels of the mask that lack a value in some volume.")
        mask[mask.copy()] = finite
        for index, scan in enumerate(files):
            files[index] = replace(scan, values=scan.values[:, finite])
    return Scans(files, mask, images[0].affine, tuple(notes))
