"""`evaluate`: the three accuracies, and the tables behind them."""

from collections import Counter
from dataclasses import asdict, dataclass, field
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from bci_zs.errors import InputError, listing
from bci_zs.models.scaling import unit_rows
from bci_zs.settings import Settings
from calibration.data.trials import Trials
from calibration.parallel import Progress, Workers
from calibration.validation.accuracy import Accuracy, summarise, trial_results
from calibration.validation.drift import drift_warnings
from calibration.validation.held_out import (
    MIN_UNSEEN_CLASSES,
    Decoded,
    Fold,
    decode,
    seen_folds,
    unseen_folds,
)
from calibration.validation.paper import PaperInput, paper_accuracy

MEASURES = ("unseen", "seen", "paper")


@dataclass(frozen=True, eq=False)
class Problem:
    """What is evaluated."""

    trials: Trials
    attributes: pd.DataFrame
    settings: Settings
    zero_shot: bool = True  # false when each class merely has an attribute of its own

    @cached_property
    def folds(self) -> dict[str, list[Fold]]:
        """Those of `unseen` and `seen`, if the trials can give them."""
        unseen = unseen_folds(self.trials) if self.zero_shot else []
        folds = {"unseen": unseen, "seen": seen_folds(self.trials, self.settings)}
        return {measure: some for measure, some in folds.items() if some}

    @cached_property
    def paper_input(self) -> PaperInput:
        return PaperInput.of(self.trials, self.attributes)

    @cached_property
    def missing(self) -> dict[str, str]:
        """Why each measure that the trials cannot give is missing."""
        count = len(self.paper_input.names)
        reasons = {
            "unseen": f"it needs {MIN_UNSEEN_CLASSES} classes, and there are {count}",
            "seen": "it needs classes that are repeated in enough other blocks to train on",
            "paper": self.paper_input.problem,
        }
        if not self.zero_shot:
            reasons |= dict.fromkeys(("unseen", "paper"), "it needs an attribute table")
        return {measure: why for measure, why in reasons.items() if why and measure not in self.folds}

    def decode(self, folds: list[Fold], workers: Workers, progress: Progress | None = None) -> list[Decoded]:
        return decode(self.trials, self.attributes, self.settings, folds, workers, progress)


@dataclass(frozen=True, eq=False)
class Evaluation:
    problem: Problem
    decoded: dict[str, list[Decoded]]
    accuracies: dict[str, Accuracy]  # the first is the headline
    warnings: list[str]
    permutations: int = 0
    p_values: dict[str, float] = field(default_factory=dict)
    learning: pd.DataFrame | None = None

    @property
    def headline(self) -> str:
        return next(iter(self.accuracies))

    def choices(self) -> list[tuple[str, int]]:
        """What the headline's folds chose, and how many of them chose it."""
        return Counter(fold.choice for fold in self.decoded[self.headline]).most_common()

    def display_table(self) -> pd.DataFrame:
        """The accuracies as people read them."""
        rows = [
            {
                "measure": name,
                "rank accuracy": f"{one.rank_accuracy:.1f}",
                "95% interval": "{:.1f}–{:.1f}".format(*one.interval),
                "candidates": one.candidates,
                "top-1 (chance)": f"{one.top1:.1f} ({one.top1_chance:.1f})",
                "top-5 (chance)": f"{one.top5:.1f} ({one.top5_chance:.1f})"
                if one.top5_chance < 100
                else None,
                "AUC": None if one.auc is None else f"{one.auc:.3f}",
                "p": f"{self.p_values[name]:.2g}" if self.p_values else None,
            }
            for name, one in self.accuracies.items()
        ]
        return pd.DataFrame(rows).dropna(axis="columns", how="all").fillna("–")

    def remarks(self) -> list[str]:
        return [f"No {measure} accuracy: {why}." for measure, why in self.problem.missing.items()]

    def summary(self) -> dict[str, Any]:
        """JSON-ready. A measure that the trials cannot give is None."""
        measures = {
            name: asdict(accuracy) | {"p_value": self.p_values.get(name)}
            for name, accuracy in self.accuracies.items()
        }
        details = {name: table.to_dict("records") for name, table in self.details().items()}
        about = {
            "missing": self.problem.missing,
            "warnings": self.warnings,
            "permutations": self.permutations,
        }
        return dict.fromkeys(MEASURES) | measures | about | details

    def tables(self) -> dict[str, pd.DataFrame]:
        summary = self.summary()
        accuracy = pd.DataFrame([{"measure": name, **summary[name]} for name in self.accuracies])
        accuracy[["interval_low", "interval_high"]] = accuracy.pop("interval").tolist()
        return {"accuracy": accuracy.dropna(axis="columns", how="all"), **self.details()}

    def details(self) -> dict[str, pd.DataFrame]:
        tables = {"classes": self._per_class()}
        if "unseen" in self.decoded:
            tables["attributes"] = self._per_attribute()
        if self.learning is not None:
            tables["learning_curve"] = self.learning
        return tables

    def _per_class(self) -> pd.DataFrame:
        tables = []
        for measure, folds in self.decoded.items():
            by_class = trial_results(folds).groupby("class")
            table = by_class[["rank_accuracy", "top1"]].mean().assign(trials=by_class.size(), measure=measure)
            tables.append(table.sort_values("rank_accuracy", ascending=False, kind="stable").reset_index())
        return pd.concat(tables, ignore_index=True)

    def _per_attribute(self) -> pd.DataFrame:
        """The correlation across unseen classes of each attribute with its mean prediction, best first.

        Both are centred within a fold: its decoder's offset mirrors the classes that it left out.
        """
        table, predicted, true = self.problem.attributes, [], []
        for fold in self.decoded["unseen"]:
            means = pd.DataFrame(fold.attributes, dtype=float).groupby(fold.labels).mean()
            rows = table.loc[means.index].to_numpy(float)
            predicted.append(means - means.mean())
            true.append((rows - rows.mean(axis=0)) * (np.ptp(rows, axis=0) > 0))
        r = (unit_rows(np.vstack(predicted).T) * unit_rows(np.vstack(true).T)).sum(axis=1)
        varying = pd.DataFrame({"attribute": table.columns, "r": r}).iloc[
            np.flatnonzero(np.vstack(true).any(axis=0))
        ]
        return varying.sort_values("r", ascending=False, kind="stable", ignore_index=True)


def evaluate(problem: Problem, workers: Workers, progress: Progress | None = None) -> Evaluation:
    if len(names := problem.paper_input.names) < 2:
        raise InputError(f"Evaluation needs trials of at least two classes, and found only {listing(names)}.")
    if not problem.folds:
        reasons = problem.missing
        raise InputError(
            f"These trials give no unseen accuracy ({reasons['unseen']}) and no seen accuracy "
            f"({reasons['seen']}). Record more classes or more blocks."
        )
    results = iter(
        problem.decode([fold for some in problem.folds.values() for fold in some], workers, progress)
    )
    decoded = {measure: list(islice(results, len(folds))) for measure, folds in problem.folds.items()}
    accuracies = {measure: summarise(folds) for measure, folds in decoded.items()}
    if "paper" not in problem.missing:
        accuracies["paper"] = paper_accuracy(problem.paper_input)
    return Evaluation(problem, decoded, accuracies, drift_warnings(problem.paper_input, problem.folds))
