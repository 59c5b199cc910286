"""From held-out scores to probabilities that mean what they say."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bci_zs.models.scaling import class_means
from bci_zs.models.space import Space
from bci_zs.models.splits import Split

UNKNOWN_PERSISTENCE = 0.5
# The final decoder has more trials than any fold's. Its precision grows as this power of their number.
GROWTH_POWER = 0.6
NEWTON_STEPS = 20
PRECISION_RANGE = (0.02, 200.0)  # in units of one over the scores' spread


class HeldOut(NamedTuple):
    split: Split
    scores: np.ndarray  # (test trials, candidates)


def fit_temperatures(space: Space, whole: Split, held: Sequence[HeldOut]) -> tuple[float, float]:
    """What turns scores into log-odds among trained classes, and among unseen ones."""
    if not held:
        # Nothing is known about new trials, so the training scores' own spread keeps the odds modest.
        templates = space.templates(whole.table[whole.trained], np.arange(len(whole.trained)))
        spread = float(np.ptp(space.scores(whole.X, templates), axis=1).mean()) or 1.0
        return spread, spread

    def temperature(unseen: bool) -> float:
        folds = [each for each in held if each.split.unseen == unseen] or held
        growth = len(whole.train) / np.mean([len(each.split.train) for each in folds])
        return 1 / float(fit_precision(folds)[0] * min(growth, 2) ** GROWTH_POWER)

    return temperature(unseen=False), temperature(unseen=True)


def fit_precision(held: Sequence[HeldOut]) -> tuple[float, np.ndarray]:
    """The b at which softmax(b × scores) best predicts these trials, and how well it then predicts each.

    That merit is 1 - cross-entropy / log(candidates): 0 for a guess, 1 for a certainty that comes true.
    """
    truths = [each.split.truth for each in held]
    return _fit_softmax([each.scores for each in held], truths, class_weights([each.split for each in held]))


def class_weights(splits: Sequence[Split]) -> np.ndarray:
    """Weights of the splits' test trials that sum to one, with an equal share for each class."""
    classes = np.concatenate([split.classes[split.test] for split in splits])
    weights = 1 / np.bincount(classes)[classes]
    return weights / weights.sum()


def fit_persistence(unseen: Sequence[HeldOut]) -> float:
    """The share of a score's error that every repeat of an unseen class has in common.

    With a share p, the mean of n trials is n / (1 + (n - 1) p) times as precise as one trial.
    """
    counts = [count for each in unseen for count in np.bincount(each.split.truth)]
    if not counts or (repeats := float(1 / np.mean(1 / np.array(counts)))) < 1.5:
        return UNKNOWN_PERSISTENCE
    means = [class_means(scores, split.truth, scores.shape[1]) for split, scores in unseen]
    equal = np.full(len(counts), 1 / len(counts))
    averaged = _fit_softmax(means, [np.arange(len(mean)) for mean in means], equal)[0]
    return float(np.clip((repeats * fit_precision(unseen)[0] / averaged - 1) / (repeats - 1), 0.1, 1))


def _fit_softmax(
    scores: Sequence[np.ndarray], truths: Sequence[np.ndarray], weights: np.ndarray
) -> tuple[float, np.ndarray]:
    """Newton's method, on every trial's scores laid end to end."""
    sizes = np.concatenate([np.full(len(part), part.shape[1]) for part in scores])
    starts = np.cumsum(sizes) - sizes
    gaps = np.concatenate([(part - part.max(axis=1, keepdims=True)).ravel() for part in scores], dtype=float)
    typical = np.add.reduceat(gaps, starts) / sizes
    spread = -typical.mean() / 2 if typical.any() else 1.0
    gaps /= spread
    doubt = 1 / (len(weights) + 2)  # Laplace's rule: a few trials without an error do not prove certainty
    target = (1 - doubt) * gaps[starts + np.concatenate(truths)] + doubt * typical / spread
    proposed = 1.0
    for _ in range(NEWTON_STEPS):
        precision = proposed
        odds = np.exp(precision * gaps)
        total = np.add.reduceat(odds, starts)
        mean = np.add.reduceat(odds * gaps, starts) / total
        variance = np.add.reduceat(odds * gaps * gaps, starts) / total - mean**2
        step = weights @ (target - mean) / (weights @ variance + 1e-12)
        proposed = min(
            max(precision + step, precision / 2, PRECISION_RANGE[0]), 2 * precision, PRECISION_RANGE[1]
        )
        if abs(proposed - precision) < 0.02 * precision:
            break
    return float(proposed / spread), 1 + (precision * target - np.log(total)) / np.log(sizes)
