"""From a trial's features to its events: a ranking and, once evidence suffices, a decision."""

from collections.abc import Sequence

import numpy as np

from bci_zs.errors import InputError, listing
from bci_zs.jit import bind, kernel
from bci_zs.names import name_key
from bci_zs.online.events import Decision, Event, Ranking, Rejected
from bci_zs.online.messages import Detail
from bci_zs.online.model import Model
from bci_zs.online.onsets import Trial
from bci_zs.online.vocabulary import TRIAL, Vocabulary
from bci_zs.stream import Measured

SHORT_LIST = 64  # up to this many best candidates are found in one pass; more need a full sort
SHOWN_ATTRIBUTES = 8


class Scorer:
    """Holds the candidates and the counts, which last from one recording to the next."""

    def __init__(self, model: Model, top: int = 10) -> None:
        if top < 0:
            raise InputError(f"top is {top}; give the number of classes in a ranking, or 0 for all.")
        self.model = model
        self.ranked = self.rejected = 0
        self.undecided = 0  # targets that had trials, and ended with no decision
        self._top = top
        self._known: dict[str, tuple[str, np.ndarray]] = {}  # every class met so far, and its attributes
        self.vocabulary = Vocabulary((), model.settings.markers.map)
        self.set_candidates(model.ranker.classes, model.ranker.table)

    @property
    def known_classes(self) -> tuple[str, ...]:
        return tuple(name for name, _ in self._known.values())

    def set_candidates(self, names: Sequence[str], rows: np.ndarray | None = None) -> None:
        """Rank these classes from now on. New ones need `rows`: their attributes, in the model's order."""
        keys = [name_key(name) for name in names]
        if len(set(keys)) < max(2, len(keys)):
            raise InputError(f"A ranking needs at least two candidates, all different; got {listing(names)}.")
        if rows is None:
            if unknown := [name for name, key in zip(names, keys, strict=True) if key not in self._known]:
                raise InputError(f"There are no attributes for these candidates: {listing(unknown)}.")
            rows = np.array([self._known[key][1] for key in keys])
        rows, width = np.asarray(rows, float), len(self.model.ranker.attribute_names)
        if rows.shape != (len(names), width) or not np.isfinite(rows).all():
            raise InputError(f"Each of the {len(names)} candidates needs {width} attributes, all finite.")
        self.ranker = self.model.ranker.with_candidates(tuple(names), rows)
        self.vocabulary.add(names)
        self._known |= zip(keys, zip(names, rows, strict=True), strict=True)
        self._places = {key: place for place, key in enumerate(keys)}
        self._best = np.zeros(min(self._top or len(names), len(names)), np.int64)
        self._scores, self._leaders = np.zeros(len(names), np.float32), np.zeros((2, len(self._best)))
        self._score = self.ranker.scorer()
        self._summarise = bind(
            _summarise, self._scores, float(self.ranker.temperature), self._best, self._leaders, then=(0,)
        )
        self._start_target(0)

    def rank(self, features: np.ndarray, trial: Trial, left_out: Sequence[str] = ()) -> list[Event]:
        candidates, scores = self.ranker.candidates, self._scores
        if len(features) != self.ranker.n_features:
            raise InputError(f"The model needs {self.ranker.n_features} features, and got {len(features)}.")
        self._score(np.ascontiguousarray(features, np.float32), scores)
        if len(self._best) > SHORT_LIST:
            self._best[:] = np.argsort(-scores, kind="stable")[: len(self._best)]
        rank = self._summarise(-1 if trial.label is None else self._places.get(name_key(trial.label), -1))
        best_scores, probabilities = self._leaders.tolist()
        ranking: Ranking = {
            "event": "ranking",
            "trial": trial.number,
            "onset": trial.time,
            "label": trial.label,
            "classes": [candidates[place] for place in self._best.tolist()],
            "scores": best_scores,
            "probabilities": probabilities,
            "rank": rank or None,
            "candidates": len(candidates),
        }
        if left_out:
            ranking["left_out"] = list(left_out)
        if trial.number is None:
            return [ranking]
        self.ranked += 1
        return [ranking, *self._decide(scores, trial, trial.number)] if trial.target else [ranking]

    def rank_measured(self, measured: Measured) -> list[Event]:
        label = self.vocabulary.label(measured.text)
        if label is None:
            self.vocabulary.ignore(measured.text)
            return []
        trial = Trial(self.ranked + self.rejected + 1, measured.time, None if label == TRIAL else label, 0)
        if np.isnan(measured.features).all():
            return self.reject(trial, "the trial lies outside its run")
        return self.rank(measured.features, trial)

    def reject(self, trial: Trial, reason: str) -> list[Event]:
        if trial.number is None:
            return []
        self.rejected += 1
        return [
            Rejected(event="rejected", trial=trial.number, onset=trial.time, label=trial.label, reason=reason)
        ]

    def detail(self, features: np.ndarray) -> Detail:
        """What the window shows beside a ranking."""
        model, band_map = self.model, None
        values = self.ranker.attributes(features[None])[0]
        strongest = np.argsort(-np.abs(values))[:SHOWN_ATTRIBUTES]
        if model.layout.bands_hz:
            bands = features[model.layout.band_columns].reshape(model.layout.band_shape)
            band_map = ((bands - model.band_mean) / model.band_spread).mean(axis=0)
        return Detail(tuple((self.ranker.attribute_names[i], float(values[i])) for i in strongest), band_map)

    def _start_target(self, target: int) -> None:
        self._target, self._repeats, self._decided = target, 0, False
        self._evidence = np.zeros(len(self.ranker.candidates))

    def _decide(self, scores: np.ndarray, trial: Trial, number: int) -> list[Decision]:
        if trial.target != self._target:
            self.undecided += self._repeats > 0 and not self._decided
            self._start_target(trial.target)
        if self._decided:
            return []
        self._evidence += scores
        self._repeats += 1
        probabilities = self.ranker.accumulate(self._evidence, self._repeats)
        choice = int(probabilities.argmax())
        self._decided = bool(probabilities[choice] >= self.model.settings.decision.threshold)
        decision = Decision(
            event="decision",
            trial=number,
            onset=trial.time,
            label=trial.label,
            choice=self.ranker.candidates[choice],
            probability=float(probabilities[choice]),
            trials=self._repeats,
        )
        return [decision] if self._decided else []


@kernel
def _find_best(scores: np.ndarray, best: np.ndarray) -> None:
    """Fill `best` with the places of the highest scores, in order."""
    kept = 0
    for place in range(len(scores)):
        if kept < len(best) or scores[place] > scores[best[-1]]:
            kept = min(kept + 1, len(best))
            slot = kept - 1
            while slot and scores[best[slot - 1]] < scores[place]:
                best[slot] = best[slot - 1]
                slot -= 1
            best[slot] = place


@kernel
def _summarise(
    scores: np.ndarray, temperature: float, best: np.ndarray, out: np.ndarray, truth: int
) -> float:
    """Fill `out` with the `best` places' scores and probabilities. Gives the rank of `truth`, 0 for -1."""
    if len(best) <= SHORT_LIST:
        _find_best(scores, best)
    highest, total, rank = scores[best[0]], 0.0, 0.5
    for score in scores:
        total += np.exp(np.float32((score - highest) / temperature))
        rank += (score > scores[truth]) + 0.5 * (score == scores[truth])
    for slot in range(len(best)):
        out[0, slot] = scores[best[slot]]
        out[1, slot] = np.exp(np.float32((scores[best[slot]] - highest) / temperature)) / total
    return rank if truth >= 0 else 0.0
