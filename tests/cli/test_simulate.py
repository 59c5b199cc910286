import subprocess
import sys

import numpy as np
import pytest
import pyxdf
from typer.testing import CliRunner

from bci_zs.cli.app import app
from bci_zs.errors import InputError
from bci_zs.io.formats.readers import open_recording
from bci_zs.io.tables.attributes import read_attributes
from bci_zs.settings import Settings
from bci_zs.simulation import PAPER_CLASSES
from bci_zs.stream import Chunk, Marker
from calibration.data.extraction import recording_trials
from calibration.practice import simulated_recording
from calibration.training import train_model

TABLE = read_attributes()
SMALL = ["--channels", "4", "--rate", "250", "--blocks", "1", "--interval", "0.2"]


def simulate(*arguments):
    return CliRunner().invoke(app, ["simulate", *map(str, arguments)], catch_exceptions=False).stdout


def test_a_file_holds_the_papers_nouns_and_says_that_it_is_simulated(tmp_path):
    assert "simulated" in simulate("-o", tmp_path / "session.xdf", *SMALL)
    signal, markers, _ = pyxdf.load_xdf(tmp_path / "session.xdf")[0]
    assert "simulated" in signal["info"]["name"][0]
    assert sorted(text for (text,) in markers["time_series"]) == sorted(PAPER_CLASSES)
    expected = simulated_recording(TABLE, PAPER_CLASSES, 1, 4, 250, 0.2)
    np.testing.assert_array_equal(signal["time_series"], expected.read(0, expected.n_samples).samples)


def test_a_table_of_ones_own_gives_the_classes(tmp_path):
    (tmp_path / "table.csv").write_text("name,big,loud\nflute,1,3\norgan,5,5\n", encoding="utf-8")
    simulate("-o", tmp_path / "session.fif", "--attributes", tmp_path / "table.csv", *SMALL)
    markers = open_recording(tmp_path / "session.fif", Settings()).markers
    assert sorted(marker.text for marker in markers) == ["flute", "organ"]


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [("old.xdf", [], "exists"), ("new.edf", [], r"\.xdf or \.fif"), ("new.xdf", ["--classes", 999], "999")],
)
def test_bad_requests_write_nothing(tmp_path, name, options, message):
    (tmp_path / "old.xdf").write_bytes(b"precious")
    with pytest.raises(InputError, match=message):
        simulate("-o", tmp_path / name, *options)
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"precious"]


def test_a_model_of_one_session_ranks_unseen_classes_of_the_same_participant_only():
    trials = recording_trials([simulated_recording(TABLE, rate_hz=320, interval_s=1)], TABLE, Settings())
    unseen = list(TABLE.index[60:])
    ranker = train_model(trials, TABLE, Settings()).ranker.with_candidates(unseen, TABLE[60:].to_numpy())

    def accuracy(seed):
        session = simulated_recording(TABLE, unseen, 1, rate_hz=320, interval_s=1, seed=seed, noise_seed=1)
        later = recording_trials([session], TABLE, Settings())
        scores = ranker.scores(later.features)
        return (scores < scores[later.labels[:, None] == unseen][:, None]).mean()

    assert accuracy(seed=0) > 0.7
    assert 0.38 < accuracy(seed=1) < 0.62


def test_the_stream_is_the_files_participant_with_fresh_noise():
    from bci_zs.lsl.source import LiveSource

    command = [sys.executable, "-m", "bci_zs", "simulate", "--local", *SMALL]
    chunks, markers = [], []
    with subprocess.Popen(command) as process:
        try:
            with LiveSource("bci-zs-simulated", "bci-zs-simulated-markers", wait_s=60) as source:
                while len(markers) < 3 and process.poll() is None:
                    items = source.pull()
                    chunks += [item.samples.copy() for item in items if isinstance(item, Chunk)]
                    markers += [item.text for item in items if isinstance(item, Marker)]
        finally:
            process.terminate()
    assert len(set(markers) & set(TABLE.index)) >= 3
    difference = np.vstack(chunks)[:400] - simulated_recording(TABLE, channels=4, rate_hz=250).read(0, 400)[0]
    assert abs(difference.mean(axis=0)).max() < 200
    assert difference.std(axis=0).min() > 20
