"""From images to trials: the mask, the cleaning of each run, and the volumes that follow each onset."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy import sparse

from bci_zs.errors import InputError, listing
from bci_zs.io.fmri.images import Image
from bci_zs.io.fmri.sidecars import TrialRows, read_confounds, sidecar_repetition_s
from bci_zs.io.formats.bids import timed_rows
from bci_zs.limits import MAX_UNPACKED_BYTES
from bci_zs.settings import FmriSettings, MarkerSettings

SHORTEST_WINDOW_S = 3.0  # the response to a brief event stays near its peak for about this long
FEWEST_VOLUMES = 4
LONGEST_REPETITION_S = 30.0
UNSET_REPETITION_S = 1.0  # what programs put in a header when they do not know
BACKGROUND = 0.1  # of the brain's brightness
CLEANED_AT_ONCE = 2048  # voxels; nilearn makes several float64 copies of what it is given


@dataclass(frozen=True, eq=False)
class Scan:
    """One file's masked voxels: a cleaned run, or beta images as they were stored."""

    path: Path
    values: np.ndarray  # (volumes, voxels) float32
    trials: TrialRows
    onsets: np.ndarray  # (trials,) seconds from the start of the first volume, or numbers of beta images
    durations_s: np.ndarray | None = None  # (trials,) for a run
    repetition_s: float = 0.0
    notes: tuple[str, ...] = ()

    @property
    def finite_voxels(self) -> np.ndarray:
        return np.isfinite(self.values).all(axis=0)

    def labels(self, markers: MarkerSettings) -> list[str]:
        return self.trials.texts(self.trials.label_column(markers))

    def covered(self, lag_s: float) -> np.ndarray:
        """(trials,) whether at least half of each one's window was scanned."""
        if self.durations_s is None:
            return np.ones(len(self.onsets), bool)
        return self._overlaps(lag_s, self.durations_s).sum(axis=1) >= self.durations_s / 2

    def features(self, lag_s: float) -> np.ndarray:
        """(trials, voxels) the mean over each trial's window, `lag_s` late; NaN unless it is `covered`."""
        if self.durations_s is None:
            return self.values
        overlaps = self._overlaps(lag_s, self.durations_s)
        totals = np.where(self.covered(lag_s), overlaps.sum(axis=1), np.nan)
        return sparse.csr_array(overlaps / totals[:, None], dtype=np.float32) @ self.values

    def _overlaps(self, lag_s: float, durations_s: np.ndarray) -> np.ndarray:
        """(trials, volumes) how many seconds of each volume fall in each trial's window."""
        edges = np.arange(len(self.values) + 1) * self.repetition_s
        return np.diff(np.clip(edges - (self.onsets + lag_s)[:, None], 0, durations_s[:, None]))


def compute_mask(images: Sequence[Image]) -> np.ndarray:
    """The voxels that always have a value and are not constant, less the dark background of runs."""
    total = np.zeros(images[0].shape, order="F")  # as NIfTI stores a volume
    low, high = (np.full_like(total, start, np.float32) for start in (np.inf, -np.inf))
    for image in images:
        for volume in image.volumes():
            total += volume
            np.minimum(low, volume, out=low)
            np.maximum(high, volume, out=high)
    mask = high > low
    if not mask.any():
        raise InputError(f"No voxel of {images[0].path} varies and has a value in every volume.")
    if all(image.is_run for image in images):
        mean = total / sum(image.n_volumes for image in images)
        bright = np.percentile(mean[mask], 98)
        if bright > np.median((high - low)[mask]):  # runs that were centred have no background to find
            mask &= mean > BACKGROUND * bright
    return np.ascontiguousarray(mask)


def read_scan(image: Image, mask: np.ndarray, settings: FmriSettings) -> Scan:
    if not image.is_run:
        return Scan(image.path, _masked(image, mask), image.trials, np.arange(float(image.n_volumes)))
    if image.n_volumes < FEWEST_VOLUMES:
        raise InputError(
            f"{image.path} has only {image.n_volumes} volumes, so it is not the run that {image.trials.path} "
            "describes. A mask goes after --mask."
        )
    rows, notes = timed_rows(image.trials.path, image.trials.rows)
    onsets = TrialRows(image.trials.path, rows).numbers("onset", np.nan)
    order = np.argsort(onsets, kind="stable")
    trials = TrialRows(image.trials.path, rows.iloc[order])
    durations_s = np.maximum(trials.numbers("duration", 0.0), SHORTEST_WINDOW_S)
    repetition_s, source = _repetition_s(image, settings, onsets)
    notes.append(f"The repetition time is {repetition_s:g} s, from {source}.")
    confounds = read_confounds(image.path, image.n_volumes)
    if confounds is not None:
        notes.append(f"Confounds that are removed: {listing(confounds.columns)}.")
    values = _clean(_masked(image, mask), None if confounds is None else confounds.to_numpy())
    scan = Scan(image.path, values, trials, onsets[order], durations_s, repetition_s, tuple(notes))
    if scan.covered(0).sum() <= len(order) / 2:
        raise InputError(
            f"Most events of {trials.path} lie outside the run, which has {image.n_volumes} volumes of "
            f"{repetition_s:g} s. Give onsets in seconds, or correct the repetition time with "
            "--set fmri.repetition_s=SECONDS."
        )
    return scan


def _masked(image: Image, mask: np.ndarray) -> np.ndarray:
    shape = image.n_volumes, int(mask.sum())
    if 4 * shape[0] * shape[1] > MAX_UNPACKED_BYTES:
        raise InputError(
            f"{image.path} has {shape[0]:,} volumes of {shape[1]:,} masked voxels, over the limit of "
            f"{MAX_UNPACKED_BYTES / 2**30:g} GB. Give a smaller --mask."
        )
    values = np.empty(shape, np.float32)
    for row, volume in zip(values, image.volumes(), strict=True):
        row[:] = volume[mask]
    return values


def _repetition_s(image: Image, settings: FmriSettings, onsets: np.ndarray) -> tuple[float, str]:
    """The repetition time, and where it comes from."""
    if settings.repetition_s:
        seconds, source = settings.repetition_s, "fmri.repetition_s"
    elif stated := sidecar_repetition_s(image.path):
        seconds, source = stated, "the JSON sidecar"
    else:
        seconds, source = image.repetition_s, "the header"
        if seconds == UNSET_REPETITION_S and (onsets > image.n_volumes * seconds).any():
            raise InputError(
                f"The header of {image.path} gives a repetition time of 1 s, which is often a placeholder, "
                f"and onsets up to {onsets.max():g} s do not fit in {image.n_volumes} such volumes. "
                "State the repetition time with --set fmri.repetition_s=SECONDS."
            )
    if not 0 < seconds <= LONGEST_REPETITION_S:
        raise InputError(
            f"The repetition time of {image.path} reads as {seconds:g} s. "
            "Give the right one with --set fmri.repetition_s=SECONDS."
        )
    return seconds, source


def _clean(values: np.ndarray, confounds: np.ndarray | None) -> np.ndarray:
    """In place, take each voxel's trend and the confounds out, and scale it to unit variance."""
    from nilearn.signal import clean

    extent = np.ptp(values, axis=0)
    values[:, extent == 0] = 0
    values[:, np.isnan(extent)] = np.nan
    varying = np.flatnonzero(extent > 0)
    for start in range(0, len(varying), CLEANED_AT_ONCE):
        voxels = varying[start : start + CLEANED_AT_ONCE]
        values[:, voxels] = clean(
            values[:, voxels].astype(float), confounds=confounds, detrend=True, standardize="zscore_sample"
        )
    return values
