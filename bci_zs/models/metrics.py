"""How good a ranking is, and how far its probabilities can be believed."""

import numpy as np


def ranks(scores: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """The true candidate's place, from 1; ties share their mean place.

    `scores` is (..., trials, candidates), `truth` (trials,) column numbers, the result (..., trials).
    """
    own = scores[..., np.arange(len(truth)), truth][..., None]
    return (scores > own).sum(axis=-1) + ((scores == own).sum(axis=-1) + 1) / 2


def rank_accuracy(scores: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """Each trial's 100 (K - rank) / (K - 1) among K candidates: 100 is first place, 50 is chance."""
    candidates = scores.shape[-1]
    return 100 * (candidates - ranks(scores, truth)) / (candidates - 1)


def softmax(scores: np.ndarray) -> np.ndarray:
    """Probabilities along the last axis, from logarithms known up to a constant."""
    odds = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return odds / odds.sum(axis=-1, keepdims=True)
