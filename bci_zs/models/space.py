"""The small space in which trials meet classes. Every method folds into one of these."""

from dataclasses import dataclass

import numpy as np

from bci_zs.models.front import Front
from bci_zs.models.scaling import unit_rows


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

    def features(self, X: np.ndarray) -> np.ndarray:
        """(trials, input columns) float32 -> (trials, the fronts' outputs)."""
        if len(self.fronts) == 1:
            return self.fronts[0](X)
        return np.concatenate([front(X) for front in self.fronts], axis=1)

    def points(self, X: np.ndarray) -> np.ndarray:
        """(trials, dimensions), scaled so that the paper's methods give cosines."""
        features = self.features(X)
        points = features @ self.weights.T
        if self.method == "likelihood":
            return points
        measured = points if self.method == "decoding" else features
        return points / np.sqrt(np.vecdot(measured, measured) + np.float32(1e-30))[:, None]

    def templates(self, rows: np.ndarray, places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Templates (dimensions, classes) and biases (classes,) for rows of raw attributes.

        `places` gives each one's place among the trained classes, or -1.
        """
        templates = unit_rows((rows - self.attribute_centre) * self.attribute_gain) @ self.basis + self.origin
        templates[places >= 0] = self.learned[places[places >= 0]]
        biases = np.zeros(len(rows))
        if self.method == "likelihood":
            biases = -np.vecdot(templates, templates / 2 + self.offset)
        if self.method == "encoding":
            templates = unit_rows(templates)
        return np.ascontiguousarray(templates.T, np.float32), biases.astype(np.float32)

    def attributes(self, X: np.ndarray) -> np.ndarray:
        """(trials, attributes) on the paper's scale, as departures from the trained classes' mean."""
        return (self.features(X) @ self.weights.T - self.offset) @ self.readout


def posterior_readout(templates: np.ndarray, attributes: np.ndarray, noise: float) -> np.ndarray:
    """The best linear guess at a class's attributes from its template plus white noise of this variance."""
    templates, attributes = templates - templates.mean(axis=0), attributes - attributes.mean(axis=0)
    spread = templates.T @ templates + noise * len(templates) * np.eye(templates.shape[1])
    return np.linalg.solve(spread, templates.T @ attributes)


def principal_roots(gram: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For gram = V Vᵀ: the vectors' coordinates in their own span, and the mix of V that gives its axes."""
    values, vectors = np.linalg.eigh(gram)
    kept = values > 1e-9 * values[-1]
    kept[-1] = True
    roots = np.sqrt(np.maximum(values[kept], 1e-30))
    return vectors[:, kept] * roots, (vectors[:, kept] / roots).T
