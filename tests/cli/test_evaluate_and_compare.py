import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from bci_zs.cli.app import app
from bci_zs.errors import InputError
from bci_zs.layout import Layout
from calibration.data.trials import Trials
from calibration.parallel import Workers
from calibration.report.places import place_parts
from calibration.study.comparison import Participant, run_study

NAMES = ["<script>x</script>", "=1+1", r"$\nosuch{$", "猫", "NA", "007", "g", "h"]
QUICK = ["--set", "decoder.method=decoding", "--set", "decoder.selector=all", "--set", "decoder.penalty=100"]


@pytest.fixture(autouse=True)
def _files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        rng.normal(size=(8, 3)), index=pd.Index(NAMES, name="name"), columns=["<i>", "b", "c"]
    )
    table.to_csv("table.csv", encoding="utf-8")
    classes = np.concatenate([rng.permutation(8) for _ in range(3)])
    X = table.to_numpy()[classes] @ rng.normal(size=(3, 12)) + rng.normal(size=(24, 12))
    labels = np.array(NAMES)[classes]
    np.savez("$a_{$.npz", X=X, labels=labels, voxels=np.argwhere(np.ones((2, 2, 3))))
    np.savez("once.npz", X=X[:8], labels=labels[:8])
    np.savez("two.npz", X=X[classes < 2], labels=labels[classes < 2])


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def test_evaluate_writes_json_a_report_and_tables():
    outputs = ["--json", "--report", "e.html", "--csv", "tables", "--permutations", 2]
    done = run("evaluate", "$a_{$.npz", "--attributes", "table.csv", *QUICK, *outputs)
    summary = json.loads(done.stdout)
    assert {row["class"] for row in summary["classes"]} == set(NAMES)
    assert "Permutations" in done.stderr
    accuracy = pd.read_csv("tables/evaluate-accuracy.csv", index_col="measure")
    page = Path("e.html").read_text(encoding="utf-8")
    for measure in ("unseen", "seen", "paper"):
        assert accuracy.loc[measure, "rank_accuracy"] == pytest.approx(summary[measure]["rank_accuracy"])
        assert f"rank accuracy was {summary[measure]['rank_accuracy']:.1f}" in page
    assert "<script>" not in page
    assert "Learning curve" in page
    assert "\n'=1+1," in Path("tables/evaluate-classes.csv").read_text(encoding="utf-8")


def test_plain_classification_of_two_classes_gives_seen_with_an_auc():
    summary = json.loads(run("evaluate", "two.npz", "--attributes", "none", "--json").stdout)
    assert summary["unseen"] is summary["paper"] is None
    assert summary["seen"]["auc"] > 0.5
    assert "AUC" in run("evaluate", "two.npz", "--attributes", "none", *QUICK).stdout


def test_compare_gives_fifty_curves_or_as_many_as_the_repeats_allow():
    outputs = ["--json", "--report", "c.html", "--csv", "tables"]
    done = run("compare", "$a_{$.npz", "once.npz", "--attributes", "table.csv", *outputs)
    curves = pd.DataFrame(json.loads(done.stdout)["curves"])
    assert curves.groupby("data").size().to_dict() == {"$a_{$.npz": 50, "once.npz": 10}
    assert "once.npz has too few repeats" in done.stderr
    table = pd.read_csv("tables/compare-curves.csv")
    np.testing.assert_allclose(table["rank_accuracy"], np.concatenate(curves["rank_accuracy"].tolist()))
    peaks = pd.read_csv("tables/compare-peaks.csv")
    assert len(peaks) == 12
    at_peaks = peaks.merge(table, on=["data", "selector", "direction", "penalty", "features"])
    best = table.groupby(["data", "selector", "direction"], sort=False)["rank_accuracy"].max()
    np.testing.assert_allclose(at_peaks["rank_accuracy"], best)
    assert Path("c.html").read_text(encoding="utf-8").count("<img") == 8


def test_selected_features_are_placed_by_channel_band_and_time():
    layout = Layout(("G1", "G2", "G3"), (0.25, 0.5), ((1.0, 20.0), (70.0, 90.0)), times_s=(0.0, 0.1))
    labels, rng = np.tile(NAMES, 3), np.random.default_rng(0)
    X = rng.normal(size=(24, 18))
    X[:, np.ravel_multi_index((0, 1, 2), layout.band_shape)] += 10 * np.tile(np.arange(8), 3)
    trials = Trials(X, labels, np.arange(24) // 8, layout)
    one = Participant.of("one", trials, pd.DataFrame(rng.random((8, 3)), index=NAMES))
    selected = run_study([one], Workers()).selected(one)
    always = selected.query("selector == 'fisher' and share == 1")[["channel", "low_hz", "time_s"]]
    assert ["G3", 70.0, 0.25] in always.to_numpy().tolist()
    channels = place_parts(one, selected)[1].axes[0]
    assert [label.get_text() for label in channels.get_xticklabels()] == ["G1", "G2", "G3"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("compare two.npz --attributes table.csv", "needs 4 classes, and there are 2"),
        ("compare once.npz --attributes none", "needs an attribute table"),
        ("evaluate once.npz --attributes table.csv --report once.npz", "ends in .html"),
        ("evaluate once.npz --attributes table.csv --csv table.csv", "needs a folder"),
        ("evaluate once.npz --attributes table.csv --set decoder.selector=stability", "repeat"),
    ],
)
def test_bad_input_gets_a_message(arguments, message):
    with pytest.raises(InputError, match=message):
        run(*arguments.split())


def test_real_fmri_is_decoded_unseen(data):
    table = data / "attributes" / "intel218.csv"
    done = run("evaluate", data / "trials" / "mitchell-p1.npz", "--attributes", table, "--json", "--jobs", 1)
    assert json.loads(done.stdout)["unseen"]["rank_accuracy"] >= 77
