"""How far templates can be trusted, measured on held-out trials.

A predicted template is shorter than a measured one, and so would win on noise. Scaling each by the share of
it that comes true lets trained and unseen classes compete in one list.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bci_zs.models.splits import Split
from bci_zs.models.templates import Encoder, Slopes
from bci_zs.models.tuning import merits
from bci_zs.models.whitening import Products

UNMEASURED = Slopes(predicted=1.0, own=0.5)


class Fold(NamedTuple):
    split: Split
    encoder: Encoder
    predicted: np.ndarray  # (candidates, trained) each one's mix of the other classes


class Judge:
    """Turns each split's products into held-out scores, with slopes fitted on all splits together."""

    def __init__(self, splits: Sequence[Split], penalty: float) -> None:
        self.splits = splits
        self._folds = []
        for split in splits:
            encoder = Encoder(split, penalty)
            predicted = encoder.predict(split.table[split.candidates]) if split.unseen else encoder.left_out
            self._folds.append(Fold(split, encoder, predicted))

    def merits(self, products: Sequence[Products]) -> np.ndarray:
        return merits(self.splits, self.score(products)[1])

    def score(self, products: Sequence[Products]) -> tuple[Slopes, list[np.ndarray]]:
        pairs = list(zip(self._folds, products, strict=True))
        slopes = _fit_slopes(pairs) if pairs else UNMEASURED
        scores = []
        for fold, (trials, means) in pairs:
            mixes, baseline = fold.encoder.trained_mixes(slopes)
            if fold.split.unseen:
                mixes = slopes.predicted * fold.predicted + baseline
            scores.append(trials @ mixes.T - np.vecdot(mixes @ means, mixes) / 2)
        return slopes, scores


def _fit_slopes(pairs: Sequence[tuple[Fold, Products]]) -> Slopes:
    """Least squares of held-out trials on their class's prediction, then of the rest on its own mean."""
    unseen = [pair for pair in pairs if pair[0].split.unseen]
    seen = [pair for pair in pairs if not pair[0].split.unseen]
    match = length = 0.0
    for (split, _, mixes), (trials, means) in unseen or seen:
        match += np.vecdot(trials, mixes[split.truth]).sum()
        length += np.vecdot(mixes @ means, mixes)[split.truth].sum()
    predicted = _slope(match, length, most=4.0)
    if not seen:
        # With no repeats, what the attributes miss is taken to be as large as what they explain.
        total = sum(len(trials) * np.diag(means).mean() for _, (trials, means) in unseen)
        return Slopes(predicted, _slope(predicted**2 * length, total, most=UNMEASURED.own))

    match = length = 0.0
    for (split, _, mixes), (trials, means) in seen:
        rest = np.eye(len(mixes)) - predicted * mixes
        crossed = rest @ means
        match += np.vecdot(trials, rest[split.truth]).sum()
        match -= predicted * np.vecdot(crossed, mixes)[split.truth].sum()
        length += np.vecdot(crossed, rest)[split.truth].sum()
    own = _slope(match, length, most=0.99)
    count = np.mean([_typical_count(fold.split.counts) for fold, _ in seen])
    return Slopes(predicted, float(own / (count - (count - 1) * own)))


def _typical_count(counts: np.ndarray) -> float:
    """The trials per class of a balanced design that tells as much, as in a one-way analysis of variance."""
    return (counts.sum() - counts @ counts / counts.sum()) / (len(counts) - 1)


def _slope(match: float, length: float, most: float) -> float:
    """Kept half a standard error above zero, so that candidates still have an order when signal is faint."""
    length = max(length, 1e-12)
    return float(min(max(match / length, 0.5 / np.sqrt(length)), most))
