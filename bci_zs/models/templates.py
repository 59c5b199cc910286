"""Each class's expected response, written as a mix of the trained classes' mean responses."""

from typing import NamedTuple

import numpy as np

from bci_zs.models.scaling import unit_rows
from bci_zs.models.splits import Split


class Slopes(NamedTuple):
    """How much of a prediction comes true in a new trial."""

    predicted: float  # of what the attributes predict from other classes
    own: float  # of the rest of a trained class's mean, were it from a single trial


class Encoder:
    """Kernel ridge from attributes to class means. A mix is a row of weights over the trained classes."""

    def __init__(self, split: Split, penalty: float) -> None:
        self._counts = counts = split.counts
        rows = split.table[split.trained]
        spread = rows.std(axis=0)
        self.centre = rows.mean(axis=0)
        # Halfway to standardising: rare attributes are heard, without drowning the rest.
        self.gain = 1 / np.sqrt(spread + 0.1 * spread.mean() + 1e-30)
        scaled = self._scale(rows)
        noise = penalty * (1 + counts.mean() / counts) / 2
        inverse = np.linalg.inv(scaled @ scaled.T + np.diag(noise))
        typical = inverse.sum(axis=0) / inverse.sum()
        inverse -= np.outer(inverse.sum(axis=0), typical)  # an unpenalised intercept
        same, size = np.eye(len(rows)), len(rows)
        # Each trained class's expected response, its own mean having a say.
        self.fitted = (same - noise[:, None] * inverse).astype(np.float32)
        # Predictions are departures from the mean of the classes that they are made from.
        self.basis = scaled.T @ inverse  # (attributes, trained)
        self.intercept = typical - 1 / size
        self.left_out = same - inverse / np.diag(inverse)[:, None] - (1 - same) / (size - 1)

    def predict(self, rows: np.ndarray) -> np.ndarray:
        """(classes, trained) mixes for classes that were not trained on."""
        return self._scale(rows) @ self.basis + self.intercept

    def trained_mixes(self, slopes: Slopes) -> tuple[np.ndarray, np.ndarray]:
        """The trained classes' templates (trained, trained), and the baseline (trained,) of all templates.

        A class starts from its prediction by the others, as an unseen one does, and moves toward its own
        mean as far as its number of trials warrants.
        """
        predicted = slopes.predicted * self.left_out
        rest = np.eye(len(predicted)) - predicted
        trust = self._counts * slopes.own / (1 + (self._counts - 1) * slopes.own)
        baseline = trust @ rest / trust.sum()
        return predicted + baseline + trust[:, None] * (rest - baseline), baseline

    def _scale(self, rows: np.ndarray) -> np.ndarray:
        return unit_rows((rows - self.centre) * self.gain)
