"""From held-out trials' scores to an accuracy, its chance level and its interval."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import stdtrit
from sklearn.metrics import roc_auc_score

from bci_zs.models.metrics import rank_accuracy

CHANCE = 50.0
CONFIDENCE = 0.95
MIN_CLASSES_FOR_INTERVAL = 8
# Each trial is tested once and trains the other folds, so two trials' errors each depend on the other.
# Without signal that doubles the variance of the mean, which the spread between them does not show.
SHARED_TRAINING = 2.0


@dataclass(frozen=True, eq=False)
class Scored:
    """One fold's held-out trials."""

    candidates: np.ndarray  # (candidates,) class names, sorted
    labels: np.ndarray  # (trials,) each among the candidates
    scores: np.ndarray  # (trials, candidates)

    @property
    def truth(self) -> np.ndarray:
        return np.searchsorted(self.candidates, self.labels)


@dataclass(frozen=True)
class Accuracy:
    """Percentages, averaged within each class and then over classes."""

    rank_accuracy: float
    interval: tuple[float, float]  # of the rank accuracy
    top1: float
    top5: float
    candidates: int  # the mean length of a ranking, rounded
    top1_chance: float
    top5_chance: float
    trials: int
    classes: int
    auc: float | None = None  # from 0 to 1, for two classes
    chance: float = CHANCE


def trial_results(folds: Sequence[Scored]) -> pd.DataFrame:
    """A row per held-out trial, indexed by its class."""
    return pd.concat([pd.DataFrame(_results(fold), index=fold.labels) for fold in folds]).rename_axis("class")


def summarise(folds: Sequence[Scored], inflation: float = SHARED_TRAINING) -> Accuracy:
    results = trial_results(folds)
    by_class = results.groupby("class")
    means = by_class.mean().mean().to_dict()
    return Accuracy(
        rank_accuracy=means["rank_accuracy"],
        interval=interval(results["rank_accuracy"], inflation),
        top1=means["top1"],
        top5=means["top5"],
        candidates=round(means["candidates"]),
        top1_chance=means["top1_chance"],
        top5_chance=means["top5_chance"],
        trials=len(results),
        classes=len(by_class),
        auc=_auc(folds) if len(by_class) == 2 else None,
    )


def interval(percentages: pd.Series, inflation: float) -> tuple[float, float]:
    """A 95% interval for the mean over classes, from trials' percentages indexed by class.

    The variance comes from the spread between classes, or between trials if classes are too few to show one.
    Wilson's interval for the number of coin tosses with that variance, inflated, keeps it right near 100.
    """
    by_class = (percentages / 100).groupby(level=0)
    means, n_classes = by_class.mean(), len(by_class)
    if n_classes >= MIN_CLASSES_FOR_INTERVAL:
        variance, freedom = means.var(ddof=1) / n_classes, n_classes - 1
    else:
        of_means = by_class.var(ddof=1).fillna(0.25) / by_class.size()
        variance, freedom = of_means.sum() / n_classes**2, max(len(percentages) - n_classes, 1)
    share = float(means.mean())
    tosses = share * (1 - share) / variance if variance > 1e-15 else len(percentages)
    slack = inflation * stdtrit(freedom, (1 + CONFIDENCE) / 2) ** 2 / max(tosses, 1)
    centre, half = share + slack / 2, np.sqrt(slack * share * (1 - share) + slack**2 / 4)
    low, high = np.clip(100 * np.array([centre - half, centre + half]) / (1 + slack), 0, 100)
    return float(low), float(high)


def _results(fold: Scored) -> dict[str, object]:
    own = fold.scores[np.arange(len(fold.labels)), fold.truth][:, None]
    above, tied = (fold.scores > own).sum(axis=1), (fold.scores == own).sum(axis=1)
    candidates = len(fold.candidates)
    results = {"rank_accuracy": rank_accuracy(fold.scores, fold.truth), "candidates": candidates}
    for top in (1, 5):
        results[f"top{top}"] = 100 * np.clip((top - above) / tied, 0, 1)  # ties share the places
        results[f"top{top}_chance"] = 100 * min(top / candidates, 1)
    return results


def _auc(folds: Sequence[Scored]) -> float | None:
    """The mean over folds, since each fold's decoder has a scale of its own."""
    areas = [
        roc_auc_score(fold.truth, fold.scores[:, 1] - fold.scores[:, 0])
        for fold in folds
        if len(fold.candidates) == len(set(fold.labels)) == 2
    ]
    return float(np.mean(areas)) if areas else None
