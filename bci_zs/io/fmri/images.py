"""fMRI images, read one volume at a time: NIfTI runs and betas, Mitchell's files, and trial tables."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

import nibabel
import numpy as np
import pandas as pd
from nibabel.openers import ImageOpener
from scipy.io import loadmat

from bci_zs.errors import InputError, listing
from bci_zs.io.atomic import atomic_path
from bci_zs.io.failures import reading
from bci_zs.io.fmri.sidecars import TrialRows, read_trial_rows
from bci_zs.io.tables.text import read_text_table
from bci_zs.io.trial_table import read_trial_table

MAX_GRID_VOXELS = 400**3
SAME_PLACE_MM = 0.01
SECONDS = {"msec": 1e-3, "usec": 1e-6}
NIFTI = "a NIfTI image"


@dataclass(frozen=True, eq=False)
class Image:
    path: Path
    shape: tuple[int, ...]  # of one volume
    affine: np.ndarray
    n_volumes: int
    volumes: Callable[[], Iterator[np.ndarray]]  # NaN where there is no value
    trials: TrialRows
    repetition_s: float = 0.0  # as the header has it

    @property
    def is_run(self) -> bool:
        """Whether volumes are a time series, rather than one for each trial."""
        return "onset" in self.trials.rows

    def check_grid(self, shape: tuple[int, ...], affine: np.ndarray, other: object) -> None:
        """Refuse to go on unless this image's voxels lie where those of `other` do."""
        if shape != self.shape:
            difference = f"{_size(self.shape)} voxels against {_size(shape)}"
        elif not np.allclose(affine, self.affine, rtol=0, atol=SAME_PLACE_MM):
            difference = "the same size, but another position, orientation or voxel size"
        else:
            return
        raise InputError(
            f"{self.path} is on another grid than {other} ({difference}). "
            "Register and resample them to one grid first."
        )


def open_images(paths: Sequence[Path], mask: Path | None = None) -> list[Image]:
    """Headers and tables of trials, all on one grid. A mask places the voxels of a trial table."""
    read = cache(read_text_table)  # one label table may serve thousands of images

    def opened(path: Path) -> Image:
        suffix = path.suffix.lower()
        if suffix == ".npz":
            return _trial_table(path, mask)
        return _mitchell(path) if suffix == ".mat" else _nifti(path, read)

    images = [opened(path) for path in paths]
    for image in images:
        image.check_grid(images[0].shape, images[0].affine, images[0].path)
        _check_rows(image)
    return images


def read_mask(path: Path, like: Image) -> np.ndarray:
    """(x, y, z) booleans: the voxels of a mask image that are neither zero nor NaN."""
    shape, affine, n_volumes, _ = _header(path)
    if n_volumes != 1:
        raise InputError(f"The mask {path} has {n_volumes} volumes. A mask is one 3-D image.")
    placed = like.path.suffix.lower() != ".mat"
    like.check_grid(shape, affine if placed else like.affine, f"the mask {path}")
    [values] = _volumes(path)
    if not (mask := np.abs(values) > 0).any():
        raise InputError(f"The mask {path} is empty: every voxel is zero.")
    return mask


def write_image(path: Path, values: np.ndarray, affine: np.ndarray) -> None:
    image = nibabel.Nifti1Image(values, affine)
    image.header.set_xyzt_units("mm")
    with atomic_path(path) as scratch:
        nibabel.save(image, scratch)


def _check_rows(image: Image) -> None:
    path, table, n_rows = image.path, image.trials.path, len(image.trials.rows)
    if not image.is_run and n_rows != image.n_volumes:
        raise InputError(
            f"{path} has {image.n_volumes} volumes, but {table} has {n_rows} rows for it. Beta images need "
            "a header and then one row each, with a column 'file' if they are in several files. "
            "A run needs an events table with a column 'onset'."
        )
    if image.is_run and n_rows == image.n_volumes and "bold" not in path.name.lower():
        raise InputError(
            f"{path} has one volume for each row of {table}. If they are beta images, end the table's name "
            "in _labels.tsv. If they are a run, end the image's name in _bold.nii or _bold.nii.gz."
        )


def _nifti(path: Path, read: Callable[[Path], pd.DataFrame]) -> Image:
    shape, affine, n_volumes, repetition_s = _header(path)
    return Image(
        path, shape, affine, n_volumes, partial(_volumes, path), read_trial_rows(path, read), repetition_s
    )


