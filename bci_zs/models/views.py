"""The forms in which a decoder may look at its input, each learned from training trials alone."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from bci_zs.models.filters import band_filters, waveform_filters
from bci_zs.models.front import Front
from bci_zs.models.parcels.features import parcellations
from bci_zs.models.selectors import order_features
from bci_zs.models.splits import Split
from bci_zs.models.tuning import Request

LIMIT = 4.0  # standard deviations; an artefact counts for no more
BAND_FILTERS = (1, 3)
SPATIAL_FILTERS = (4, 12)


class View(NamedTuple):
    kind: str  # bands, waveform or given
    selector: str = "all"
    n_features: int | None = None  # how many the selector keeps
    filters: int = 0  # how many are learned: over windows and bands, or for the waveform over channels
    parcels: str | None = None


class Offer(NamedTuple):
    view: View
    front: Front
    rows: int = 1  # how many rows the front's outputs form


def selected_columns(split: Split, kind: str, selector: str) -> np.ndarray:
    """The input columns of this kind that the selector keeps, best first."""
    columns = split.columns(kind)
    if selector == "all":
        return columns
    X = split.X[split.train].take(columns, axis=1)
    order = order_features(selector, X, split.members, split.blocks[split.train], split.attributes)
    return columns[order] if len(order) else columns[:1]


def offers(
    split: Split, kind: str, selectors: Sequence[str], request: Request, fitted: np.ndarray
) -> Iterator[Offer]:
    """Each view of one kind of features, the default first. `fitted` is as in `Encoder`."""
    X, layout, columns = split.X[split.train], split.layout, split.columns(kind)
    compress = kind == "bands"
    if "all" not in selectors:
        for selector in selectors:
            order = selected_columns(split, kind, selector)
            for count in request.counts(selector, len(columns)):
                yield Offer(View(kind, selector, count), Front.fit(X, order[:count], LIMIT, compress))
        return
    plain = Front.fit(X, columns, LIMIT, compress)
    if kind == "waveform":
        # One gain for each channel, and no limit: under a large slow wave there is still signal.
        gains = np.median(plain.gain.reshape(layout.waveform_shape), axis=0)
        linear = replace(plain, gain=np.tile(gains, len(layout.times_s)), limit=np.inf)
        counts = sorted({min(count, len(gains)) for count in SPATIAL_FILTERS})
        grid = linear(X).reshape(len(X), *layout.waveform_shape)
        for spatial, temporal in waveform_filters(grid, split.members, fitted, counts):
            front = replace(linear, spatial_filters=spatial, row_filters=temporal)
            yield Offer(View(kind, filters=len(spatial)), front, len(spatial))
        yield Offer(View(kind), plain, len(layout.times_s))
    elif kind == "bands":
        filters = band_filters(plain(X).reshape(len(X), -1, len(layout.channels)), split.members, fitted)
        for count in [count for count in BAND_FILTERS if count < len(filters)]:
            yield Offer(View(kind, filters=count), replace(plain, row_filters=filters[:count]), count)
        yield Offer(View(kind), plain, len(filters))
    else:
        yield Offer(View(kind), plain)
        if request.parcels and layout.voxels is not None:
            yield from _parcel_offers(split, plain, layout.voxels)


def _parcel_offers(split: Split, plain: Front, voxels: np.ndarray) -> Iterator[Offer]:
    X, targets = plain(split.X[split.train]), split.attributes[split.members]
    for name, labels in parcellations(X, targets, voxels, split.blocks[split.train]).items():
        order = np.argsort(labels, kind="stable")
        front = Front(order, plain.mean[order], plain.gain[order], LIMIT, parcel_sizes=np.bincount(labels))
        yield Offer(View("given", parcels=name), front)
