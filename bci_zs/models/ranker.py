"""A fitted decoder as plain arrays."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property

import numpy as np

from bci_zs.models.metrics import softmax
from bci_zs.models.scaling import midrange, unit_rows


@dataclass(frozen=True, eq=False)
class Ranker:
    classes: tuple[str, ...]
    trained: tuple[str, ...]
    attribute_names: tuple[str, ...]
    table: np.ndarray
    candidates: tuple[str, ...]
    rows: np.ndarray
    method: str
    n_features: int
    used: np.ndarray
    mean: np.ndarray
    gain: np.ndarray
    weights: np.ndarray  # (used, attributes)
    temperature: float

    @cached_property
    def _templates(self) -> np.ndarray:
        rows = unit_rows(self.rows - midrange(self.table))
        return unit_rows(rows @ self.weights.T) if self.method == "encoding" else rows

    def _standardise(self, features: np.ndarray) -> np.ndarray:
        return np.nan_to_num((features[:, self.used] - self.mean) * self.gain)

    def scores(self, features: np.ndarray) -> np.ndarray:
        trial = self._standardise(features) if self.method == "encoding" else self.attributes(features)
        return (unit_rows(trial) @ self._templates.T).astype(np.float32)

    def attributes(self, features: np.ndarray) -> np.ndarray:
        return self._standardise(features) @ self.weights

    def accumulate(self, score_sum: np.ndarray, n_trials: int) -> np.ndarray:
        return softmax(score_sum / self.temperature)

    def with_candidates(self, names: Sequence[str], rows: np.ndarray) -> "Ranker":
        return replace(self, candidates=tuple(names), rows=np.asarray(rows, float))

    def to_arrays(self) -> dict[str, np.ndarray]:
        return {field.name: np.asarray(getattr(self, field.name)) for field in fields(self)}

    @classmethod
    def from_arrays(cls, arrays: dict[str, np.ndarray]) -> "Ranker":
        def plain(array: np.ndarray) -> object:
            return (
                array.item()
                if array.ndim == 0
                else tuple(array.tolist())
                if array.dtype.kind == "U"
                else array
            )

        return cls(**{field.name: plain(arrays[field.name]) for field in fields(cls)})  # type: ignore[arg-type]
