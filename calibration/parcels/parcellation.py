"""Supervised parcels for a task: their accuracy beside the baselines, and their maps."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd
from nibabel.affines import apply_affine
from scipy.special import stdtrit
from scipy.stats import binomtest
from sklearn.linear_model import RidgeClassifier, RidgeCV

from bci_zs.errors import InputError
from bci_zs.models.folds import block_folds
from bci_zs.models.parcels.estimators import (
    CUTS,
    SupervisedClustering,
    SupervisedClusteringClassifier,
    SupervisedClusteringRegressor,
)
from bci_zs.models.parcels.scoring import score
from bci_zs.models.parcels.tree import SMALLEST_PIECE, find_specks, parcel_means, voxel_graph, ward_tree
from bci_zs.models.scaling import feature_scaling
from calibration.parallel import Progress, Workers
from calibration.parcels.baselines import CLASSIFICATION, REGRESSION, fit_baseline
from calibration.parcels.task import Task

MOST_FOLDS = 20
MOST_LOGISTIC_CLASSES = 10  # one model for each class takes minutes beyond this
PENALTIES = np.logspace(0, 4, 9)


@dataclass(frozen=True, eq=False)
class Parcellation:
    task: Task
    accuracy: pd.DataFrame  # a row per method: score, low, high (percentages), features
    cut: str  # the one that validated better, and that the maps show
    labels: np.ndarray  # (voxels,) from 1
    weights: np.ndarray  # (maps, voxels) of standardised voxels
    notes: tuple[str, ...]

    @property
    def measure(self) -> str:
        return "accuracy" if self.task.classes else "explained variance"

    @property
    def map_names(self) -> list[str]:
        """One map for each class, but a single one for two classes or for numbers."""
        classes = self.task.classes
        return [f"{classes[1]} against {classes[0]}"] if len(classes) == 2 else classes or ["target"]

    @property
    def chance(self) -> float:
        """The percentage that always naming the commonest class, or the mean, would score."""
        y = self.task.y
        return 100 * float(np.unique_counts(y).counts.max()) / len(y) if self.task.classes else 0.0

    def describe(self) -> str:
        count = self.task.groups.max() + 1
        among = f" among {len(self.task.classes)} classes" if self.task.classes else ""
        return (
            f"{self.measure.capitalize()}{among} in percent (chance {self.chance:.1f}), with 95% intervals. "
            f"The {count} {self.task.group_kind} were left out in {min(count, MOST_FOLDS)} folds."
        )

    def parcel_table(self) -> pd.DataFrame:
        """A row per parcel, strongest first: its size, its centre, and its whole weight in each map."""
        sizes = np.bincount(self.labels)[1:]
        places = apply_affine(self.task.grid.affine, np.argwhere(self.task.grid.mask))
        centres = parcel_means(places.T, self.labels - 1).round(1)
        weights = parcel_means(self.weights, self.labels - 1) * sizes
        columns = {
            "parcel": np.arange(len(sizes)) + 1,
            "voxels": sizes,
            **dict(zip("xyz", centres, strict=True)),
        }
        columns |= {f"weight: {name}": row for name, row in zip(self.map_names, weights, strict=True)}
        return pd.DataFrame(columns).iloc[np.argsort(-np.linalg.norm(weights, axis=0), kind="stable")]


def parcellate(
    task: Task, max_parcels: int, workers: Workers, progress: Progress | None = None
) -> Parcellation:
    """Validate both cuts and the baselines, each fitted wholly inside the folds; then map the better cut."""
    unit = 1.0 if task.classes else task.y.std()  # Bayesian ridge's priors and tolerance suit sizes near 1
    task = task if task.classes else replace(task, y=task.y / unit)
    voxels = np.argwhere(task.grid.mask)
    specks = find_specks(voxels)
    used = specks == 0
    notes = list(task.notes)
    if not used.all():
        notes.append(
            f"{(~used).sum():,} voxels lie in pieces of mask smaller than {SMALLEST_PIECE} voxels. "
            "Each such piece is a parcel with no weight; the baselines may use them."
        )

    baselines = list(CLASSIFICATION if task.classes else REGRESSION)
    if len(task.classes) > MOST_LOGISTIC_CLASSES:
        notes.append(f"{baselines.pop()} is left out with more than {MOST_LOGISTIC_CLASSES} classes.")
    tests = block_folds(task.groups, MOST_FOLDS)
    if not tests or any(len(np.unique(task.y[~test])) < 2 for test in tests):
        raise InputError(f"The target must still vary when one of the {task.group_kind} is left out.")
    jobs = [partial(_validate_fold, task, test, used, max_parcels, baselines) for test in tests]
    results = workers.run(jobs, progress)
    truth = [task.y[test] for test in tests]
    accuracy = pd.DataFrame([_summary(method, results, truth) for method in results[0]])

    cut = CUTS[accuracy["score"].iloc[: len(CUTS)].to_numpy().argmax()]
    X = _standardised(task.X, np.ones(len(task.y), bool))
    model = _fit_parcels(X[:, used], task.y, task.groups, voxels[used], cut, max_parcels)
    labels = (specks + model.n_parcels_).astype(np.int32)
    labels[used] = model.labels_ + 1
    weights = np.zeros((model.coef_.size // used.sum(), len(voxels)), np.float32)
    weights[:, used] = model.coef_ * unit
    return Parcellation(task, accuracy, cut, labels, weights, tuple(notes))


def _fit_parcels(
    X: np.ndarray, y: np.ndarray, groups: np.ndarray, voxels: np.ndarray, cut: str, max_parcels: int
) -> SupervisedClustering:
    """Bayesian ridge for numbers. For classes, the ridge classifier, which stays fast with many of them."""
    graph = voxel_graph(voxels)
    if y.dtype.kind == "f":
        model: SupervisedClustering = SupervisedClusteringRegressor()
    else:
        tree = ward_tree(X, graph)
        means = parcel_means(X, tree.labels(tree.latest(max_parcels)))
        indicators = (y[:, None] == np.unique(y)).astype(float)
        penalty = RidgeCV(PENALTIES).fit(means, indicators).alpha_
        model = SupervisedClusteringClassifier(RidgeClassifier(penalty))
    model.set_params(connectivity=graph, cut=cut, max_parcels=max_parcels, start_parcels=max_parcels // 2)
    return model.fit(X, y, groups if np.ptp(groups) else None)


def _validate_fold(
    task: Task, test: np.ndarray, used: np.ndarray, max_parcels: int, baselines: list[str]
) -> dict[str, tuple[np.ndarray, int]]:
    """Each method's predictions for the test trials, and how many features it used."""
    X = _standardised(task.refit(task.y, np.flatnonzero(~test)) if task.refit else task.X, ~test)
    known, y, groups, voxels = X[~test], task.y[~test], task.groups[~test], np.argwhere(task.grid.mask)[used]
    results = {}
    for cut in CUTS:
        model = _fit_parcels(known[:, used], y, groups, voxels, cut, max_parcels)
        results[f"Parcels, {cut} cut"] = model.predict(X[test][:, used]), model.n_parcels_
    for name in baselines:
        baseline = fit_baseline(name, known, y, groups)
        results[name] = baseline.predict(X[test]), len(baseline.voxels)
    return results


