"""The first stage of a fitted decoder: from input columns to the features that it weighs."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from bci_zs.models import kernels
from bci_zs.models.scaling import feature_scaling


@dataclass(frozen=True, eq=False)
class Front:
    """Standardises some columns, then may filter them as a (rows, channels) grid or average parcels."""

    columns: np.ndarray  # (columns,), as are mean and gain
    mean: np.ndarray
    gain: np.ndarray
    limit: float = np.inf  # in standard deviations
    compress: bool = False  # take the eighth root first: nearly a logarithm, but quick, and safe at zero
    row_filters: np.ndarray = field(default_factory=lambda: np.zeros((0, 0)))  # (outputs, times or bands)
    spatial_filters: np.ndarray = field(default_factory=lambda: np.zeros((0, 0)))  # (outputs, channels)
    parcel_sizes: np.ndarray = field(default_factory=lambda: np.zeros(0, int))  # runs of columns

    @classmethod
    def fit(
        cls, X: np.ndarray, columns: np.ndarray, limit: float = np.inf, compress: bool = False
    ) -> "Front":
        """The front that gives these columns of X (trials, features) zero mean and unit deviation."""
        raw = cls(columns, np.zeros(len(columns)), np.ones(len(columns)), compress=compress)
        return cls(columns, *feature_scaling(raw(X)), limit, compress)

    def __call__(self, X: np.ndarray) -> np.ndarray:
        """(trials, features) -> (trials, outputs), both float32. A missing value counts as the mean."""
        outputs = np.empty((len(X), self.stage.width), np.float32)
        kernels.transform(X, self.stage, outputs)
        return outputs

    @cached_property
    def stage(self) -> kernels.Stage:
        columns = np.ascontiguousarray(self.columns, np.int64)
        return kernels.Stage(
            first=int(columns[0]) if (np.diff(columns) == 1).all() else -1,
            columns=columns,
            scaling=np.array([self.mean, self.gain], np.float32).reshape(2, len(columns)),
            limit=float(self.limit),
            compress=bool(self.compress),
            row_filters=np.ascontiguousarray(self.row_filters, np.float32),
            spatial_filters=np.ascontiguousarray(self.spatial_filters, np.float32),
            parcel_sizes=np.ascontiguousarray(self.parcel_sizes, np.int64),
            width=self._width(),
        )

    def _width(self) -> int:
        """The number of outputs. Raises ValueError if the parts do not fit, as in a damaged model file."""
        (size,), (parcels,) = self.columns.shape, self.parcel_sizes.shape
        (outputs, rows), (sources, channels) = self.row_filters.shape, self.spatial_filters.shape
        if parcels:
            width, fits = parcels, self.parcel_sizes.min() > 0 and sum(self.parcel_sizes.tolist()) == size
        elif sources * channels:
            width, fits = sources * outputs, outputs > 0 and rows * channels == size
        elif outputs * rows:
            width, fits = outputs * size // rows, size % rows == 0
        else:
            width, fits = size, True
        if not fits:
            raise ValueError("the decoder's filters do not fit its columns")
        return width
