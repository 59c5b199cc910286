"""fMRI files as the commands see them. The readers, which are slow to import, load on use."""

from pathlib import Path

import numpy as np

from bci_zs.errors import InputError
from bci_zs.online.inputs import VoxelGrid
from bci_zs.settings import Settings


def is_fmri(path: Path) -> bool:
    return Path(path).name.lower().endswith((".nii", ".nii.gz", ".mat"))


def replay_trials(
    path: Path, grid: VoxelGrid, settings: Settings
) -> tuple[np.ndarray, list[str], np.ndarray]:
    """A file's features (trials, voxels), marker texts and onsets, read as a model on `grid` needs them.

    A trial that lies outside its run is a row of NaN. Beta images have their numbers as onsets.
    """
    from bci_zs.io.fmri.images import open_images
    from bci_zs.io.fmri.scans import read_scan

    [image] = open_images([Path(path)])
    image.check_grid(grid.mask.shape, grid.affine, "the model")
    if image.is_run != grid.from_runs:
        kind = "runs" if grid.from_runs else "beta images"
        raise InputError(f"The model was trained on {kind}, and {path} is of the other kind and scale.")
    scan = read_scan(image, grid.mask, settings.fmri)
    if (share := scan.finite_voxels.mean()) < 0.5:
        raise InputError(
            f"{path} has values in only {share:.0%} of the model's voxels. Use the participant's own model."
        )
    return scan.features(grid.lag_s), scan.labels(settings.markers), scan.onsets
