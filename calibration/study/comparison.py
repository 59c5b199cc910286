"""`compare`: the study of Caceres et al. (2017), on any participants."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from bci_zs.errors import InputError, listing
from bci_zs.layout import Layout
from bci_zs.models.selectors import SELECTORS
from calibration.data.trials import Trials
from calibration.parallel import Progress, Workers
from calibration.study.sweep import PENALTIES, Sweep, sweep
from calibration.validation.paper import PaperInput

NEAR_PEAK = 1.0  # points of rank accuracy
MOST_LOCATED = 100


@dataclass(frozen=True, eq=False)
class Participant:
    name: str
    data: PaperInput
    layout: Layout

    @classmethod
    def of(cls, name: str, trials: Trials, attributes: pd.DataFrame) -> "Participant":
        data = PaperInput.of(trials, attributes)
        if data.problem:
            raise InputError(f"Cannot compare selectors on {name}: {data.problem}.")
        return cls(name, data, trials.layout)

    @property
    def n_located(self) -> int:
        """How many of a fold's best features count as selected, when showing where they lie."""
        return int(np.clip(self.data.features.shape[1] // 5, 1, MOST_LOCATED))

    def places(self, features: np.ndarray) -> dict[str, Any]:
        """Where these features lie, as far as the layout says."""
        layout = self.layout
        if layout.voxels is not None:
            return dict(zip("xyz", layout.voxels[features].T, strict=True))
        if not layout.channels:
            return {}
        window, band, channel = np.unravel_index(features, layout.band_shape)
        low_hz, high_hz = np.array(layout.bands_hz)[band].T
        return {
            "channel": np.array(layout.channels)[channel],
            "low_hz": low_hz,
            "high_hz": high_hz,
            "time_s": np.array(layout.windows_s)[window],
        }


@dataclass(frozen=True, eq=False)
class Study:
    participants: list[Participant]
    sweeps: dict[str, dict[str, Sweep]]  # participant's name -> selector -> its sweep
    average: bool

    def curves(self) -> Iterator[dict[str, Any]]:
        """JSON-ready: the rank accuracy at 1, 2, 3… features, for each combination."""
        for about, accuracy in self._grids():
            for penalty, curve in zip(PENALTIES[about["direction"]].tolist(), accuracy.tolist(), strict=True):
                yield {**about, "penalty": penalty, "rank_accuracy": curve}

    def peaks(self) -> pd.DataFrame:
        """The best of each selector's curves. It is picked on the test folds, and so is optimistic."""
        rows = []
        for about, accuracy in self._grids():
            best = accuracy.max(axis=0)
            count = best.argmax()
            peak = {
                "peak": best[count],
                "penalty": PENALTIES[about["direction"]][accuracy[:, count].argmax()],
                "features": count + 1,
                "features_near_peak": np.argmax(best >= best[count] - NEAR_PEAK) + 1,
            }
            rows.append(about | peak)
        return pd.DataFrame(rows)

    @property
    def comparable(self) -> list[str]:
        """The participants that means are taken over: those on which the most selectors could run."""
        most = max(map(len, self.sweeps.values()))
        return [name for name, sweeps in self.sweeps.items() if len(sweeps) == most]

    def display_table(self, names: Sequence[str]) -> pd.DataFrame:
        """The peaks as people read them, averaged over these participants."""
        peaks = self.peaks()
        peaks = peaks[peaks["data"].isin(names)].sort_values("direction", ascending=False, kind="stable")
        groups = peaks.groupby(["direction", "selector"], sort=False)
        columns = {
            "peak": groups["peak"].mean().round(1),
            "features at peak": groups["features"].mean().round().astype(int),
            f"features to within {NEAR_PEAK:g} point": groups["features_near_peak"]
            .mean()
            .round()
            .astype(int),
        }
        return pd.DataFrame(columns).reset_index()

    def selected(self, participant: Participant) -> pd.DataFrame:
        """The features that each selector put first, the share of folds in which it did, and their places."""
        tables = []
        for selector, swept in self.sweeps[participant.name].items():
            firsts = np.concatenate([order[: participant.n_located] for order in swept.orders])
            features, folds = np.unique(firsts, return_counts=True)
            about = {"data": participant.name, "selector": selector, "feature": features}
            tables.append(
                pd.DataFrame(about | {"share": folds / len(swept.orders)} | participant.places(features))
            )
        return pd.concat(tables, ignore_index=True)

    def notes(self) -> list[str]:
        return [
            f"{name} has too few repeats across blocks for {listing(missing)}."
            for name, sweeps in self.sweeps.items()
            if (missing := [selector for selector in SELECTORS if selector not in sweeps])
        ]

    def summary(self) -> dict[str, Any]:
        return {
            "participants": self.sizes().to_dict("records"),
            "average": self.average,
            "notes": self.notes(),
            "peaks": self.peaks().to_dict("records"),
            "curves": list(self.curves()),
        }

    def tables(self) -> dict[str, pd.DataFrame]:
        curves = pd.DataFrame(self.curves()).explode("rank_accuracy").astype({"rank_accuracy": float})
        curves.insert(4, "features", curves.groupby(level=0).cumcount() + 1)
        return {
            "participants": self.sizes(),
            "peaks": self.peaks(),
            "curves": curves.reset_index(drop=True),
            "selected": pd.concat(map(self.selected, self.participants), ignore_index=True),
        }

    def sizes(self) -> pd.DataFrame:
        rows = [
            (one.name, *one.data.features.shape, len(np.unique(one.data.blocks)), len(one.data.names))
            for one in self.participants
        ]
        return pd.DataFrame(rows, columns=["data", "trials", "features", "blocks", "candidates"])

    def _grids(self) -> Iterator[tuple[dict[str, Any], np.ndarray]]:
        for name, sweeps in self.sweeps.items():
            for selector, swept in sweeps.items():
                for direction, accuracy in swept.accuracy.items():
                    yield {"data": name, "selector": selector, "direction": direction}, accuracy


def run_study(
    participants: list[Participant], workers: Workers, average: bool = False, progress: Progress | None = None
) -> Study:
    """Every selector that a participant's repeats allow; each is a job of its own."""
    jobs = [
        partial(sweep, selector, data.features, data.classes, data.blocks, data.attributes, average=average)
        for data in (one.data for one in participants)
        for selector in data.selectors
    ]
    results = iter(workers.run(jobs, progress))
    sweeps = {one.name: {selector: next(results) for selector in one.data.selectors} for one in participants}
    return Study(participants, sweeps, average)
