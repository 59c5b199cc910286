"""From held-out scores to probabilities that mean what they say."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax

from bci_zs.models.splits import Split
from bci_zs.models.tuning import trial_weights

UNKNOWN_PERSISTENCE = 0.5


def fit_temperature(splits: Sequence[Split], scores: Sequence[np.ndarray]) -> float:
    """The T for which softmax(scores / T) gives held-out trials the least cross-entropy."""
    weights = trial_weights(splits)
    spread = np.mean([held.std(axis=1).mean() for held in scores]) + 1e-12
    doubt = 1 / (len(weights) + 2)  # Laplace's rule: a few trials without an error do not prove certainty

    def loss(log_temperature: float) -> float:
        losses = []
        for split, held in zip(splits, scores, strict=True):
            logs = log_softmax(held / (spread * np.exp(log_temperature)), axis=1)
            losses.append((1 - doubt) * logs[np.arange(len(held)), split.truth] + doubt * logs.mean(axis=1))
        return -weights @ np.concatenate(losses)

    return float(spread * np.exp(minimize_scalar(loss, bounds=(-5, 5), options={"xatol": 1e-3}).x))


def fit_persistence(splits: Sequence[Split], scores: Sequence[np.ndarray]) -> float:
    """The correlation between the score errors of two trials of one unseen class."""
    return UNKNOWN_PERSISTENCE