def _standardised(X: np.ndarray, train: np.ndarray) -> np.ndarray:
    mean, gain = feature_scaling(X[train])
    return (X - mean.astype(np.float32)) * gain.astype(np.float32)


def _summary(
    method: str, results: list[dict[str, tuple[np.ndarray, int]]], truth: list[np.ndarray]
) -> dict[str, object]:
    """The score of all folds' predictions together, and its jackknife interval over folds."""
    predicted, counts = zip(*(result[method] for result in results), strict=True)
    predictions, y, n = np.concatenate(predicted)[None], np.concatenate(truth), len(truth)
    fold = np.repeat(np.arange(n), [len(part) for part in truth])
    whole = 100 * score(predictions, y).item()
    without = [100 * score(predictions[:, fold != left], y[fold != left]).item() for left in range(n)]
    margin = stdtrit(n - 1, 0.975) * np.sqrt((n - 1) * np.var(without))
    low, high = whole - margin, min(whole + margin, 100)
    if y.dtype.kind != "f":  # a few folds can agree by luck, so the interval is at least the binomial one
        binomial = binomtest(int((predictions == y).sum()), len(y)).proportion_ci()
        low, high = max(min(low, 100 * binomial.low), 0), max(high, 100 * binomial.high)
    return {"method": method, "score": whole, "low": low, "high": high, "features": round(np.mean(counts))}
