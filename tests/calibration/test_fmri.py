import json
import tracemalloc
from dataclasses import replace

import nibabel
import numpy as np
import pandas as pd
import pytest
from scipy import io, signal, stats
from typer.testing import CliRunner

from bci_zs import InputError, read_attributes
from bci_zs.cli.app import app
from bci_zs.io.fmri.files import is_fmri, replay_trials
from bci_zs.io.settings_file import load_settings
from calibration.data.fmri import fmri_trials
from calibration.data.loading import identity_table
from calibration.data.scans import read_scans
from calibration.validation.paper import PaperInput
from tests.made_up_fmri import AFFINE, BRAIN, SHAPE, betas, events_of, run, save, write_rows


def load(paths, *overrides, mask=None, attributes=None):
    return fmri_trials(paths, attributes, load_settings(None, overrides), mask)


def test_which_files_are_fmri():
    assert all(map(is_fmri, ["a.nii", "a.NII.GZ", "data-science-P1.mat"]))
    assert not any(map(is_fmri, ["a.npz", "a.xdf.gz", "a.nii.tsv"]))


def test_a_trial_is_the_mean_of_its_cleaned_volumes(tmp_path):
    path = run(tmp_path)
    trials = load([path], "fmri.lag_s=6")
    cleaned = stats.zscore(signal.detrend(nibabel.load(path).get_fdata()[BRAIN]), axis=1, ddof=1)
    expected = [cleaned[:, start : start + 2].mean(axis=1) for start in 5 + 8 * np.arange(9)]
    assert np.array_equal(trials.origin.mask, BRAIN)
    assert np.array_equal(trials.layout.voxels, np.argwhere(BRAIN))
    assert np.allclose(trials.features, expected, atol=1e-4)
    assert np.bincount(trials.blocks).tolist() == [3, 3, 3]


@pytest.mark.parametrize("lag_s", [0, 6])
def test_validation_finds_the_lag_and_replay_reads_the_same_features(tmp_path, lag_s):
    paths = [run(tmp_path, number, lag_s) for number in range(4)]
    trials = load(paths)
    assert trials.origin.lag_s == lag_s
    features, labels, onsets = replay_trials(paths[2], trials.origin, load_settings(None, None))
    assert np.array_equal(features, trials.features[trials.blocks == 2])
    assert labels == trials.labels[trials.blocks == 2].tolist()
    assert onsets[:2].tolist() == [4, 20]


def test_a_fold_chooses_its_lag_from_its_own_training_trials(tmp_path):
    paths = [run(tmp_path, number, lag_s) for number, lag_s in enumerate([0] * 4 + [6] * 4)]
    trials = load(paths)
    for lag_s, train in ((0, trials.blocks < 4), (6, trials.blocks >= 4)):
        refitted = trials.refit(trials.labels, np.flatnonzero(train))
        assert np.array_equal(refitted, load(paths, f"fmri.lag_s={lag_s}").features)
    assert load(paths, "fmri.lag_s=0").refit is None


def test_the_papers_measure_takes_a_lag_that_no_label_chose(tmp_path):
    paths = [run(tmp_path, number, 0) for number in range(4)]
    trials = load(paths)
    assert trials.origin.lag_s == 0
    paper = PaperInput.of(trials, identity_table(trials.labels))
    assert np.array_equal(paper.features, load(paths, "fmri.lag_s=4").features)


def test_the_repetition_time_comes_from_the_setting_the_sidecar_or_the_header(tmp_path):
    def features(folder, *overrides, **header):
        return load([run(tmp_path / folder, **header)], "fmri.lag_s=6", *overrides).features

    expected = features("plain")
    assert np.allclose(features("ms", repetition=2000, unit="msec"), expected)
    with pytest.raises(InputError, match=r"reads as 2000 s.*fmri\.repetition_s"):
        features("wrong", repetition=2000)
    assert np.allclose(features("wrong", "fmri.repetition_s=2", repetition=2000), expected)
    (tmp_path / "dataset_description.json").write_text("{}", encoding="utf-8")
    (tmp_path / "task-a_bold.json").write_text('{"RepetitionTime": 2}', encoding="utf-8")
    assert np.allclose(features("sub-1/func", repetition=1), expected)


