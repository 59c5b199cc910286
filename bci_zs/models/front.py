"""The first stage of a fitted decoder: from input columns to the features that it weighs."""

from dataclasses import dataclass, field

import numpy as np

from bci_zs.jit import kernel
from bci_zs.models.scaling import feature_scaling


def _no_filter() -> np.ndarray:
    return np.zeros((0, 0), np.float32)


@dataclass(frozen=True, eq=False)
class Front:
    """Standardises some columns, then may filter them as a (rows, channels) grid or pool them by parcel."""

    columns: np.ndarray  # (columns,)
    mean: np.ndarray  # (columns,) float32, as is gain
    gain: np.ndarray
    limit: float = np.inf  # in standard deviations
    compress: bool = False  # take the eighth root first: nearly a logarithm, but quick, and safe at zero
    row_filters: np.ndarray = field(default_factory=_no_filter)  # (outputs, rows), over time or bands
    spatial_filters: np.ndarray = field(default_factory=_no_filter)  # (channels, outputs)
    parcel_starts: np.ndarray = field(default_factory=lambda: np.zeros(0, np.int64))  # places in columns

    @classmethod
    def fit(
        cls, X: np.ndarray, columns: np.ndarray, limit: float = np.inf, compress: bool = False
    ) -> "Front":
        """The front that gives these columns of X (trials, features) zero mean and unit deviation."""
        zeros = np.zeros(len(columns), np.float32)
        mean, gain = feature_scaling(cls(columns, zeros, zeros + 1, compress=compress)(X))
        return cls(columns, mean.astype(np.float32), gain.astype(np.float32), limit, compress)

    def __call__(self, X: np.ndarray) -> np.ndarray:
        """(trials, features) -> (trials, outputs), both float32. A missing value counts as the mean."""
        values = np.empty((len(X), len(self.columns)), np.float32)
        _standardise(X, self.columns, self.mean, self.gain, self.limit, self.compress, values)
        if self.parcel_starts.size:
            return np.add.reduceat(values, self.parcel_starts, axis=1)
        if not self.row_filters.size:
            return values
        grid = values.reshape(len(X), self.row_filters.shape[1], -1)
        if not self.spatial_filters.size:
            return (self.row_filters @ grid).reshape(len(X), -1)
        values = (self.row_filters @ (grid @ self.spatial_filters)).reshape(len(X), -1)
        _divide_by_power(values)
        return values


@kernel
def _standardise(
    X: np.ndarray,
    columns: np.ndarray,
    mean: np.ndarray,
    gain: np.ndarray,
    limit: float,
    compress: bool,
    out: np.ndarray,
) -> None:
    highest, zero = np.float32(limit), np.float32(0)
    for trial in range(len(X)):
        given, values = X[trial], out[trial]
        for place in range(len(values)):
            values[place] = given[np.uint64(columns[place])]
        if compress:
            for place in range(len(values)):
                values[place] = np.sqrt(np.sqrt(np.sqrt(values[place])))
        for place in range(len(values)):
            value = (values[place] - mean[place]) * gain[place]
            values[place] = min(max(value, -highest), highest) if abs(value) < np.inf else zero


@kernel
def _divide_by_power(values: np.ndarray) -> None:
    """A waveform's noise varies widely from trial to trial, and evidence counts inversely to its power."""
    for row in values:
        power = 0.0
        for value in row:
            power += value * value
        # The floor keeps a silent trial, whose power is nearly zero, from counting as a very good one.
        row /= np.float32(max(power / len(row), 0.5))
