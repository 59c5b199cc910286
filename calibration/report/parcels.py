"""What `parcellate` writes: the maps, the tables and the report."""

from pathlib import Path

import numpy as np
import pandas as pd

from bci_zs.io.fmri.images import write_image
from bci_zs.io.tables.export import write_table
from bci_zs.models.parcels.estimators import CUTS
from calibration.parcels.parcellation import Parcellation
from calibration.report.brain import Slices
from calibration.report.page import Headline, Section, figure_style, write_page

FILES = ("parcels.nii.gz", "weights.nii.gz", "parcels.csv", "accuracy.csv", "report.html")
MOST_MAPS = 8
MOST_PARCELS = 10


def write_parcellation(result: Parcellation, folder: Path, title: str) -> None:
    labels_file, weights_file, parcels_file, accuracy_file, report_file = (folder / name for name in FILES)
    grid = result.task.grid
    for path, values in ((labels_file, result.labels[None]), (weights_file, result.weights)):
        volumes = np.zeros((*grid.mask.shape, len(values)), values.dtype)
        volumes[grid.mask] = values.T
        write_image(path, volumes if len(values) > 1 else volumes[..., 0], grid.affine)
    write_table(result.parcel_table(), parcels_file)
    write_table(result.accuracy, accuracy_file)
    with figure_style():
        write_page(report_file, title, [_accuracy(result), *_maps(result), _method(result)])


def accuracy_table(result: Parcellation) -> pd.DataFrame:
    rows = [
        (row["method"], f"{row['score']:.1f}", f"{row['low']:.1f} to {row['high']:.1f}", row["features"])
        for row in result.accuracy.to_dict("records")
    ]
    return pd.DataFrame(rows, columns=["Method", result.measure.capitalize(), "Interval", "Features"])


def _accuracy(result: Parcellation) -> Section:
    table, scores = accuracy_table(result), result.accuracy["score"]
    best = table.loc[[scores.iloc[: len(CUTS)].idxmax(), scores.iloc[len(CUTS) :].idxmax()]]
    cards = [(name, f"{score}%", f"interval {interval}") for name, score, interval, _ in best.values]
    caution = "Every figure is for held-out trials, but the highest of several is slightly optimistic."
    return Section("How well it predicts", [Headline(cards), f"{result.describe()} {caution}", table])


def _maps(result: Parcellation) -> list[Section]:
    grid, names = result.task.grid, result.map_names
    strength = np.linalg.norm(result.weights, axis=0)
    slices = Slices(grid.mask, grid.affine, strength)
    shown = np.sort(np.argsort(-np.linalg.norm(result.weights, axis=1))[:MOST_MAPS])
    some = f" These are the strongest {len(shown)} of {len(names)} maps." if len(shown) < len(names) else ""
    parcels = (
        f"The {result.cut} cut validated better. Fitted on all the trials, it weights "
        f"{len(np.unique(result.labels[strength > 0]))} parcels. Colours only tell parcels apart. "
        "Axial slices go from bottom to top, with the left of the brain on the left where the file says so."
    )
    weights = (
        "A voxel's weight is its parcel's weight over the parcel's size, for standardised voxels. "
        f"Weights show what the model uses, even to cancel noise; they do not test activation.{some}"
    )
    strongest = "Centres are in the coordinates of the images. parcels.csv has every parcel and its weights."
    return [
        Section("Parcels", [parcels, slices.parcels(result.labels)]),
        Section("Weights", [weights, slices.weights(result.weights[shown], [names[i] for i in shown])]),
        Section(
            "The strongest parcels", [strongest, result.parcel_table().iloc[:MOST_PARCELS, :5].astype(str)]
        ),
    ]


def _method(result: Parcellation) -> Section:
    trials, voxels = result.task.X.shape
    model = "a ridge classifier" if result.task.classes else "Bayesian ridge regression"
    text = (
        f"{trials:,} trials of {voxels:,} voxels were analysed by supervised clustering (Michel et al., "
        "2011, arXiv:1104.5304). A Ward tree merged neighbouring voxels. Nested cuts of it were grown by "
        "undoing merges or, in the second half of the supervised cut, by validation. Other folds picked "
        f"one, and {model} was fitted on its parcels' means. The baselines chose their penalty and 50, 100, "
        "250 or 500 voxels by nested validation. Any lag, scaling, tree, cut and penalty came from the "
        f"training {result.task.group_kind} only. Intervals are jackknifed over the folds."
    )
    return Section("Method", [text, *result.notes])
