"""The accuracy and calibration figures of docs/decoder.md, on the folder named by BCI_ZS_DATA.

    python tools/accuracy.py [unseen] [mixed] [eeg] [calibration] [decisions] [actions]

With no argument it runs all but `actions`, which needs the embed extra. Every decoder is tuned inside its own
training trials. Only the paper's gets hindsight: its penalty is the best of five on the test folds.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from functools import cache
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from bci_zs import ZeroShotDecoder, read_attributes
from bci_zs.models.folds import block_folds, class_folds
from bci_zs.models.metrics import rank_accuracy, softmax
from bci_zs.models.ranker import Ranker
from bci_zs.models.ridge import PENALTIES
from bci_zs.settings import EpochSettings, Settings
from bci_zs.simulation import PAPER_CLASSES
from calibration.data.extraction import recording_trials
from calibration.data.loading import load_trials
from calibration.data.trials import Trials
from calibration.embedding import SentenceModel
from calibration.practice import simulated_recording
from calibration.validation.accuracy import Scored
from calibration.validation.held_out import seen_folds, unseen_folds

DATA = Path(os.environ.get("BCI_ZS_DATA", "."))
TABLES = [
    "mitchell-p1",
    "mitchell-p2",
    *(f"mitchell-means-p{number}" for number in range(1, 6)),
    "ecog-sounds",
]
SSVEP, FLICKER = sorted((DATA / "ssvep").glob("*.fif")), DATA / "attributes" / "flicker.csv"
MUSE = sorted((DATA / "formats" / "muse").glob("*.csv"))
THRESHOLD = 0.9


@cache
def load(name: str) -> tuple[Trials, pd.DataFrame]:
    if name == "simulated":
        return simulate(PAPER_CLASSES, blocks=6, session=0), read_attributes()
    if name == "noise":
        trials, table = load("mitchell-p2")
        noise = np.random.default_rng(0).standard_normal(trials.features.shape, np.float32)
        return Trials(noise, trials.labels, trials.blocks), table
    if name == "ssvep":
        return load_trials(SSVEP, read_attributes(FLICKER), Settings(epoch=EpochSettings(stop_s=1.2)))
    if name.startswith("actions-"):
        trials, table = action_trials()
        return subset(trials, trials.blocks == int(name.removeprefix("actions-"))), table
    if name == "muse":
        return load_trials(MUSE, None, Settings())
    table = read_attributes(DATA / "attributes" / ("sounds.csv" if name == "ecog-sounds" else "intel218.csv"))
    return load_trials([DATA / "trials" / f"{name}.npz"], table, Settings())


def subset(trials: Trials, kept: np.ndarray) -> Trials:
    return Trials(trials.features[kept], trials.labels[kept], trials.blocks[kept])


def simulate(classes: Sequence[str], blocks: int, session: int) -> Trials:
    table = read_attributes()
    recording = simulated_recording(table, classes, blocks, interval_s=1.2, seed=7, noise_seed=session)
    return recording_trials([recording], table, Settings())


def fit(name: str, rows: np.ndarray, **options: str | float) -> Ranker:
    trials, table = load(name)
    decoder = ZeroShotDecoder(table, layout=trials.layout).set_params(**options)
    return decoder.fit(trials.features[rows], trials.labels[rows], trials.blocks[rows]).ranker_


def among(ranker: Ranker, names: Sequence[str]) -> Ranker:
    return ranker.with_candidates(names, ranker.table[pd.Index(ranker.classes).get_indexer(pd.Index(names))])


@cache
def held_out(name: str, kind: str, **options: str | float) -> list[Scored]:
    """Each of `evaluate`'s folds, with scores as log-odds."""
    trials, results = load(name)[0], []
    for fold in unseen_folds(trials) if kind == "unseen" else seen_folds(trials, Settings()):
        ranker = among(fit(name, fold.train, **options), fold.candidates.tolist())
        scores = ranker.scores(trials.features[fold.test]) / ranker.temperature
        results.append(Scored(fold.candidates, trials.labels[fold.test], scores))
    return results


