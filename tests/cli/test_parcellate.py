import json

import nibabel
import numpy as np
import pandas as pd
import pytest
from sklearn.feature_selection import f_classif, f_regression
from typer.testing import CliRunner

from bci_zs import InputError
from bci_zs.cli.app import app
from bci_zs.settings import Settings
from calibration.parallel import Workers
from calibration.parcels.baselines import anova_order
from calibration.parcels.parcellation import parcellate
from calibration.parcels.task import load_task
from tests.made_up_fmri import AFFINE, BRAIN, SPOTS, betas, run, save, write_rows


def invoke(*arguments):
    words = ["parcellate", *map(str, arguments), "--json", "--jobs", "1", "--max-parcels", "12"]
    return json.loads(CliRunner().invoke(app, words, catch_exceptions=False).stdout)


def trial_table(path, labels=None, **arrays):
    values, classes, _ = betas()
    usual = {"X": values[BRAIN].T, "voxels": np.argwhere(BRAIN), "blocks": np.arange(36) // 12}
    arrays = {name: array for name, array in (usual | arrays).items() if array is not None}
    np.savez(path, labels=classes if labels is None else labels, **arrays)
    return path


def test_runs_give_parcels_and_a_map_for_each_class(tmp_path):
    summary = invoke(*(run(tmp_path, number) for number in range(3)), "-o", tmp_path / "out")
    assert summary["chance"] == pytest.approx(100 / 3)
    assert [method["score"] > 90 for method in summary["methods"]] == [True] * 4
    assert all(method["low"] < 90 for method in summary["methods"])
    parcels, weights = (nibabel.load(tmp_path / "out" / f"{name}.nii.gz") for name in ("parcels", "weights"))
    assert np.allclose(parcels.affine, AFFINE)
    assert np.array_equal(parcels.get_fdata() > 0, BRAIN)
    assert [weights.get_fdata()[spot].mean(axis=(0, 1, 2)).argmax() for spot in SPOTS.values()] == [0, 1, 2]
    assert pd.read_csv(tmp_path / "out" / "parcels.csv")["voxels"].sum() == BRAIN.sum()
    assert (tmp_path / "out" / "report.html").read_text(encoding="utf-8").count("<img") == 2


def test_a_numeric_column_of_beta_images_leaves_participants_out(tmp_path):
    paths = []
    for person in range(3):
        values, labels, sizes = betas(n=18, seed=person)
        paths.append(save(tmp_path / f"sub-{person}.nii", values))
        size = [np.nan, *(100 + 10 * sizes * (labels == "cat"))[1:]]
        write_rows(tmp_path / f"sub-{person}_labels.tsv", label=labels, size=size)
    summary = invoke(*paths, "--target", "Size", "-o", tmp_path / "out")
    assert summary["measure"] == "explained variance"
    assert all(80 < method["score"] <= method["high"] for method in summary["methods"])
    weights = nibabel.load(tmp_path / "out" / "weights.nii.gz").get_fdata()
    assert weights[SPOTS["cat"]].mean() > 5 * np.abs(weights[SPOTS["dog"]]).mean()
    assert "The 3 participants were left out" in (tmp_path / "out" / "report.html").read_text(
        encoding="utf-8"
    )


def test_a_mask_places_a_trial_table_and_names_stay_text(tmp_path):
    labels = np.where(betas()[1] == "cat", "<b>$x_$", "=other")
    voxels = np.argwhere(BRAIN)
    voxels[-1] = 7, 6, 0
    table = trial_table(tmp_path / "trials.npz", labels, voxels=voxels)
    invoke(table, "--mask", save(tmp_path / "mask.nii", np.ones(BRAIN.shape)), "-o", tmp_path)
    parcels, weights = (nibabel.load(tmp_path / f"{name}.nii.gz") for name in ("parcels", "weights"))
    assert np.allclose(weights.affine, AFFINE)
    assert weights.shape == BRAIN.shape
    assert (parcels.get_fdata() == parcels.get_fdata()[7, 6, 0]).sum() == 1
    assert weights.get_fdata()[7, 6, 0] == 0
    assert "<b>$" not in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_noise_scores_chance(tmp_path):
    rng = np.random.default_rng(0)
    path = tmp_path / "noise.npz"
    trial_table(path, np.resize(["a", "b"], 150), X=rng.normal(size=(150, 90)), blocks=np.arange(150) // 50)
    result = parcellate(load_task([path], Settings(), None, None, None), 20, Workers())
    assert result.accuracy["score"].between(38, 62).all()


@pytest.mark.parametrize(
    ("labels", "numeric", "n_classes"), [([1, 2, 3], None, 3), ([1, 2, 3], True, 0), ([0.5, 1, 2], None, 0)]
)
def test_a_few_whole_numbers_are_classes_unless_told(tmp_path, labels, numeric, n_classes):
    path = trial_table(tmp_path / "trials.npz", np.resize(labels, 36), blocks=None)
    task = load_task([path], Settings(), None, None, numeric)
    assert len(task.classes) == n_classes
    assert task.groups.max() == 9


@pytest.mark.parametrize(
    ("arrays", "options", "message"),
    [
        ({"voxels": None}, [], "no array 'voxels'"),
        ({"voxels": np.zeros((90, 3))}, [], "must be distinct"),
        ({"labels": ["cat"] * 36}, [], "Every trial has the target cat"),
        ({"labels": np.repeat(["a", "a", "b"], 12)}, [], "must still vary"),
        ({}, ["--numeric"], "not numeric"),
        ({}, ["--target", "age"], "column 'age'"),
    ],
)
def test_bad_input_gets_a_message(tmp_path, arrays, options, message):
    with pytest.raises(InputError, match=message):
        invoke(trial_table(tmp_path / "trials.npz", **arrays), *options, "-o", tmp_path / "out")


def test_an_input_is_never_overwritten(tmp_path):
    table, mask = trial_table(tmp_path / "trials.npz"), save(tmp_path / "parcels.nii.gz", BRAIN)
    with pytest.raises(InputError, match="is an input"):
        invoke(table, "--mask", mask, "-o", tmp_path)
    with pytest.raises(InputError, match="needs a folder"):
        invoke(table, "-o", table)


def test_voxels_are_ordered_as_by_scikit_learns_f_statistics():
    rng = np.random.default_rng(0)
    X, classes, numbers = rng.normal(size=(40, 30)), rng.integers(3, size=40), rng.normal(5, size=40)
    assert np.array_equal(anova_order(X, classes), np.argsort(-f_classif(X, classes)[0]))
    assert np.array_equal(anova_order(X, numbers), np.argsort(-f_regression(X, numbers)[0]))
