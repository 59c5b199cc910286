"""How settings are compared on held-out trials."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from bci_zs.models.confidence import HeldOut, class_weights, fit_precision
from bci_zs.models.selectors import SELECTORS, usable_selectors
from bci_zs.models.splits import Split

Key = TypeVar("Key")

FEATURE_COUNTS = (10, 25, 50, 100, 200, 500)


@dataclass(frozen=True)
class Request:
    """What the user has fixed. Validation chooses the rest."""

    kinds: tuple[str, ...]  # of bands, waveform and both; or "given", for features with no such layout
    selector: str
    n_features: int | None
    penalty: float | None
    parcels: bool = False  # whether to offer parcel means beside the voxels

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
        return sorted({min(count, available) for count in wanted}, reverse=True)

    def possible(self, splits: Sequence[Split]) -> list[Split]:
        """Holding trials out may leave too few repeats for a selector that was asked for by name."""
        return [split for split in splits if self.selector not in SELECTORS or _allow([split], self.selector)]


def _allow(splits: Sequence[Split], selector: str) -> bool:
    return all(selector in usable_selectors(split.members, split.blocks[split.train]) for split in splits)


def merits(splits: Sequence[Split], scores: Sequence[np.ndarray]) -> np.ndarray:
    """How well each held-out trial is predicted, once scores are calibrated: `unseen` first, then `seen`.

    This follows rank accuracy closely, and varies less by luck.
    """
    held = [HeldOut(*pair) for pair in zip(splits, scores, strict=True)]
    groups = [[each for each in held if each.split.unseen == unseen] for unseen in (True, False)]
    return np.concatenate([np.zeros(0), *(fit_precision(group)[1] for group in groups if group)])


def best(splits: Sequence[Split], options: dict[Key, np.ndarray], doubt: float = 0.0) -> Key:
    """The option with the best merits. The first stays unless beaten by `doubt` standard errors."""
    default = next(iter(options.values()))
    groups = [[split for split in splits if split.unseen == unseen] for unseen in (True, False)]
    weights = np.concatenate([np.zeros(0), *(class_weights(group) for group in groups if group)])
    weights /= weights.sum()

    def advantage(key: Key) -> float:
        gains = options[key] - default
        gain = weights @ gains
        return float(gain - doubt * np.linalg.norm(weights * (gains - gain)))

    return max(options, key=advantage)


def best_scoring(
    splits: Sequence[Split], options: dict[Key, list[np.ndarray]], doubt: float = 0.0
) -> tuple[Key, list[np.ndarray]]:
    """As `best`, from each option's held-out scores. Returns the winner's too."""
    winner = best(splits, {key: merits(splits, scores) for key, scores in options.items()}, doubt)
    return winner, options[winner]