def _header(path: Path) -> tuple[tuple[int, ...], np.ndarray, int, float]:
    """A volume's shape, the affine, the number of volumes and the repetition time."""
    with reading(path, NIFTI):
        image = nibabel.load(path)
        if not isinstance(image, nibabel.Nifti1Image) or image.ndim not in (3, 4):
            raise InputError(f"{path} is not a 3-D or 4-D image of volumes.")
        _check_size(path, image.shape[:3])
        repetition_s = float(image.header["pixdim"][4]) * SECONDS.get(image.header.get_xyzt_units()[1], 1)
        return image.shape[:3], np.array(image.affine), math.prod(image.shape[3:]), repetition_s


def _volumes(path: Path) -> Iterator[np.ndarray]:
    # Left open, a compressed file is unpacked once rather than once for each volume.
    with reading(path, NIFTI), ImageOpener(str(path)) as file:
        stored = type(nibabel.load(path)).from_stream(file.fobj).dataobj  # type: ignore[attr-defined]
        for index in np.ndindex(stored.shape[3:]):
            volume = stored[(..., *index)].astype(np.float32)
            yield np.where(np.isfinite(volume), volume, np.nan)
        file.read(1)  # gzip compares its checksum only on reading past the end


def _mitchell(path: Path) -> Image:
    """A data-science-P*.mat of Mitchell et al. (2008), whose voxels have indices but no positions."""
    with reading(path, "a Mitchell et al. (2008) file with the variables data, info and meta"):
        content = loadmat(path, simplify_cells=True, variable_names=("data", "info", "meta"))
        if missing := {"data", "info", "meta"} - content.keys():
            raise ValueError(f"it lacks {listing(sorted(missing))}")
        meta = content["meta"]
        shape = tuple(int(meta[f"dim{axis}"]) for axis in "xyz")
        _check_size(path, shape)
        places = np.ravel_multi_index(tuple(meta["colToCoord"].astype(int).T - 1), shape)
        values = np.vstack(list(content["data"]), dtype=np.float32)
        if values.shape[1] != len(places):
            raise ValueError(f"data has {values.shape[1]} voxels and meta.colToCoord has {len(places)}")
        rows = pd.DataFrame(content["info"]).map(str).rename(columns=str.lower)
        rows = rows.assign(label=rows["word"], block=rows["epoch"])
    volumes = partial(_scatter, values, places, shape)
    return Image(path, shape, np.eye(4), len(values), volumes, TrialRows(path, rows))


def _trial_table(path: Path, mask: Path | None) -> Image:
    values, labels, blocks, voxels = read_trial_table(path)
    if voxels is None:
        raise InputError(f"{path} has no array 'voxels', the (features, 3) grid indices that parcels need.")
    shape, affine = _header(mask)[:2] if mask else (tuple((voxels.max(axis=0) + 1).tolist()), np.eye(4))
    _check_size(path, shape)
    if (voxels < 0).any() or (voxels >= shape).any() or len(np.unique(voxels, axis=0)) < len(voxels):
        raise InputError(
            f"The voxels of {path} must be distinct indices, from 0, into a {_size(shape)} grid."
        )
    rows = pd.DataFrame({"label": labels}, index=range(1, len(labels) + 1))
    if blocks is not None:
        rows["block"] = [f"{path} {block}" for block in blocks]
    volumes = partial(_scatter, values, np.ravel_multi_index(tuple(voxels.T), shape), shape)
    return Image(path, shape, affine, len(values), volumes, TrialRows(path, rows))


def _scatter(values: np.ndarray, places: np.ndarray, shape: tuple[int, ...]) -> Iterator[np.ndarray]:
    for trial in values:
        volume = np.full(shape, np.nan, np.float32)
        volume.flat[places] = np.where(np.isfinite(trial), trial, np.nan)
        yield volume


def _check_size(path: Path, shape: tuple[int, ...]) -> None:
    if math.prod(shape) > MAX_GRID_VOXELS:
        raise InputError(
            f"A volume of {path} has {_size(shape)} voxels, and the limit is {MAX_GRID_VOXELS:,}."
        )


def _size(shape: tuple[int, ...]) -> str:
    return " × ".join(map(str, shape))
