"""Trials from fMRI runs, beta images or Mitchell's files."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from bci_zs.errors import InputError, listing
from bci_zs.io.bids import MISSING
from bci_zs.io.images import open_images, read_mask
from bci_zs.io.scans import Scan, compute_mask, read_scan
from bci_zs.layout import Layout
from bci_zs.models.scaling import standardise
from bci_zs.names import name_key
from bci_zs.online.inputs import VoxelGrid
from bci_zs.online.vocabulary import BAD, TRIAL, Vocabulary
from bci_zs.settings import Settings
from calibration.lag import LAGS_S, USUAL_LAG_S, choose_lag
from calibration.marked_classes import check_markers
from calibration.trials import Trials, assign_blocks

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

    def labels(self) -> list[str]:
        return [label for scan in self.files for label in scan.labels()]

    def column(self, *names: str) -> np.ndarray | None:
        """(trials,) the first of these columns, if every table has one."""
        if not all(scan.trials.find(*names) for scan in self.files):
            return None
        return np.concatenate([scan.trials.texts(*names) for scan in self.files])

    def participants(self) -> np.ndarray:
        """(trials,) from a column of the tables, or else from the sub- part of the files' names."""
        if (given := self.column(*PARTICIPANT_COLUMNS)) is not None:
            return given
        names = ["".join(re.findall("sub-[A-Za-z0-9]+", scan.path.name)) for scan in self.files]
        return np.repeat(names, [len(scan.onsets) for scan in self.files])

    def covered(self, lag_s: float) -> np.ndarray:
        return np.concatenate([scan.covered(lag_s) for scan in self.files])

    def features(self, lag_s: float, rows: np.ndarray) -> np.ndarray:
        """(rows, voxels)."""
        return np.vstack([scan.features(lag_s) for scan in self.files])[rows]

    def blocks(self, labels: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """(rows,) a run is a block. Beta images have the blocks that their table gives, if any."""
        counts = [len(scan.onsets) for scan in self.files]
        if not self.are_runs and (given := self.column(*BLOCK_COLUMNS)) is not None:
            return pd.factorize(given[rows])[0]
        files = np.repeat(np.arange(len(counts)) * (max(counts) > 1), counts)
        return assign_blocks(labels, files[rows])


def fmri_trials(
    paths: Sequence[Path], attributes: pd.DataFrame | None, settings: Settings, mask: Path | None = None
) -> Trials:
    """The trials whose class is in the table; with no table, every labelled one."""
    scans = read_scans(paths, settings, mask)
    labels, notes = class_labels(scans.labels(), attributes, settings)
    rows = np.flatnonzero(labels != "")
    names, classes = np.unique(labels[rows], return_inverse=True)
    repeated = attributes is None or len(rows) >= 2 * len(names)
    targets = (
        np.eye(len(names))
        if attributes is None or repeated
        else standardise(attributes.loc[names].to_numpy())
    )
    trials, _ = scan_trials(scans, rows, labels[rows], targets[classes], settings)
    return replace(trials, notes=notes + trials.notes)


def read_scans(paths: Sequence[Path], settings: Settings, mask_file: Path | None) -> Scans:
    images = open_images([Path(path) for path in paths], mask_file)
    if len({image.is_run for image in images}) > 1:
        raise InputError("DATA mixes fMRI runs with beta images. Give files of one kind.")
    mask = compute_mask(images) if mask_file is None else read_mask(mask_file, images[0])
    notes = [f"The mask was computed: {mask.sum():,} voxels."] if mask_file is None else []
    files = [read_scan(image, mask, settings.fmri) for image in images]
    finite = np.all([scan.finite_voxels for scan in files], axis=0)
    if not finite.any():
        raise InputError(f"No voxel of the mask {mask_file} has a value in every volume.")
    if not finite.all():
        notes.append(f"Left out {(~finite).sum():,} voxels of the mask that lack a value in some volume.")
        mask[mask.copy()] = finite
        for index, scan in enumerate(files):
            files[index] = replace(scan, values=scan.values[:, finite])
    return Scans(files, mask, images[0].affine, tuple(notes))


def class_labels(
    texts: Sequence[str], attributes: pd.DataFrame | None, settings: Settings
) -> tuple[np.ndarray, tuple[str, ...]]:
    """(trials,) each one's class, or "" if it has none; and a note of what was left out."""
    if attributes is None:
        spellings = {name_key(text): text for text in reversed(list(settings.markers.map.values()) or texts)}
        classes = [text for key, text in spellings.items() if key not in (*MISSING, TRIAL, BAD)]
    else:
        classes = list(attributes.index)
    vocabulary = Vocabulary(classes, settings.markers.map)
    found = [vocabulary.label(text) for text in texts]
    labels = np.array(["" if label in (None, TRIAL) else label for label in found])
    ignored = Counter(text for text, label in zip(texts, labels, strict=True) if not label)
    check_markers(len(texts) - ignored.total(), ignored, classes)
    note = f"Left out {ignored.total()} trials that name no class: {listing(ignored)}."
    return labels, (note,) if ignored else ()


def scan_trials(
    scans: Scans, rows: np.ndarray, labels: np.ndarray, targets: np.ndarray, settings: Settings
) -> tuple[Trials, np.ndarray]:
    """The trials in `rows`, at the lag that suits their (rows, columns) `targets`; and which were scanned."""
    blocks, notes = scans.blocks(labels, rows), list(scans.notes)
    lag_s = USUAL_LAG_S if settings.fmri.lag_s is None else settings.fmri.lag_s
    if scans.are_runs and settings.fmri.lag_s is None:
        always = (scans.covered(LAGS_S[0]) & scans.covered(LAGS_S[-1]))[rows]
        lag_s = choose_lag(lambda lag_s: scans.features(lag_s, rows[always]), targets[always], blocks[always])
        notes.append(
            f"Validation on all the runs chose a haemodynamic lag of {lag_s:g} s, before any accuracy was "
            "measured. To fix it in advance, set fmri.lag_s."
        )
    kept = scans.covered(lag_s)[rows]
    if not kept.any():
        raise InputError(f"With a lag of {lag_s:g} s, no trial lies inside its run. Lower fmri.lag_s.")
    if not kept.all():
        notes.append(f"Left out {(~kept).sum()} trials that lie outside their run.")
    trials = Trials(
        scans.features(lag_s, rows[kept]),
        labels[kept],
        np.unique(blocks[kept], return_inverse=True)[1],
        Layout(voxels=np.argwhere(scans.mask)),
        VoxelGrid(scans.mask, scans.affine, lag_s),
        tuple(notes),
    )
    return trials, kept
