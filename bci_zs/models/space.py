"""The small space in which trials meet classes. Every method folds into one of these."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from bci_zs.jit import bind
from bci_zs.models import kernels
from bci_zs.models.front import Front
from bci_zs.models.scaling import unit_rows

# The paper's scores are cosines: among attributes when decoding, and among features when encoding.
DIVISORS = {
    "likelihood": kernels.NOTHING,
    "decoding": kernels.POINT_LENGTH,
    "encoding": kernels.FEATURE_LENGTH,
}


@dataclass(frozen=True, eq=False)
class Space:
    """A trial is a point, a class is a template, and a score is their product plus the template's bias."""

    method: str  # decoding, encoding or likelihood
    fronts: tuple[Front, ...]
    weights: np.ndarray  # (dimensions, the fronts' outputs) float32
    offset: np.ndarray  # (dimensions,) the point of a typical trial, which the biases take off
    attribute_centre: np.ndarray  # (attributes,), as is the gain; rows then go to unit length
    attribute_gain: np.ndarray
    basis: np.ndarray  # (attributes, dimensions)
    origin: np.ndarray  # (dimensions,) the template of a class about which nothing is known
    learned: np.ndarray  # (trained classes, dimensions) the templates that they use instead
    readout: np.ndarray  # (dimensions, attributes)

    def scorer(self, templates: np.ndarray) -> Callable[[np.ndarray, np.ndarray], None]:
        """A call from one trial's input columns to its scores, which it fills in. Both are float32."""
        stages = tuple(front.stage for front in self.fronts)
        features, point = np.zeros(self.weights.shape[1], np.float32), np.zeros(len(templates), np.float32)
        state = stages, self.weights, DIVISORS[self.method], templates, features, point
        return bind(kernels.score, *state, then=(features, point))

    def scores(self, X: np.ndarray, templates: np.ndarray) -> np.ndarray:
        """(trials, input columns) -> (trials, classes) float32."""
        score, scores = self.scorer(templates), np.empty((len(X), templates.shape[1]), np.float32)
        for given, out in zip(np.ascontiguousarray(X, np.float32), scores, strict=True):
            score(given, out)
        return scores

    def templates(self, rows: np.ndarray, places: np.ndarray) -> np.ndarray:
        """(dimensions + 1, classes) for rows of raw attributes: each one's template, then its bias.

        `places` gives each one's place among the trained classes, or -1.
        """
        templates = unit_rows((rows - self.attribute_centre) * self.attribute_gain) @ self.basis + self.origin
        templates[places >= 0] = self.learned[places[places >= 0]]
        biases = np.zeros(len(rows))
        if self.method == "likelihood":
            biases = -np.vecdot(templates, templates / 2 + self.offset)
        if self.method == "encoding":
            templates = unit_rows(templates)
        return np.ascontiguousarray(np.vstack([templates.T, biases]), np.float32)

    def attributes(self, X: np.ndarray) -> np.ndarray:
        """(trials, attributes) on the paper's scale, as departures from the trained classes' mean."""
        features = np.hstack([front(X) for front in self.fronts])
        return (features @ self.weights.T - self.offset) @ self.readout


def posterior_readout(templates: np.ndarray, attributes: np.ndarray) -> np.ndarray:
    """The best linear guess at a class's attributes from its template plus white noise of unit variance."""
    templates, attributes = templates - templates.mean(axis=0), attributes - attributes.mean(axis=0)
    spread = templates.T @ templates + len(templates) * np.eye(templates.shape[1])
    return np.linalg.solve(spread, templates.T @ attributes)


def principal_roots(gram: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For gram = V Vᵀ: the vectors' coordinates in their own span, and the mix of V that gives its axes."""
    values, vectors = np.linalg.eigh(gram)
    kept = values > 1e-9 * values[-1]
    kept[-1] = True
    roots = np.sqrt(np.maximum(values[kept], 1e-30))
    return vectors[:, kept] * roots, (vectors[:, kept] / roots).T
