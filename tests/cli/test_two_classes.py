import json

from sklearn.metrics import roc_auc_score
from typer.testing import CliRunner

from bci_zs.cli.app import app


def test_faces_and_houses_are_told_apart_in_a_run_left_out(data, tmp_path):
    runs = sorted(map(str, (data / "formats" / "muse").glob("*.csv")))
    model, areas = str(tmp_path / "model.npz"), []
    for number, held_out in enumerate(runs):
        events = tmp_path / f"{number}.jsonl"
        for command in (
            ["train", *(run for run in runs if run != held_out), "--attributes", "none", "-o", model],
            ["replay", model, held_out, "--headless", "--out", str(events)],
        ):
            assert CliRunner().invoke(app, command, catch_exceptions=False).exit_code == 0
        lines = map(json.loads, events.read_text(encoding="utf-8").splitlines())
        rankings = [event for event in lines if event["event"] == "ranking"]
        scores = [ranking["probabilities"][ranking["classes"].index("2")] for ranking in rankings]
        areas.append(roc_auc_score([ranking["label"] == "2" for ranking in rankings], scores))
    mean = sum(areas) / len(runs)
    print(f"AUC {mean:.3f}")
    assert mean >= 0.66
