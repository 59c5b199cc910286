"""A fitted decoder as plain arrays: all that ranking needs, and all that a model file holds."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any

import numpy as np

from bci_zs.models.front import Front
from bci_zs.models.metrics import softmax
from bci_zs.models.space import DIVISORS, Space
from bci_zs.names import name_key


@dataclass(eq=False)
class Ranker:
    """Scores trials against a list of candidates, which starts as every class in the table."""

    space: Space = field(repr=False)
    classes: tuple[str, ...]
    trained: tuple[str, ...]
    attribute_names: tuple[str, ...]
    table: np.ndarray = field(repr=False)  # (classes, attributes), raw
    n_features: int
    # softmax(scores / temperature) is calibrated, in a list of that kind.
    trained_temperature: float
    unseen_temperature: float
    # The share of a score's error that comes back with every repeat of a class.
    trained_persistence: float
    unseen_persistence: float
    candidates: tuple[str, ...]
    rows: np.ndarray = field(repr=False)  # (candidates, attributes), raw

    def __post_init__(self) -> None:
        place = {name_key(name): number for number, name in enumerate(self.trained)}
        places = np.array([place.get(name_key(name), -1) for name in self.candidates])
        self._templates = self.space.templates(self.rows, places)
        if places.min() >= 0:
            self.temperature, self._persistence = self.trained_temperature, self.trained_persistence
        elif places.max() < 0:
            self.temperature, self._persistence = self.unseen_temperature, self.unseen_persistence
        else:
            # One temperature for all: with one for each kind, the cooler kind would win every clear trial.
            self.temperature = (self.trained_temperature * self.unseen_temperature) ** 0.5
            # An unseen target may resemble a trained class, and then does so in every repeat.
            self._persistence = self.unseen_persistence**0.5

    @property
    def used(self) -> np.ndarray:
        """The input columns that matter, in rising order."""
        return np.unique(np.concatenate([front.columns for front in self.space.fronts]))

    def scores(self, features: np.ndarray) -> np.ndarray:
        """(trials, n_features) -> (trials, candidates) float32. NaN features count as the training mean."""
        return self.space.scores(self._checked(features), self._templates)

    def scorer(self) -> Callable[[np.ndarray, np.ndarray], None]:
        """The same for one trial at a time, with no checks. See `Space.scorer`."""
        return self.space.scorer(self._templates)

    def attributes(self, features: np.ndarray) -> np.ndarray:
        """(trials, attributes) on the paper's scale, as departures from the trained classes' mean."""
        return self.space.attributes(self._checked(features))

    def accumulate(self, score_sum: np.ndarray, n_trials: int) -> np.ndarray:
        """The candidates' probabilities, given the summed scores of `n_trials` repeats of one target."""
        return softmax(score_sum / (self.temperature * (1 + (n_trials - 1) * self._persistence)))

    def with_candidates(self, names: Sequence[str], rows: np.ndarray) -> "Ranker":
        """`rows` are raw attributes, in the model's column order. Trained classes keep what they learned."""
        return replace(self, candidates=tuple(names), rows=np.asarray(rows, float))

    def to_arrays(self) -> dict[str, np.ndarray]:
        """The model, without the current candidates."""
        arrays = _to_arrays(self, "", "space", "candidates", "rows") | _to_arrays(self.space, "", "fronts")
        for number, front in enumerate(self.space.fronts):
            arrays |= _to_arrays(front, f"front{number}_")
        return arrays

    @classmethod
    def from_arrays(cls, arrays: dict[str, np.ndarray]) -> "Ranker":
        """Raises KeyError or ValueError if the arrays do not fit together."""
        try:
            prefixes = ["front0_", "front1_"] if "front1_columns" in arrays else ["front0_"]
            fronts = tuple(_from_arrays(Front, arrays, prefix) for prefix in prefixes)
            space = _from_arrays(Space, arrays, "", fronts=fronts)
            names = tuple(arrays["classes"].tolist())
            ranker = _from_arrays(cls, arrays, "", space=space, candidates=names, rows=arrays["table"])
            ranker._check_parts()
        except (IndexError, TypeError, AttributeError) as error:
            raise ValueError(f"the decoder's arrays do not fit together ({error})") from error
        return ranker

    def _checked(self, features: np.ndarray) -> np.ndarray:
        """The kernels check no bounds."""
        if features.shape[1:] != (self.n_features,):
            raise ValueError(f"expected (trials, {self.n_features}) features, not {features.shape}")
        return np.ascontiguousarray(features, np.float32)

    def _check_parts(self) -> None:
        space, dimensions = self.space, len(self._templates) - 1
        sound = (
            space.method in DIVISORS
            and space.weights.dtype == np.float32
            and space.weights.shape == (dimensions, sum(front.stage.width for front in space.fronts))
            and space.offset.shape == (dimensions,)
            and space.readout.shape == (dimensions, len(self.attribute_names))
            and self.table.shape == (len(self.classes), len(self.attribute_names))
            and 0 <= self.used[0] <= self.used[-1] < self.n_features
            and self.trained_temperature > 0
            and self.unseen_temperature > 0
            and 0 <= self.trained_persistence <= 1
            and 0 <= self.unseen_persistence <= 1
            and np.isfinite(space.weights).all()
            and np.isfinite(self._templates).all()
        )
        if not sound:
            raise ValueError("the decoder's arrays do not fit together")


def _to_arrays(part: Any, prefix: str, *skipped: str) -> dict[str, np.ndarray]:
    names = [entry.name for entry in fields(part) if entry.name not in skipped]
    return {prefix + name: np.asarray(getattr(part, name)) for name in names}


def _from_arrays(kind: type, arrays: dict[str, np.ndarray], prefix: str, **values: Any) -> Any:
    for name in [entry.name for entry in fields(kind) if entry.name not in values]:
        array = arrays[prefix + name]
        if array.ndim == 0:
            values[name] = array.item()
        else:
            values[name] = tuple(array.tolist()) if array.dtype.kind == "U" else array
    return kind(**values)
