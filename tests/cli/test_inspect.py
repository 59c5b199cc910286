import csv
import json

import numpy as np
from typer.testing import CliRunner

from bci_zs.cli.app import app
from bci_zs.io.recording import Recording
from bci_zs.io.xdf_writer import write_xdf
from bci_zs.stream import Channel, Chunk, Marker, Signal
from tests.made_up_fmri import run


def inspect(*arguments):
    return CliRunner().invoke(app, ["inspect", *map(str, arguments)], catch_exceptions=False).stdout


def test_everything_odd_is_shown(tmp_path):
    samples = np.random.default_rng(0).normal(size=(5000, 5)).astype(np.float32)
    samples[:, 3:] = 0
    samples[[1000, 1001, 2000], 4] = 7
    stamps = np.arange(5000) / 503 + 2.0 * (np.arange(5000) >= 3000)
    channels = (*(Channel(f"G{number}", unit="uV") for number in range(1, 5)), Channel("TTL", "stim"))
    markers = [Marker("cat\x1b[2J", 1.0), Marker("dog", 1.7e9)]
    signal = Signal("amp", 500.0, channels)
    write_xdf(
        tmp_path / "a.xdf",
        Recording(signal, 5000, lambda a, b: Chunk(samples[a:b], stamps[a:b]), markers, [0, 9]),
    )
    summary = json.loads(inspect(tmp_path / "a.xdf", "--json"))
    assert (summary["rate_hz"], round(summary["measured_rate_hz"]), summary["samples"]) == (500, 503, 5000)
    assert summary["events"] == {"7": 2, "cat\x1b[2J": 1, "dog": 1}
    assert [stream["role"] for stream in summary["streams"]] == ["signal", "markers", "events"]
    text = " ".join(inspect(tmp_path / "a.xdf").split())
    for part in (
        "+2.000 s after 6.0 s",
        "not at the declared 500 Hz",
        "outside the signal",
        "leave out G4 (flat",
    ):
        assert part in text
    assert "\x1b" not in text


def test_a_trial_table(tmp_path):
    np.savez(tmp_path / "trials.npz", X=np.zeros((3, 9)), labels=["a", "b", "a"])
    summary = json.loads(inspect(tmp_path / "trials.npz", "--json"))
    assert (summary["features"], summary["events"]) == (9, {"a": 2, "b": 1})


def test_public_files_agree_with_reference_readers(data):
    with (data / "formats" / "expected.csv").open(encoding="utf-8", newline="") as file:
        rows = [row for row in csv.DictReader(file) if row["status"] == "ok" and not row["stream"]]
    for name, row in {row["file"]: row for row in reversed(rows)}.items():
        summary = json.loads(inspect(data / "formats" / name, "--json"))
        found = (
            len(summary["channels"]),
            summary["rate_hz"] or 0,
            summary["samples"],
            sum(summary["events"].values()),
        )
        assert found == tuple(
            float(row[key] or 0) for key in ("n_channels", "sfreq", "n_samples", "n_events")
        ), name


def test_a_stretch_of_lost_samples_is_noted(tmp_path):
    samples = np.random.default_rng(0).normal(size=(1000, 4)) * (np.arange(1000) < 700)[:, None]
    table = np.column_stack([np.arange(1000) / 100, samples])
    np.savetxt(tmp_path / "a.csv", table, delimiter=",", header="time,Fz,Cz,Pz,Oz", comments="")
    assert "stands still for 3.0 s" in inspect(tmp_path / "a.csv")


def test_an_fmri_run_is_shown_as_training_would_read_it(tmp_path):
    path = run(tmp_path, repetition=1)
    assert "placeholder" in inspect(path)
    (tmp_path / "task-a_bold.json").write_text('{"RepetitionTime": 2}', encoding="utf-8")
    summary = json.loads(inspect(path, "--json"))
    assert (summary["rate_hz"], summary["duration_s"], summary["events"]["cat"]) == (0.5, 160, 3)
    path.write_bytes(path.read_bytes()[:9000])
    assert "cut off" in inspect(path)