@pytest.mark.parametrize("name", ["confounds", "desc-confounds_timeseries", "desc-confounds_regressors"])
def test_confounds_are_regressed_out(tmp_path, name):
    path = run(tmp_path)
    expected = load([path], "fmri.lag_s=6")
    motion = np.random.default_rng(5).normal(size=80)
    moved = nibabel.load(path).get_fdata() + 5 * motion * BRAIN[..., None]
    path.unlink()
    path = save(tmp_path / "sub-1_task-a_run-1_space-MNI_desc-preproc_bold.nii.gz", moved)

    def likeness():
        return np.corrcoef(load([path], "fmri.lag_s=6").features.ravel(), expected.features.ravel())[0, 1]

    assert likeness() < 0.5
    table = write_rows(tmp_path / f"sub-1_task-a_run-1_{name}.tsv", trans_x=motion, csf=[np.nan, *range(79)])
    assert likeness() > 0.95
    write_rows(table, trans_x=motion[1:])
    with pytest.raises(InputError, match=r"79 rows.*80 volumes"):
        likeness()


def test_unknown_classes_and_unscanned_trials_are_left_out_with_a_note(tmp_path):
    path = run(tmp_path)
    texts = ["Cat", "7", "scrambled", "n/a", "cat", "dog"]
    write_rows(events_of(path), onset=[40, 20, 60, 80, 100, 158], duration=np.nan, trial_type=texts)
    trials = load([path], "fmri.lag_s=4", "markers.map.7=dog", attributes=read_attributes())
    assert trials.labels.tolist() == ["dog", "cat", "cat"]
    assert "scrambled" in trials.notes[0]
    assert "1 trials that lie outside" in trials.notes[-1]
    features, *_ = replay_trials(path, trials.origin, load_settings(None, None))
    assert np.isnan(features).all(axis=1).tolist() == [False] * 5 + [True]


def test_a_given_mask_loses_only_voxels_without_values(tmp_path):
    path = run(tmp_path)
    values = nibabel.load(path).get_fdata()
    values[0, 0, 0, 5], values[0, 0, 1, 9], values[0, 0, 2] = np.nan, np.inf, 7
    trials = load([save(path, values)], mask=save(tmp_path / "mask.nii", np.ones(SHAPE)))
    assert trials.origin.mask.sum() == BRAIN.size - 2
    assert np.isfinite(trials.features).all()
    assert not trials.features[:, 0].any()


def test_beta_images_read_the_same_from_one_file_or_many(tmp_path):
    values, labels, _ = betas(n=6)
    write_rows(tmp_path / "all_labels.tsv", Label=labels, run=list("bbbaaa"))
    names = [f"beta_{number}.nii" for number in range(6)]
    write_rows(tmp_path / "labels.tsv", file=names[::-1], label=labels[::-1])
    many = [save(tmp_path / name, values[..., number]) for number, name in enumerate(names)]
    for trials in load([save(tmp_path / "all.nii.gz", values)]), load(many):
        assert np.array_equal(trials.features, values[BRAIN].T)
        assert trials.labels.tolist() == labels.tolist()
        assert trials.blocks.tolist() == [0, 0, 0, 1, 1, 1]


def test_the_settings_choose_the_column_of_labels(tmp_path):
    path = run(tmp_path)
    write_rows(events_of(path), onset=[4, 20], trial_type="picture", value=[1, 2], noun=["cat", "dog"])
    for overrides in (["markers.column=Noun"], ["markers.map.1=cat", "markers.map.2=dog"]):
        trials = load([path], *overrides)
        assert trials.labels.tolist() == ["cat", "dog"]
    assert replay_trials(path, trials.origin, load_settings(None, ["markers.column=noun"]))[1][0] == "cat"


def test_beta_images_may_be_listed_and_grouped_by_their_folders(tmp_path):
    values, labels, _ = betas(n=4)
    names = [f"sub-{number // 2}/beta_{number % 2}.nii" for number in range(4)]
    paths = [save(tmp_path / name, values[..., number]) for number, name in enumerate(names)]
    for path in paths:
        write_rows(path.with_name("labels.tsv"), Filename=names, label=labels)
    assert load(paths).labels.tolist() == labels.tolist()
    participants = read_scans(paths, load_settings(), None).participants()
    assert participants.tolist() == ["sub-0", "sub-0", "sub-1", "sub-1"]


def test_beta_images_beside_their_events_are_not_taken_for_a_run(tmp_path):
    values, labels, _ = betas()
    write_rows(tmp_path / "betas_events.tsv", onset=np.arange(36) * 1.5, trial_type=labels)
    with pytest.raises(InputError, match="one volume for each row"):
        load([save(tmp_path / "betas.nii", values)])


