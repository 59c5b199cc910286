"""From the DATA that a user names to trials: recordings, fMRI or trial tables."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from bci_zs.errors import InputError, listing
from bci_zs.io.data_kind import data_kind
from bci_zs.io.formats.readers import open_recording
from bci_zs.io.recording import Recording
from bci_zs.io.trial_table import read_trial_table
from bci_zs.layout import Layout
from bci_zs.online.vocabulary import TRIAL, Vocabulary
from bci_zs.settings import Settings
from calibration.data.extraction import recording_trials
from calibration.data.trials import Trials, assign_blocks


def load_trials(
    paths: Sequence[Path], attributes: pd.DataFrame | None, settings: Settings, mask: Path | None = None
) -> tuple[Trials, pd.DataFrame]:
    """The trials, and the table to fit them with. Without `attributes`, each class gets one of its own."""
    if len({path.resolve() for path in paths}) < len(paths):
        raise InputError("A file is named twice, which would put the same trials in training and in testing.")
    kind = data_kind(paths)
    if kind == "fmri":
        from calibration.data.fmri import fmri_trials

        trials = fmri_trials(paths, attributes, settings, mask)
    elif mask is not None:
        raise InputError(f"--mask is for fMRI images, and {paths[0]} is none.")
    elif kind == "table":
        trials = _table_trials(paths, attributes, settings)
    else:
        trials = recording_trials([_open_named(path, settings) for path in paths], attributes, settings)
    _check_no_copies(trials, len(paths))
    if attributes is not None:
        return trials, attributes
    classes = listing((f"{name} ({count})" for name, count in Counter(trials.labels).most_common()), most=20)
    note = f"Classes: {classes}. To train on only some, list them in markers.map."
    return replace(trials, notes=(*trials.notes, note)), identity_table(trials.labels)


def identity_table(labels: np.ndarray) -> pd.DataFrame:
    classes = np.unique(labels).tolist()
    return pd.DataFrame(np.eye(len(classes)), index=classes, columns=classes)


def _check_no_copies(trials: Trials, n_files: int) -> None:
    """A file that is a copy of another would be tested on itself. A few features may well coincide."""
    if n_files > 1 and trials.features.shape[1] >= 10:
        copies = len(trials.labels) - len({hash(row.tobytes()) for row in trials.features})
        if copies > len(trials.labels) / (2 * n_files):
            raise InputError(
                f"{copies} trials come twice: one of these files is a copy of another. Name it once."
            )


def _open_named(path: Path, settings: Settings) -> Recording:
    """Messages name the file, since the streams in several files often share a name."""
    recording = open_recording(path, settings)
    return replace(recording, signal=replace(recording.signal, name=Path(path).name))


def _table_trials(paths: Sequence[Path], attributes: pd.DataFrame | None, settings: Settings) -> Trials:
    tables = [read_trial_table(path) for path in paths]
    first = tables[0]
    for path, table in zip(paths, tables, strict=True):
        if table.features.shape[1] != first.features.shape[1]:
            raise InputError(
                f"{path} has {table.features.shape[1]} features, "
                f"but {paths[0]} has {first.features.shape[1]}."
            )
    texts = np.concatenate([table.labels for table in tables]).tolist()
    classes = list(settings.markers.map.values() or texts) if attributes is None else list(attributes.index)
    vocabulary = Vocabulary(classes, settings.markers.map)
    labels = np.array([vocabulary.label(text) or TRIAL for text in texts])
    known = labels != TRIAL
    strays = listing(dict.fromkeys(np.array(texts)[~known]))
    if known.mean() < 0.5:
        raise InputError(
            f"Most labels name no class. Labels: {strays}. Classes: {listing(classes)}. "
            "Give a table of your classes with --attributes, or use --attributes none."
        )
    notes = (
        () if known.all() else (f"Left out {(~known).sum()} trials of classes not in the table: {strays}.",)
    )

    files = np.repeat(np.arange(len(tables)), [len(table.labels) for table in tables])
    given = [table.blocks for table in tables if table.blocks is not None]
    if len(given) == len(tables):
        blocks = np.unique((files * len(files) + np.concatenate(given))[known], return_inverse=True)[1]
    else:
        blocks = assign_blocks(labels[known], files[known])
    features = np.concatenate([table.features for table in tables]) if tables[1:] else first.features
    features = features if known.all() else features[known]
    return Trials(features, labels[known], blocks, Layout(voxels=first.voxels), notes=notes)