def accuracy(folds: Sequence[Scored]) -> float:
    return float(np.concatenate([rank_accuracy(fold.scores, fold.truth) for fold in folds]).mean())


def against_the_paper(names: Sequence[str]) -> pd.DataFrame:
    paper = {"method": "decoding", "selector": "all", "features": "bands"}
    rows = {
        name: {
            "paper": max(
                accuracy(held_out(name, "unseen", **paper, penalty=penalty))
                for penalty in PENALTIES["decoding"]
            ),
            "default": accuracy(held_out(name, "unseen")),
        }
        for name in names
    }
    table = pd.DataFrame(rows).T
    table.loc["mean"] = table.mean()
    return table.assign(error_ratio=(100 - table["default"]) / (100 - table["paper"])).round(2)


def unseen() -> None:
    print("Unseen rank accuracy, chance 50", against_the_paper(TABLES), sep="\n")
    print(against_the_paper(["simulated"]).drop("mean"))


def actions() -> None:
    print(
        "Unseen actions, within each participant",
        against_the_paper([f"actions-{number}" for number in range(13)]),
        sep="\n",
    )


@cache
def action_trials() -> tuple[Trials, pd.DataFrame]:
    """Participants are blocks. The attributes are embeddings of the actions' names."""
    trials, _ = load_trials([DATA / "trials" / "tarhan-actions.npz"], None, Settings())
    names = np.unique(trials.labels)
    phrases = [re.sub("(?<=[a-z])(?=[A-Z])", " ", name.rstrip("1")).lower() for name in names]
    return trials, pd.DataFrame(SentenceModel("Xenova/all-MiniLM-L6-v2").embed(phrases), index=names)


def mixed() -> None:
    """Each fold holds out some classes and one block, and ranks that block among all 60 classes."""
    rows = []
    for name in ("noise", "mitchell-p1", "mitchell-p2"):
        trials = load(name)[0]
        names, truth = np.unique(trials.labels, return_inverse=True)
        for new, block in product(class_folds(truth, 3), block_folds(trials.blocks)):
            ranker = among(fit(name, np.flatnonzero(~new & ~block)), names.tolist())
            for kind, test in {"trained": block & ~new, "unseen": block & new}.items():
                rows.append(
                    (name, kind, rank_accuracy(ranker.scores(trials.features[test]), truth[test]).mean())
                )
    table = pd.DataFrame(rows, columns=["data", "class", "accuracy"]).pivot_table("accuracy", "data", "class")
    print("Rank accuracy in one list of trained and unseen classes", table.round(1), sep="\n")


def replay_each_run(runs: Sequence[Path], *options: object) -> list[list[dict]]:
    """Each run's rankings, by `replay` of a model that `train` made from the other runs."""

    def command(*words: object) -> None:
        subprocess.run([sys.executable, "-m", "bci_zs", *map(str, words)], check=True, capture_output=True)

    results = []
    for run in runs:
        with tempfile.TemporaryDirectory() as folder:
            model, out = Path(folder, "model.npz"), Path(folder, "events.jsonl")
            command("train", *(other for other in runs if other != run), "-o", model, *options)
            command("replay", model, run, "--headless", "--out", out)
            events = map(json.loads, out.read_text(encoding="utf-8").splitlines())
            results.append([event for event in events if event["event"] == "ranking"])
    return results


def eeg() -> None:
    runs = replay_each_run(SSVEP, "--attributes", FLICKER, "--set", "epoch.stop_s=1.2")
    firsts = [event["rank"] == 1 for run in runs for event in run]
    print(f"ssvep, leaving one run out: {np.mean(firsts):.1%} top-1 of 32, over {len(firsts)} trials")
    areas = [roc_auc_score(fold.truth, np.diff(fold.scores)) for fold in held_out("muse", "seen")]
    print(f"muse, leaving one run out: AUC {np.mean(areas):.3f}")


