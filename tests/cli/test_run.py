"""The live commands, in processes of their own, as users run them."""

import json
import os
import re
import signal
import subprocess
import sys
import time

import pylsl
import pytest
import pyxdf

from bci_zs.io.model_file import save_model
from tests.made_up import session, winners
from tests.senders import amplifier, fresh_name, marker_outlet, send, until

SAMPLES, STAMPS, MARKERS = session()
TRUTH = [marker.text for marker in MARKERS]


@pytest.fixture
def start(tmp_path):
    processes = []

    def start(*arguments, **environment):
        command = [sys.executable, "-m", "bci_zs", *map(str, arguments)]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
        processes.append(subprocess.Popen(command, cwd=tmp_path, env=os.environ | environment, **pipes))
        return processes[-1]

    yield start
    for process in processes:
        process.kill()
        process.communicate()


def listen(name):
    (info,) = pylsl.resolve_byprop("name", name, timeout=120)
    inlet = pylsl.StreamInlet(info, recover=False)
    inlet.open_stream(10)
    return inlet


def trial_events(inlet, count):
    events = []

    def pull():
        sample, _ = inlet.pull_sample(0.1)
        if sample and (event := json.loads(sample[0]))["event"] != "status":
            events.append(event)

    until(lambda: len(events) == count, pull, 120)
    return events


@pytest.fixture
def live(start, toy_model, tmp_path):
    """Starts `run` and sends it eight trials. Gives the process and the events from its outlet."""

    def live(*options, format="float32", **environment):
        name = fresh_name()
        save_model(toy_model, tmp_path / "model.npz")
        live.outlets = amplifier(name, format=format), marker_outlet(name)
        names = "--stream", name, "--markers", f"{name}-markers", "--outlet", f"{name}-out"
        process = start("run", "model.npz", "--local", *names, *options, **environment)
        live.inlet, live.start = listen(f"{name}-out"), pylsl.local_clock()
        send(*live.outlets, SAMPLES, STAMPS, MARKERS, live.start)
        events = trial_events(live.inlet, 8)
        assert winners(events) == TRUTH
        return process, events

    return live


@pytest.mark.skipif(sys.platform == "win32", reason="Ctrl-C cannot be sent to one process")
def test_ctrl_c_ends_cleanly_and_replay_gives_the_same_file(live, cli, tmp_path):
    process, events = live("--out", "live.jsonl")
    process.send_signal(signal.SIGINT)
    out, errors = process.communicate(timeout=30)
    assert process.returncode == 0
    assert "Traceback" not in errors
    assert "8 ranked, 0 rejected" in out
    assert list(map(json.loads, (tmp_path / "live.jsonl").read_text().splitlines())) == events
    (recording,) = (tmp_path / "recordings").glob("*.xdf")
    cli("replay", "model.npz", recording, "--headless", "--out", "again.jsonl")
    assert (tmp_path / "again.jsonl").read_bytes() == (tmp_path / "live.jsonl").read_bytes()


@pytest.mark.skipif(sys.platform == "win32", reason="there is no SIGHUP")
def test_a_closed_pipe_ends_nothing_and_a_closed_terminal_ends_the_recording_whole(live, tmp_path):
    process, _ = live("--headless", "--record", "a.xdf")
    process.stdout.close()
    send(*live.outlets, SAMPLES, STAMPS, MARKERS, live.start + len(STAMPS) / 500)
    assert winners(trial_events(live.inlet, 8)) == TRUTH
    process.send_signal(signal.SIGHUP)
    assert process.wait(30) == 0
    assert all("footer" in stream for stream in pyxdf.load_xdf(tmp_path / "a.xdf")[0])


def test_a_kill_loses_at_most_the_last_second(live, tmp_path):
    process, events = live("--headless", "--record", "a.xdf")
    time.sleep(1)
    process.kill()
    process.wait()
    signal_stream, markers, recorded = pyxdf.load_xdf(tmp_path / "a.xdf")[0]
    assert signal_stream["time_series"].tolist() == SAMPLES.tolist()
    assert [text for (text,) in markers["time_series"]] == TRUTH
    assert [
        each for (text,) in recorded["time_series"] if (each := json.loads(text))["event"] != "status"
    ] == events


def test_real_eeg_is_ranked_from_play_to_the_outlet(data, cli, start):
    runs, name = sorted((data / "ssvep").glob("*.fif")), fresh_name()
    table = data / "attributes" / "flicker.csv"
    cli("train", *runs[:4], "--attributes", table, "--set", "epoch.stop_s=1.2", "-o", "model.npz")
    start(
        "run",
        "model.npz",
        "--headless",
        "--stream",
        name,
        "--markers",
        f"{name}-markers",
        "--outlet",
        f"{name}-out",
        "--wait",
        60,
    )
    start("play", runs[4], "--name", name, "--speed", 20)
    events = trial_events(listen(f"{name}-out"), 64)
    assert [event["trial"] for event in events if event["event"] == "ranking"] == list(range(1, 65))
    assert sum(event["rank"] == 1 for event in events) > 20


def test_streams_lists_what_answers(cli):
    name = fresh_name()
    _outlets = amplifier(name), marker_outlet(name)
    out = cli("streams", "--local").stdout
    assert re.search(rf"{name} +EEG +signal +8 +500 ", out)
    assert re.search(rf"{name}-markers +Markers +markers +1 ", out)


def test_the_demo_decodes_unseen_classes_above_chance(cli):
    out = cli("demo", "--headless", timeout=240).stdout
    assert "Simulated" in out
    assert len(re.findall(r"rank [\d.]+ of 20", out)) == 20
    assert float(re.search(r"rank accuracy ([\d.]+)", out)[1]) > 65
