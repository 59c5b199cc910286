"""How settings are compared on held-out trials."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from bci_zs.models.selectors import SELECTORS, usable_selectors
from bci_zs.models.splits import Split

Key = TypeVar("Key")

FEATURE_COUNTS = (10, 25, 50, 100, 200, 500)
SOFTNESS = 0.25  # of the scores' spread


@dataclass(frozen=True)
class Request:
    """What the user has fixed. Validation chooses the rest."""

    kinds: tuple[str, ...]  # of bands, waveform and both; or "given", for features with no such layout
    selector: str
    n_features: int | None
    penalty: float | None

    def selectors(self, splits: Sequence[Split]) -> list[str]:
        """The selectors to try, of those that every split has the repeats for."""
        if self.selector != "auto":
            return [self.selector]
        usable = [name for name in ("attribute-correlation", "stability") if _allow(splits, name)]
        return ([] if self.n_features else ["all"]) + (usable or ["ridge-wrapper"])

    def counts(self, selector: str, available: int) -> list[int]:
        if selector == "all":
            return [available]
        wanted = [self.n_features] if self.n_features else FEATURE_COUNTS
        return sorted({min(count, available) for count in wanted})

    def possible(self, splits: Sequence[Split]) -> list[Split]:
        """Holding trials out may leave too few repeats for a selector that was asked for by name."""
        return [split for split in splits if self.selector not in SELECTORS or _allow([split], self.selector)]


def _allow(splits: Sequence[Split], selector: str) -> bool:
    return all(selector in usable_selectors(split.members, split.blocks[split.train]) for split in splits)


def trial_weights(splits: Sequence[Split]) -> np.ndarray:
    """Weights of all the held-out trials, summing to one: `unseen` and `seen` count alike, as do classes."""
    keys = np.concatenate([2 * split.classes[split.test] + split.unseen for split in splits])
    weights = 1 / np.bincount(keys)[keys]
    weights /= np.bincount(keys % 2, weights)[keys % 2]
    return weights / weights.sum()


def merits(splits: Sequence[Split], scores: Sequence[np.ndarray]) -> np.ndarray:
    """Each held-out trial's rank accuracy from -1 to 1, with near ties softened so that it is less noisy."""
    values = []
    for split, held in zip(splits, scores, strict=True):
        leads = held[np.arange(len(held)), split.truth][:, None] - held
        scale = SOFTNESS * np.sqrt(np.mean(leads * leads)) + 1e-30
        values.append(np.tanh(leads / scale).sum(axis=1) / (held.shape[1] - 1))
    return np.concatenate(values) if values else np.zeros(0)


def best(splits: Sequence[Split], options: dict[Key, np.ndarray], doubt: float = 0.0) -> Key:
    """The option with the best merits. The first stays unless beaten by `doubt` standard errors."""
    default = next(iter(options.values()))
    weights = trial_weights(splits) if splits else np.zeros(0)

    def advantage(key: Key) -> float:
        gains = options[key] - default
        gain = weights @ gains
        return gain - doubt * np.linalg.norm(weights * (gains - gain))

    return max(options, key=advantage)
