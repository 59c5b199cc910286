"""Small fMRI files with a known answer."""

import nibabel
import numpy as np
import pandas as pd

SHAPE = (8, 7, 3)
AFFINE = np.diag([-2.0, 2.0, 3.0, 1.0])
BRAIN = np.zeros(SHAPE, bool)
BRAIN[1:7, 1:6] = True
SPOTS = {"cat": np.s_[1:3, 1:3], "dog": np.s_[5:7, 1:3], "hammer": np.s_[3:5, 4:6]}
REPETITION_S = 2.0


def save(path, values, affine=AFFINE, repetition=REPETITION_S, unit="sec"):
    image = nibabel.Nifti1Image(np.asarray(values, np.float32), affine)
    image.header.set_xyzt_units("mm", unit)
    image.header["pixdim"][4] = repetition
    path.parent.mkdir(parents=True, exist_ok=True)
    nibabel.save(image, path)
    return path


def write_rows(path, **columns):
    pd.DataFrame(columns).to_csv(path, sep="\t", index=False, na_rep="n/a")
    return path


def run(folder, number=1, lag_s=6, size=3.0, **header):
    """Nine trials of 4 s, 16 s apart, on a bright and drifting brain. Each class lights its own spot."""
    rng = np.random.default_rng(number)
    labels, onsets = rng.permutation(list(SPOTS) * 3), 4 + 16 * np.arange(9)
    values = rng.normal(size=(*SHAPE, 80)) + BRAIN[..., None] * np.linspace(500, 520, 80)
    for label, start in zip(labels, (onsets + lag_s) // 2, strict=True):
        values[(*SPOTS[label], slice(None), slice(start, start + 2))] += size
    path = save(folder / f"sub-1_task-a_run-{number}_bold.nii.gz", values, **header)
    write_rows(events_of(path), onset=onsets, duration=4, trial_type=labels)
    return path


def events_of(path):
    return path.with_name(path.name.replace("bold.nii.gz", "events.tsv"))


def betas(n=36, seed=0):
    """Volumes (x, y, z, trials), their classes, and how strongly each lights its spot."""
    rng = np.random.default_rng(seed)
    labels, sizes = np.resize(list(SPOTS), n), rng.uniform(2, 4, n)
    values = rng.normal(size=(*SHAPE, n)) * BRAIN[..., None]
    for trial, label in enumerate(labels):
        values[(*SPOTS[label], slice(None), trial)] += sizes[trial]
    return values.astype(np.float32), labels, sizes
