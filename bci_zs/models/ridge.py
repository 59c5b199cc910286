"""The two ridge decoders of Caceres et al. (2017)."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from bci_zs.models.front import Front
from bci_zs.models.scaling import midrange
from bci_zs.models.space import Space, posterior_readout, principal_roots
from bci_zs.models.splits import Split
from bci_zs.models.tuning import Request, best_scoring
from bci_zs.models.views import selected_columns

# The middle comes first, as the default for data that cannot be split.
PENALTIES = {
    "decoding": 10 ** np.array([2.5, 2, 2.25, 2.75, 3]),
    "encoding": 10 ** np.array([0.5, 0, 0.25, 0.75, 1]),
}


@dataclass(frozen=True)
class RidgePlan:
    method: str
    kind: str
    selector: str
    n_features: int
    penalty: float

    def space(self, split: Split) -> Space:
        columns = selected_columns(split, self.kind, self.selector)[: self.n_features]
        return next(ridge_spaces(split, columns, self.method, [self.penalty]))

    def validate(self, splits: Sequence[Split]) -> tuple["RidgePlan", list[np.ndarray]]:
        """Each split's held-out scores. The plan has nothing to learn from them."""
        return self, [_held_out_scores(self.space(split), split) for split in splits]

    def details(self) -> dict[str, Any]:
        return {
            "method": self.method,
            "features": self.kind,
            "selector": self.selector,
            "penalty": self.penalty,
        }


def tune_ridge(
    whole: Split, splits: Sequence[Split], method: str, request: Request
) -> tuple[RidgePlan, list[np.ndarray]]:
    """The plan that ranks held-out trials best, and its scores for each split."""
    penalties = [request.penalty] if request.penalty else PENALTIES[method].tolist()
    plans: dict[RidgePlan, list[np.ndarray]] = {}
    for kind in request.kinds:
        for selector in request.selectors([whole, *splits]):
            orders = [selected_columns(split, kind, selector) for split in splits]
            for count in request.counts(selector, len(whole.columns(kind))):
                tried: dict[RidgePlan, list[np.ndarray]] = {
                    RidgePlan(method, kind, selector, count, penalty): [] for penalty in penalties
                }
                for split, order in zip(splits, orders, strict=True):
                    spaces = ridge_spaces(split, order[:count], method, penalties)
                    for scores, space in zip(tried.values(), spaces, strict=True):
                        scores.append(_held_out_scores(space, split))
                plans |= tried
    return best_scoring(splits, plans)


def ridge_spaces(
    split: Split, columns: np.ndarray, method: str, penalties: Sequence[float]
) -> Iterator[Space]:
    """For each penalty, ridge with no intercept between standardised features and scaled attributes.

    Predictions lie in the span of the trained classes' attributes, so all the work is done there.
    """
    X = split.X[split.train]
    front = Front.fit(X, columns)
    features = front(X).astype(float)
    rows, axes = principal_roots(split.attributes @ split.attributes.T)
    basis = (axes @ split.attributes).T
    targets = rows[split.members]

    def space(weights: np.ndarray, basis: np.ndarray, learned: np.ndarray, readout: np.ndarray) -> Space:
        return Space(
            method,
            (front,),
            weights=np.ascontiguousarray(weights, np.float32),
            offset=np.zeros(len(weights)),
            attribute_centre=np.full(len(basis), midrange(split.table)),
            attribute_gain=np.ones(len(basis)),
            basis=basis,
            origin=np.zeros(len(weights)),
            learned=learned,
            readout=readout,
        )

    if method == "decoding":
        for weights in _ridge(features, targets, penalties):
            yield space(weights.T, basis, rows, basis.T)
    else:
        for patterns in _ridge(targets, features, penalties):
            coordinates, axes = principal_roots(patterns @ patterns.T)
            learned = rows @ coordinates
            readout = posterior_readout(learned, split.attributes)
            yield space(axes @ patterns, basis @ coordinates, learned, readout)


def _ridge(source: np.ndarray, target: np.ndarray, penalties: Sequence[float]) -> Iterator[np.ndarray]:
    """For each penalty, the W that minimises |source W - target|² + penalty |W|²."""
    wide = source.shape[1] > len(source)
    gram, right = (source @ source.T, target) if wide else (source.T @ source, source.T @ target)
    for penalty in penalties:
        solved = np.linalg.solve(gram + penalty * np.eye(len(gram)), right)
        yield source.T @ solved if wide else solved


def _held_out_scores(space: Space, split: Split) -> np.ndarray:
    templates = space.templates(split.table[split.candidates], np.full(len(split.candidates), -1))
    return space.scores(split.X[split.test], templates)