def calibration_error(confidence: np.ndarray, right: np.ndarray) -> float:
    """The expected calibration error of the first candidate's probability, in ten equal bins."""
    return float(
        np.abs(np.bincount(np.minimum(confidence * 10, 9).astype(int), confidence - right)).sum() / len(right)
    )


def calibration() -> None:
    rng, rows = np.random.default_rng(0), {}
    for kind in ("unseen", "seen"):
        real = [name for name in [*TABLES, "ssvep", "muse"] if held_out(name, kind)]
        groups = {name: [name] for name in [*real, "simulated"] if "means" not in name}
        for title, names in (groups | {"all real sets": real}).items():
            folds = [fold for name in names for fold in held_out(name, kind)]
            confidence = np.concatenate([softmax(fold.scores).max(axis=1) for fold in folds])
            right = np.concatenate([fold.scores.argmax(axis=1) == fold.truth for fold in folds])
            ideal = [calibration_error(confidence, rng.random(len(right)) < confidence) for _ in range(200)]
            rows[kind, title] = {
                "trials": len(right),
                "stated": confidence.mean(),
                "right": right.mean(),
                "error": calibration_error(confidence, right),
                "error by luck alone": np.mean(ideal),
            }
    print("Calibration of the first candidate", pd.DataFrame(rows).T.round(3), sep="\n")


def decide(ranker: Ranker, test: Trials, pool: Sequence[str], size: int, targets: int) -> list[float]:
    """For random targets among random candidates: whether the decision was right, or NaN if none came."""
    rng, results = np.random.default_rng(0), []
    for _ in range(targets):
        names = rng.choice(pool, size, replace=False).tolist()
        listed = among(ranker, names)
        sums = listed.scores(rng.permutation(test.features[test.labels == names[0]])).cumsum(axis=0)
        steps = (listed.accumulate(total, count) for count, total in enumerate(sums, 1))
        results.append(next((float(step.argmax() == 0) for step in steps if step.max() >= THRESHOLD), np.nan))
    return results


def decisions() -> None:
    results: dict[tuple[str, str, int], list[float]] = {}
    others = [name for name in read_attributes().index if name not in PAPER_CLASSES][:60]
    ranker = fit("simulated", np.arange(len(load("simulated")[0].labels)))
    session = simulate([*PAPER_CLASSES, *others], blocks=8, session=1)
    for kind, pool in {"seen": PAPER_CLASSES, "unseen": others, "mixed": [*PAPER_CLASSES, *others]}.items():
        for size in (2, 10, 60):
            results["simulated", kind, size] = decide(ranker, session, pool, size, targets=500)
    for name in ("mitchell-p1", "mitchell-p2"):
        trials = load(name)[0]
        for fold in unseen_folds(trials):
            ranker = fit(name, fold.train)
            for size in (2, 4):
                outcomes = decide(ranker, trials, fold.candidates.tolist(), size, targets=100)
                results.setdefault((name, "unseen", size), []).extend(outcomes)
        early = trials.blocks < 3
        ranker = fit(name, np.flatnonzero(early))
        results[name, "seen", 4] = decide(ranker, subset(trials, ~early), ranker.trained, 4, targets=500)
    rows = {
        key: {"decided": pd.notna(each).mean(), "right": pd.Series(each).mean()}
        for key, each in results.items()
    }
    print(f"Decisions at {THRESHOLD}, by number of candidates", pd.DataFrame(rows).T.round(2), sep="\n")


if __name__ == "__main__":
    parts = {"unseen": unseen, "mixed": mixed, "eeg": eeg, "calibration": calibration, "decisions": decisions}
    for part in sys.argv[1:] or parts:
        (parts | {"actions": actions})[part]()
        print(flush=True)