def test_mitchells_file(tmp_path):
    values, labels, _ = betas(n=6)
    places = np.random.default_rng(0).permutation(np.argwhere(BRAIN))
    data = np.empty((6, 1), object)
    for trial in range(6):
        data[trial, 0] = values[(*places.T, trial)][None].astype(float)
    info = np.array([[(word, 1 + i // 3) for i, word in enumerate(labels)]], [("word", "O"), ("epoch", "O")])
    meta = {
        "colToCoord": (places + 1).astype(np.uint8),
        **dict(zip(("dimx", "dimy", "dimz"), SHAPE, strict=True)),
    }
    io.savemat(tmp_path / "data-science-P1.mat", {"data": data, "info": info, "meta": meta})
    trials = load([tmp_path / "data-science-P1.mat"])
    assert np.array_equal(trials.features, values[BRAIN].T)
    assert trials.labels.tolist() == labels.tolist()
    assert trials.blocks.tolist() == [0, 0, 0, 1, 1, 1]

    io.savemat(tmp_path / "other.mat", {"data": data})
    with pytest.raises(InputError, match="data, info and meta"):
        load([tmp_path / "other.mat"])


def test_a_model_of_beta_images_refuses_a_run(tmp_path):
    path = run(tmp_path)
    with pytest.raises(InputError, match="trained on beta images"):
        replay_trials(path, replace(load([path]).origin, from_runs=False), load_settings())


def test_another_grid_is_refused(tmp_path):
    first, shifted = run(tmp_path), run(tmp_path, 2, affine=AFFINE + np.eye(4, k=3))
    with pytest.raises(InputError, match="another grid than the model"):
        replay_trials(shifted, load([first]).origin, load_settings(None, None))
    with pytest.raises(InputError, match="another position"):
        load([first, shifted])
    with pytest.raises(InputError, match="8 × 7 × 3 voxels against 2 × 2 × 2"):
        load([first], mask=save(tmp_path / "mask.nii", np.ones((2, 2, 2))))


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda path: path.write_bytes(path.read_bytes()[:9000]), "damaged, cut off"),
        (lambda path: path.write_bytes(path.read_bytes()[:-8] + bytes(8)), "CRC check failed"),
        (lambda path: save(path, nibabel.load(path).get_fdata(), repetition=1), "placeholder"),
        (lambda path: path.write_text("text", encoding="utf-8"), "not a NIfTI"),
        (lambda path: events_of(path).unlink(), "run-1_events.tsv"),
        (lambda path: write_rows(events_of(path), onset=[4000, 9000], trial_type="cat"), "in seconds"),
        (lambda path: write_rows(events_of(path), onset=["soon"], trial_type="cat"), "Row 2, column 'onset'"),
        (lambda path: write_rows(events_of(path), onset=[4], kind="cat"), "column 'trial_type'"),
        (lambda path: write_rows(events_of(path), start=[4], trial_type="cat"), "column 'onset'"),
        (lambda path: save(path, np.ones((*SHAPE, 9))), "varies"),
    ],
)
def test_bad_files_get_a_message(tmp_path, spoil, message):
    path = run(tmp_path)
    spoil(path)
    with pytest.raises(InputError, match=message):
        load([path])


def test_memory_follows_the_masked_data(tmp_path):
    small = run(tmp_path)
    load([small])
    values = np.zeros((40, 40, 40, 80), np.float32)
    values[:8, :7, :3] = nibabel.load(small).get_fdata()
    path = save(small, values)
    tracemalloc.start()
    trials = load([path])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert trials.features.shape == (9, BRAIN.sum())
    assert peak < values.nbytes / 4


def test_train_then_replay(tmp_path):
    *known, new = (str(run(tmp_path, number)) for number in range(4))
    model, out = str(tmp_path / "model.npz"), tmp_path / "events.jsonl"
    for words in (
        ["train", *known, "--attributes", "none", "-o", model],
        ["replay", model, new, "--headless", "--out", str(out)],
    ):
        assert CliRunner().invoke(app, words, catch_exceptions=False).exit_code == 0
    events = pd.DataFrame(map(json.loads, out.read_text(encoding="utf-8").splitlines()))
    rankings = events[events["event"] == "ranking"]
    assert len(rankings) == 9
    assert rankings["classes"].str[0].tolist() == rankings["label"].tolist()


def test_haxbys_onsets_already_include_the_lag(data):
    trials = load(sorted(data.glob("haxby/*_bold.nii.gz")), mask=data / "haxby" / "mask.nii.gz")
    assert trials.features.shape == (96, 530)
    assert trials.origin.lag_s <= 2
