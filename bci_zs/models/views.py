"""The forms in which a decoder may look at its input, each learned from training trials alone."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.fft import dct
from scipy.linalg import eigh

from bci_zs.models.front import Front
from bci_zs.models.parcels.features import parcellations
from bci_zs.models.scaling import class_means
from bci_zs.models.selectors import order_features
from bci_zs.models.splits import Split
from bci_zs.models.tuning import Request

LIMIT = 4.0  # standard deviations; an artefact counts for no more
BAND_FILTERS = (1, 3)
SPATIAL_FILTERS = (4, 12)


@dataclass(frozen=True)
class View:
    kind: str  # bands, waveform or given
    selector: str = "all"
    n_features: int | None = None
    filters: int = 0  # how many are learned: over bands and windows, or for the waveform over channels
    parcels: str | None = None


def view_fronts(
    split: Split, kind: str, selectors: Sequence[str], request: Request, fitted: np.ndarray
) -> Iterator[tuple[View, Front, int]]:
    """Each view of one kind of features, its front, and the number of rows that its outputs form.

    `fitted` (trained, trained) takes class means to their expected responses.
    """
    X, layout = split.X[split.train], split.layout
    compress = kind == "bands"
    if selectors != ["all"]:
        for selector in selectors:
            order = selected_columns(split, kind, selector)
            for count in request.counts(selector, len(split.columns(kind))):
                yield View(kind, selector, count), Front.fit(X, order[:count], LIMIT, compress), 1
        return
    plain = Front.fit(X, split.columns(kind), LIMIT, compress)
    if kind == "waveform":
        for count, front in _waveform_fronts(split, plain, fitted):
            yield View(kind, filters=count), front, len(layout.times_s)
    elif kind == "bands":
        rows = len(plain.columns) // len(layout.channels)
        grid = plain(X).reshape(len(X), rows, -1)
        filters = _tuned_filters(grid.transpose(0, 2, 1), split.members, fitted, shrinkage=0.1).T
        for count in [count for count in BAND_FILTERS if count < rows]:
            yield View(kind, filters=count), replace(plain, row_filters=filters[:count].copy()), count
        yield View(kind), plain, rows
    else:
        yield View(kind), plain, 1
        if layout.voxels is not None:
            targets = split.attributes[split.members]
            for name, labels in parcellations(
                plain(X), targets, layout.voxels, split.blocks[split.train]
            ).items():
                order = np.argsort(labels, kind="stable")
                starts = np.flatnonzero(np.diff(labels[order], prepend=-1))
                yield (
                    View(kind, parcels=name),
                    Front(order, plain.mean[order], plain.gain[order], LIMIT, parcel_starts=starts),
                    1,
                )


def selected_columns(split: Split, kind: str, selector: str) -> np.ndarray:
    """The input columns of this kind that the selector keeps, best first."""
    columns = split.columns(kind)
    if selector == "all":
        return columns
    X = split.X[split.train].take(columns, axis=1)
    order = order_features(selector, X, split.members, split.blocks[split.train], split.attributes)
    return columns[order] if len(order) else columns[:1]


def _waveform_fronts(split: Split, plain: Front, fitted: np.ndarray) -> Iterator[tuple[int, Front]]:
    """Spatial filters, then a whitened cosine transform over time.

    Slow drift would decide the filters, so they are learned on whitened frequencies, and then again on
    those at which the first two filters tell classes apart.
    """
    times, channels = split.layout.waveform_shape
    gain = np.tile(np.median(plain.gain.reshape(times, channels), axis=0), times)
    front = replace(plain, gain=gain, limit=np.inf)
    transform = dct(np.eye(times, dtype=np.float32), norm="ortho", axis=0)
    spectra = transform @ front(split.X[split.train]).reshape(-1, times, channels)
    level = _levels(spectra)
    spectra = _calm(spectra * level)
    filters = _tuned_filters(spectra, split.members, fitted)
    for _ in range(2):
        leading = spectra @ filters[:, :2]
        leading *= (gains := _levels(leading))
        means = class_means(leading.reshape(len(leading), -1), split.members, len(fitted))
        signal = (means * (fitted @ means)).reshape(len(means), times, -1).mean(axis=(0, 2))
        focus = np.convolve(signal, [0.25, 0.5, 0.25])[1:-1, None].astype(np.float32)
        filters = _tuned_filters(spectra * (gains * focus / (focus.max() + 1e-30)), split.members, fitted)
    for count in sorted({min(count, channels) for count in SPATIAL_FILTERS}):
        outputs = spectra @ filters[:, :count]
        widths = _levels(outputs.transpose(0, 2, 1))[:, 0]
        rows = transform * level * _levels(outputs * widths)
        yield (
            count,
            replace(
                front, row_filters=rows, spatial_filters=np.ascontiguousarray(filters[:, :count] * widths)
            ),
        )


def _tuned_filters(
    grid: np.ndarray, members: np.ndarray, fitted: np.ndarray, shrinkage: float = 1e-3
) -> np.ndarray:
    """Filters over the last axis of (trials, rows, inputs), by falling ratio of class to total variance."""
    size = grid.shape[2]
    flat = grid.reshape(-1, size)
    means = class_means(flat.reshape(len(grid), -1), members, len(fitted))
    between = means.reshape(-1, size).T @ (fitted.astype(np.float32) @ means).reshape(-1, size)
    total = (flat.T @ flat).astype(float) / len(flat)
    total += (shrinkage * np.trace(total) / size + 1e-12) * np.eye(size)
    return eigh(between + between.T, total)[1][:, ::-1].astype(np.float32)


def _levels(grid: np.ndarray) -> np.ndarray:
    """(rows, 1) gains that give each row of (trials, rows, columns) a power of one in the median trial."""
    power = np.median(np.vecdot(grid, grid), axis=0)[:, None] / grid.shape[2]
    return 1 / np.sqrt(power + 1e-6 * power.mean() + np.float32(1e-12))


def _calm(grid: np.ndarray) -> np.ndarray:
    """Trials that are louder than the median are turned down to it."""
    power = np.einsum("trc,trc->t", grid, grid) + np.float32(1e-12)
    return grid * np.sqrt(np.minimum(np.median(power) / power, 1))[:, None, None]
