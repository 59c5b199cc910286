"""The compiled path from a trial's input to its scores. It is one call, since live caches are cold."""

from typing import NamedTuple

import numpy as np

from bci_zs.jit import kernel

# What the products are divided by.
NOTHING, POINT_LENGTH, FEATURE_LENGTH = range(3)
# A silent trial, whose power is nearly zero, must not count as a very clean one.
LEAST_POWER = 0.5


class Stage(NamedTuple):
    """A `Front`, laid out for the kernels, which check no bounds."""

    first: int  # the first column if the rest follow it, or -1
    columns: np.ndarray
    scaling: np.ndarray  # (2, columns) mean and gain
    limit: float
    compress: bool
    row_filters: np.ndarray
    spatial_filters: np.ndarray
    parcel_sizes: np.ndarray
    width: int


@kernel
def transform(X: np.ndarray, stage: Stage, out: np.ndarray) -> None:
    for trial in range(len(X)):
        _transform(X[trial], stage, out[trial])


@kernel
def score(
    stages: tuple[Stage, ...], weights: np.ndarray, divisor: int, templates: np.ndarray, features: np.ndarray,
    point: np.ndarray, given: np.ndarray, out: np.ndarray,
) -> None:  # fmt: skip
    """One trial. `templates` is (dimensions + 1, candidates), the last row being the biases."""
    start = 0
    for stage in stages:
        _transform(given, stage, features[start : start + stage.width])
        start += stage.width
    for dimension in range(len(weights)):
        point[dimension] = _dot(weights[dimension], features)
    if divisor != NOTHING:
        measured = point[: len(weights)] if divisor == POINT_LENGTH else features
        _scale(point, 1 / np.sqrt(_dot(measured, measured) + 1e-30))
    point[-1] = 1
    _mix(point, templates, out)


@kernel
def _transform(given: np.ndarray, stage: Stage, out: np.ndarray) -> None:
    values = np.empty(len(stage.columns), np.float32)
    _standardise(given, stage, values)
    if stage.parcel_sizes.size:
        start = 0
        for parcel in range(len(out)):
            total = 0.0
            for place in range(start, start + stage.parcel_sizes[parcel]):
                total += values[place]
            out[parcel] = total / stage.parcel_sizes[parcel]
            start += stage.parcel_sizes[parcel]
    elif stage.spatial_filters.size:
        _filter_waveform(values, stage.spatial_filters, stage.row_filters, out)
    elif stage.row_filters.size:
        outputs, rows = stage.row_filters.shape
        grid, filtered = values.reshape((rows, -1)), out.reshape((outputs, -1))
        for output in range(outputs):
            _mix(stage.row_filters[output], grid, filtered[output])
    else:
        for place in range(len(out)):
            out[place] = values[place]


@kernel
def _standardise(given: np.ndarray, stage: Stage, values: np.ndarray) -> None:
    if stage.first >= 0:
        run = given[stage.first :]
        for place in range(len(values)):
            values[place] = run[place]
    else:
        for place in range(len(values)):
            values[place] = given[stage.columns[place]]
    if stage.compress:
        for place in range(len(values)):
            values[place] = np.sqrt(np.sqrt(np.sqrt(values[place])))
    mean, gain, limit = stage.scaling[0], stage.scaling[1], np.float32(stage.limit)
    for place in range(len(values)):
        value = (values[place] - mean[place]) * gain[place]
        values[place] = min(max(value, -limit), limit) if abs(value) < np.inf else np.float32(0)


@kernel
def _filter_waveform(values: np.ndarray, spatial: np.ndarray, temporal: np.ndarray, out: np.ndarray) -> None:
    """A waveform's noise varies widely between trials, so the result is divided by its own power."""
    grid, filtered = values.reshape((temporal.shape[1], -1)), out.reshape((len(spatial), -1))
    course = np.empty(len(grid), np.float32)
    for source in range(len(spatial)):
        for time in range(len(grid)):
            course[time] = _dot(grid[time], spatial[source])
        for frequency in range(len(temporal)):
            filtered[source, frequency] = _dot(temporal[frequency], course)
    _scale(out, 1 / max(float(_dot(out, out)) / len(out), LEAST_POWER))


@kernel
def _dot(first: np.ndarray, second: np.ndarray) -> np.float32:
    total = np.float32(0)
    for place in range(len(first)):
        total += first[place] * second[place]
    return total


@kernel
def _scale(values: np.ndarray, factor: float) -> None:
    for place in range(len(values)):
        values[place] *= np.float32(factor)


@kernel
def _mix(shares: np.ndarray, rows: np.ndarray, out: np.ndarray) -> None:
    """out = shares @ rows. Four rows at a time keep more of memory's bandwidth busy."""
    for place in range(len(out)):
        out[place] = 0
    whole = len(rows) - len(rows) % 4
    for top in range(0, whole, 4):
        a, b, c, d = rows[top], rows[top + 1], rows[top + 2], rows[top + 3]
        p, q, r, s = shares[top], shares[top + 1], shares[top + 2], shares[top + 3]
        for place in range(len(out)):
            out[place] += p * a[place] + q * b[place] + r * c[place] + s * d[place]
    for top in range(whole, len(rows)):
        a, p = rows[top], shares[top]
        for place in range(len(out)):
            out[place] += p * a[place]
