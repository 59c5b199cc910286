"""Trial tables: .npz files of features that were computed elsewhere."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from bci_zs.errors import InputError, listing
from bci_zs.io.archive import read_arrays
from bci_zs.io.failures import reading
from bci_zs.stream_header import value_text


class TrialTable(NamedTuple):
    features: np.ndarray  # (trials, features), float32 and finite
    labels: np.ndarray  # (trials,) text
    blocks: np.ndarray | None  # (trials,) whole numbers from 0
    voxels: np.ndarray | None  # (features, 3) grid indices


def read_trial_table(path: Path) -> TrialTable:
    path = Path(path)
    arrays = read_arrays(path)
    if not {"X", "labels"} <= arrays.keys():
        raise InputError(
            f"{path} is not a trial table: it needs the arrays X and labels, and has {listing(arrays)}."
        )
    with reading(path, "a trial table"):
        features = _features(path, arrays["X"])
        n_trials, n_features = features.shape
        labels = np.array([value_text(label) for label in _per_trial(path, arrays, "labels", n_trials)])
        if (labels == "").any():
            raise InputError(f"Trial {np.argmax(labels == '') + 1} of {path} has an empty label.")
        blocks = voxels = None
        if "blocks" in arrays:
            blocks = np.unique(_per_trial(path, arrays, "blocks", n_trials), return_inverse=True)[1]
        if "voxels" in arrays:
            voxels = _voxels(path, arrays["voxels"], n_features)
    return TrialTable(features, labels, blocks, voxels)


def _features(path: Path, values: np.ndarray) -> np.ndarray:
    if values.ndim != 2 or values.size == 0 or values.dtype.kind not in "biuf":
        raise InputError(
            f"X in {path} must be real numbers, trials × features, "
            f"but is {values.dtype} of shape {values.shape}."
        )
    with np.errstate(over="ignore"):
        features = np.ascontiguousarray(values, dtype=np.float32)
    finite = np.isfinite(features)
    if not finite.all():
        trial, feature = np.unravel_index(np.argmin(finite), finite.shape)
        raise InputError(
            f"X[{trial}, {feature}] in {path} is {values[trial, feature]}. "
            "Features must be finite 32-bit numbers: fill it in, or drop that trial or feature."
        )
    return features


def _per_trial(path: Path, arrays: dict[str, np.ndarray], name: str, n_trials: int) -> np.ndarray:
    values = arrays[name]
    if values.shape not in {(n_trials,), (n_trials, 1), (1, n_trials)}:
        raise InputError(f"X in {path} has {n_trials} trials (rows), but {name} has shape {values.shape}.")
    if values.dtype.kind == "f" and np.isnan(values).any():
        raise InputError(f"{name}[{np.argmax(np.isnan(values))}] in {path} is NaN. Every trial needs one.")
    return values.ravel()


def _voxels(path: Path, values: np.ndarray, n_features: int) -> np.ndarray:
    whole = values.dtype.kind in "iuf" and np.isfinite(values).all() and (values == np.round(values)).all()
    if values.shape != (n_features, 3) or not whole:
        raise InputError(
            f"voxels in {path} must be whole grid indices of shape ({n_features}, 3), "
            f"but is {values.dtype} of shape {values.shape}."
        )
    return values.astype(np.int64)
