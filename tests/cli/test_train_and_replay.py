import json
import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
from typer.testing import CliRunner

from bci_zs.cli.app import app
from bci_zs.errors import InputError
from bci_zs.io.model_file import save_model
from bci_zs.io.xdf_writer import write_xdf
from tests.made_up import ATTRIBUTES, CLASSES, recording_of, session, signal_of, winners


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, toy_model):
    monkeypatch.chdir(tmp_path)
    ATTRIBUTES.to_csv("table.csv", index_label="name")
    for seed in (1, 2, 3):
        write_xdf(tmp_path / f"run{seed}.xdf", recording_of(signal_of(), *session(16, seed=seed)))
    write_xdf(tmp_path / "narrow.xdf", recording_of(signal_of(6), *session(channels=6)))
    features = np.eye(4).repeat(6, axis=0) + np.random.default_rng(0).normal(0, 0.05, (24, 4))
    np.savez("trials.npz", X=features, labels=np.repeat(CLASSES, 6))
    np.savez("one.npz", X=features, labels=["cat"] * 24)
    save_model(toy_model, tmp_path / "toy.npz")
    return tmp_path


def command(line):
    return CliRunner().invoke(app, line.split(), catch_exceptions=False).stdout


def events(folder):
    return [json.loads(line) for line in (folder / "out.jsonl").read_text().splitlines()]


def test_several_recordings_train_and_replay_with_new_candidates(folder):
    assert "32 trials of 4 classes in 2 blocks" in command(
        "train run1.xdf run2.xdf --attributes table.csv -o m"
    )
    renamed = ATTRIBUTES.loc[CLASSES, ::-1].rename(index=lambda name: f"toy {name}")
    renamed.to_csv("new.csv", index_label="name")
    command("replay m run3.xdf run3.xdf --headless --candidates new.csv --top 2 --out out.jsonl")
    assert [event["trial"] for event in events(folder)] == list(range(1, 33))
    assert winners(events(folder)) == [f"toy {event['label']}" for event in events(folder)]
    assert {len(event["classes"]) for event in events(folder)} == {2}
    assert "Among 4 candidates" in command("replay m run3.xdf --headless --candidates trained")


def test_a_copy_of_a_file_is_refused(folder):
    shutil.copy("run1.xdf", "copy.xdf")
    with pytest.raises(InputError, match="16 trials come twice"):
        command("evaluate run1.xdf run2.xdf copy.xdf --attributes table.csv")


def test_a_trial_table_trains_and_replays_as_plain_classes(folder):
    command("train trials.npz --attributes none -o m")
    assert "24 ranked" in command("replay m trials.npz --headless --out out.jsonl")
    assert winners(events(folder)) == np.repeat(CLASSES, 6).tolist()


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("train absent.fif -o m", "There is no file absent.fif"),
        ("train one.npz -o m", "at least two classes"),
        ("train run1.xdf trials.npz -o m", "different kinds"),
        ("train run1.xdf run1.xdf -o m", "named twice"),
        ("train run1.xdf narrow.xdf --attributes table.csv -o m", "G7, G8"),
        ("train run1.xdf -o run2.xdf", "not overwritten"),
        ("replay table.csv run1.xdf", "model"),
        ("replay trials.npz run1.xdf", "not a model"),
        ("replay toy.npz narrow.xdf --headless", "lacks channels that the model needs: G7, G8"),
        ("replay toy.npz trials.npz --headless", "trained on a recording"),
        ("replay toy.npz run1.xdf --headless --out run2.xdf", "not overwritten"),
        ("run toy.npz --record run1.xdf", "never overwritten"),
    ],
)
def test_bad_input_gets_one_clear_message_and_harms_no_file(folder, line, words):
    before = {path: path.read_bytes() for path in folder.iterdir()}
    with pytest.raises(InputError, match=words) as error:
        command(line)
    assert "\n" not in str(error.value)
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def python(script, **environment):
    command = [sys.executable, "-c", script]
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | environment, timeout=200)


def test_without_liblsl_and_qt_file_commands_work_and_live_ones_say_the_fix():
    done = python(
        "import sys; from bci_zs.cli.app import app, main\n"
        "sys.modules.update(pylsl=None, PySide6=None)\n"
        "for line in ('--help', 'train run1.xdf --attributes table.csv -o m',\n"
        "             'replay m run2.xdf --headless'):\n"
        "    app(line.split(), standalone_mode=False)\n"
        "sys.argv = ['bci-zs', 'run', 'm']; main()"
    )
    assert "16 ranked" in done.stdout
    assert done.returncode == 1
    assert done.stderr.startswith("Error: Live streams need the liblsl library")


def test_help_loads_no_heavy_library():
    done = python("import sys, bci_zs.cli.app; print({'numpy', 'pydantic', 'rich'} & set(sys.modules))")
    assert done.stdout == "set()\n"


def test_nothing_compiles_after_the_warm_up_for_any_sample_format():
    done = python(
        "import numpy as np; from numba.core import event; from bci_zs import load_model\n"
        "from bci_zs.online.engine import warm_up\n"
        "model = load_model('toy.npz'); warm_up(model)\n"
        "with event.install_recorder('numba:compiler_lock') as compiles:\n"
        "    for dtype in ('int8', 'int16', 'int32', 'int64', 'float32', 'float64'):\n"
        "        samples = np.random.default_rng(0).normal(0, 10, (8, 3000)).astype(dtype).T\n"
        "        samples[1200:, 0] = 0; samples.flags.writeable = False\n"
        "        engine = model.start(500, top=0, every_s=1); engine.set_candidates(['cat', 'axe'])\n"
        "        engine.mark('target', 0); engine.mark('cat', 1); engine.mark('cow', np.float32(4))\n"
        "        assert len(engine.push(samples) + engine.finish()) >= 8; engine.detail()\n"
        "print(len(compiles.buffer))"
    )
    assert done.stdout == "0\n", done.stderr


def test_it_runs_where_no_cache_folder_is_writable():
    """numba finds no place for its cache, as when the install and the home folder are read-only."""
    done = python(
        "from numba.core.caching import CacheImpl; CacheImpl._locator_classes = []\n"
        "import numpy as np; from bci_zs.dsp.clock import SampleClock, _follow\n"
        "clock = SampleClock(500, 1, 0.01); clock.push(np.arange(100) / 500)\n"
        "print(clock.settled, _follow.stats.cache_path)"
    )
    assert done.stdout == "100 None\n", done.stderr
