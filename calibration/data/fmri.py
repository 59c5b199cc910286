"""Trials from fMRI runs, beta images or Mitchell's files."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from bci_zs.errors import InputError, listing
from bci_zs.io.formats.bids import MISSING
from bci_zs.layout import Layout
from bci_zs.names import name_key
from bci_zs.online.inputs import VoxelGrid
from bci_zs.online.vocabulary import BAD, TRIAL, Vocabulary
from bci_zs.settings import Settings
from calibration.data.lag import USUAL_LAG_S, LagSearch
from calibration.data.marked_classes import check_markers
from calibration.data.scans import Scans, read_scans
from calibration.data.trials import Trials


def fmri_trials(
    paths: Sequence[Path], attributes: pd.DataFrame | None, settings: Settings, mask: Path | None = None
) -> Trials:
    """The trials whose class is in the table; with no table, every labelled one."""
    scans = read_scans(paths, settings, mask)
    labels, notes = class_labels(scans.labels(settings.markers), attributes, settings)
    rows = np.flatnonzero(labels != "")
    trials, _ = scan_trials(scans, rows, labels[rows], attributes, settings)
    return replace(trials, notes=notes + trials.notes)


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
    scans: Scans, rows: np.ndarray, y: np.ndarray, attributes: pd.DataFrame | None, settings: Settings
) -> tuple[Trials, np.ndarray]:
    """The trials in `rows`, at the lag that suits their classes or numbers `y`; and which were scanned."""
    blocks, notes = scans.blocks(y, rows), list(scans.notes)
    lag_s = USUAL_LAG_S if settings.fmri.lag_s is None else settings.fmri.lag_s
    if searching := scans.are_runs and settings.fmri.lag_s is None:
        lag_s = LagSearch(scans, rows, blocks, attributes).lag_s(y, np.arange(len(y)))
        notes.append(f"Validation chose a haemodynamic lag of {lag_s:g} s.")
    kept = scans.covered(lag_s)[rows]
    if not kept.any():
        raise InputError(f"With a lag of {lag_s:g} s, no trial lies inside its run. Lower fmri.lag_s.")
    if not kept.all():
        notes.append(f"Left out {(~kept).sum()} trials that lie outside their run.")
    rows, blocks = rows[kept], np.unique(blocks[kept], return_inverse=True)[1]
    trials = Trials(
        scans.features(lag_s, rows),
        y[kept],
        blocks,
        Layout(voxels=np.argwhere(scans.mask)),
        VoxelGrid(scans.mask, scans.affine, lag_s, scans.are_runs),
        tuple(notes),
        refit=LagSearch(scans, rows, blocks, attributes).features if searching else None,
    )
    return trials, kept
