"""The two simulations of Michel et al. (2011), with their baselines and the weights that each recovers.

python tools/parcel_simulations.py [--seeds N] [-o FOLDER]
"""

import argparse
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from scipy.ndimage import gaussian_filter
from sklearn.metrics import explained_variance_score

from bci_zs import SupervisedClusteringRegressor
from bci_zs.models.parcels.tree import voxel_graph
from calibration.parcels.baselines import REGRESSION, fit_baseline
from calibration.report.page import figure_style

CLUSTERINGS = {
    "Supervised cut": {},
    "Supervised, from 25": {"start_parcels": 25},
    "Unsupervised cut": {"cut": "unsupervised"},
}
CORNERS = ((2, 2, 2), (8, 8, 2), (2, 8, 8), (8, 2, 8))
SIGNAL_TO_NOISE_DB = 5


@dataclass(frozen=True)
class Simulation:
    """The first half of the images trains, and the second tests."""

    X: np.ndarray  # (images, voxels)
    y: np.ndarray
    weights: np.ndarray  # the true ones, in the shape of an image

    @property
    def graph(self) -> object:
        return voxel_graph(np.argwhere(np.atleast_3d(np.ones(self.weights.shape))))


def line(seed: int) -> Simulation:
    """150 images of 200 features, with two blocks of opposite sign. Their size and the noise are ours."""
    rng = np.random.default_rng(seed)
    weights = np.zeros(200)
    weights[20:31], weights[50:61] = rng.uniform(0.75, 1.25, 11), -rng.uniform(0.75, 1.25, 11)
    X = rng.normal(size=(300, 200))
    return Simulation(X, X @ weights + rng.normal(size=300), weights)


def volume(seed: int) -> Simulation:
    """100 smoothed images of 12 × 12 × 12, with four regions of which each image uses a random half."""
    rng = np.random.default_rng(seed)
    weights = np.zeros((12, 12, 12))
    for (x, y, z), weight in zip(CORNERS, (0.5, -0.5, -0.5, 0.5), strict=True):
        weights[x : x + 2, y : y + 2, z : z + 2] = weight
    X = gaussian_filter(rng.normal(size=(200, *weights.shape)), (0, 2, 2, 2)).reshape(200, -1)
    X /= X.std()
    support = np.flatnonzero(weights)
    kept = rng.permuted(np.tile(np.arange(len(support)) % 2, (200, 1)), axis=1)
    signal = (X[:, support] * kept) @ weights.flat[support]
    noise = rng.normal(size=200) * signal.std() / 10 ** (SIGNAL_TO_NOISE_DB / 20)
    return Simulation(X, signal + noise, weights)


def fit_all(simulation: Simulation) -> dict[str, tuple[float, np.ndarray]]:
    """Each method's explained variance on the test images, and its weights."""
    (X, X_test), (y, y_test) = np.split(simulation.X, 2), np.split(simulation.y, 2)
    results = {}
    for name, options in CLUSTERINGS.items():
        model = SupervisedClusteringRegressor(connectivity=simulation.graph).set_params(**options).fit(X, y)
        results[name] = explained_variance_score(y_test, model.predict(X_test)), model.coef_
    for name in REGRESSION:
        baseline = fit_baseline(name, X, y, np.arange(len(y)))
        weights = np.zeros(X.shape[1])
        weights[baseline.voxels] = baseline.model.coef_.ravel() * baseline.scale
        results[name] = explained_variance_score(y_test, baseline.predict(X_test)), weights
    return results


def draw(maps: dict[str, np.ndarray], shape: tuple[int, ...], path: Path) -> None:
    """A curve for each map of the line; for the volume, the two slabs that hold the regions."""
    with figure_style():
        figure = Figure(figsize=(12, 2.2 if len(shape) == 1 else 4.2))
        columns = figure.subplots(1 if len(shape) == 1 else 2, len(maps), squeeze=False, sharey=True).T
        for panels, (name, weights) in zip(columns, maps.items(), strict=True):
            panels[0].set_title(name)
            if len(shape) == 1:
                panels[0].plot(weights, linewidth=1)
                continue
            slabs = [weights.reshape(shape)[:, :, z : z + 2].mean(axis=2) for z in (2, 8)]
            top = np.percentile(np.abs(slabs), 95) or np.abs(slabs).max()  # tiny parcels have huge weights
            for panel, slab in zip(panels, slabs, strict=True):
                panel.imshow(slab, cmap="RdBu_r", vmin=-top, vmax=top)
                panel.set(xticks=[], yticks=[])
        figure.savefig(path, dpi=80)


def report(simulate: Callable[[int], Simulation], seeds: int, folder: Path) -> None:
    simulations = [simulate(seed) for seed in range(seeds)]
    fits = [fit_all(simulation) for simulation in simulations]
    rows = [
        (name, explained, np.corrcoef(weights, simulation.weights.ravel())[0, 1])
        for simulation, fit in zip(simulations, fits, strict=True)
        for name, (explained, weights) in fit.items()
    ]
    table = pd.DataFrame(rows, columns=["method", "explained variance", "correlation with true weights"])
    print(f"\nSimulated {simulate.__name__}, {seeds} seeds")
    print(table.groupby("method", sort=False).agg(["mean", "sem", "median"]).round(2).to_string())
    maps = {"True weights": simulations[0].weights} | {name: fit[1] for name, fit in fits[0].items()}
    draw(maps, simulations[0].weights.shape, folder / f"parcels-{simulate.__name__}.png")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument(
        "-o", "--output", type=Path, default=Path("docs/images"), help="for the first seed's pictures"
    )
    arguments = parser.parse_args()
    arguments.output.mkdir(parents=True, exist_ok=True)
    for simulate in (line, volume):
        report(simulate, arguments.seeds, arguments.output)


if __name__ == "__main__":
    main()
