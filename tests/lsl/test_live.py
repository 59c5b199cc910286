"""A session on real LSL streams that misbehave, pumped by hand."""

import subprocess
import sys
import threading
import time
from contextlib import ExitStack
from types import SimpleNamespace

import numpy as np
import pylsl
import pytest

from bci_zs.errors import InputError
from bci_zs.io.formats.readers import open_recording
from bci_zs.io.recorder import Recorder
from bci_zs.io.settings_file import load_settings
from bci_zs.lsl.discovery import Directory
from bci_zs.lsl.source import LiveSource
from bci_zs.online.engine import Engine
from bci_zs.online.scoring import Scorer
from bci_zs.session.loop import Session
from bci_zs.session.playback import play
from tests.made_up import CLASSES, session, winners
from tests.senders import amplifier, fresh_name, marker_outlet, send, until

SAMPLES, STAMPS, MARKERS = session()
TRUTH = [marker.text for marker in MARKERS]


@pytest.fixture(scope="module")
def directory():
    return Directory()


class Run:
    """A live session, and all that it has said."""

    def __init__(self, stack, model, name, directory, record=None):
        self.source = stack.enter_context(LiveSource(name, f"{name}-markers", 20, directory))
        recorder = record and stack.enter_context(Recorder(record, self.source.signal, self.source.dtype))
        scorer, self.events = Scorer(model), []
        engine = Engine(scorer, self.source.signal)
        self.session = Session(self.source, scorer, engine, recorder=recorder, listeners=[self.events.append])

    @property
    def trials(self):
        return [event for event in self.events if event["event"] != "status"]

    def wait_for_trials(self, count):
        until(lambda: len(self.trials) >= count, self.session.step)
        return sorted(self.trials, key=lambda event: event["trial"])

    def wait_for_news(self, words):
        def found():
            return next((event for event in self.events if words in (event.get("message") or "")), None)

        return until(found, self.session.step)


@pytest.fixture
def lab(toy_model, directory):
    """An amplifier's name, and `connect` to run a session on it."""
    name = fresh_name()
    with ExitStack() as stack:
        yield SimpleNamespace(
            name=name,
            stack=stack,
            connect=lambda model=toy_model, **more: Run(stack, model, name, directory, **more),
        )


def test_lsl_is_confined_to_this_test_session(lsl_session):
    assert amplifier(fresh_name()).get_info().session_id() == lsl_session


@pytest.mark.parametrize(
    ("format", "unit", "factor"),
    [
        ("float32", "volts", 1e-6),
        ("int16", "0.1 uV", 10),
        ("int32", "nV", 1000),
        ("double64", "microvolts", 1),
    ],
)
def test_replaying_the_recording_gives_the_events_of_the_live_run(
    lab, toy_model, tmp_path, format, unit, factor
):
    amp, markers = amplifier(lab.name, format=format, unit=unit), marker_outlet(lab.name)
    run = lab.connect(record=tmp_path / "run.xdf")
    bursts = STAMPS[9::18].repeat(18)[: len(STAMPS)] + 1e-5 * (np.arange(len(STAMPS)) % 18)
    kept = np.flatnonzero((STAMPS < 4.3) | (STAMPS > 4.6))
    start = pylsl.local_clock()
    markers.push_sample(["rest"], start)
    send(amp, markers, factor * SAMPLES[kept[:3000]], bursts[kept[:3000]], MARKERS[1:5], start)
    run.wait_for_trials(3)
    send(amp, markers, factor * SAMPLES[kept[3000:]], bursts[kept[3000:]], [MARKERS[0], *MARKERS[5:]], start)
    events = sorted(run.wait_for_trials(8), key=lambda event: event["onset"])
    assert winners(events) == [*TRUTH[:2], None, *TRUTH[3:]]
    status = run.session.status()
    assert (status["ranked"], status["rejected"], status["ignored"]) == (7, 1, 1)
    lab.stack.close()

    recording, scorer, replayed = (
        open_recording(tmp_path / "run.xdf", toy_model.settings),
        Scorer(toy_model),
        [],
    )
    Session(
        play(recording, None), scorer, Engine(scorer, recording.signal), listeners=[replayed.append]
    ).run()
    assert [event for event in replayed if event["event"] != "status"] == run.trials


@pytest.mark.parametrize(
    ("stream", "sample"),
    [
        ({"format": "int32"}, lambda code: [code]),
        ({"format": "float32", "type": "psychopy"}, lambda code: [float(code)]),
        ({"channels": 2, "type": "odd", "rate_hz": 100.0}, lambda code: [str(code), "a note"]),
    ],
)
def test_any_kind_of_marker_stream_works_and_keeps_its_times(lab, toy_model, directory, stream, sample):
    mapping = [f"markers.map.{code}={name}" for code, name in enumerate(CLASSES, 1)]
    amp, markers = amplifier(lab.name), marker_outlet(lab.name, **stream)
    run = lab.connect(toy_model.with_settings(load_settings(None, mapping, toy_model.settings)))
    assert f"{lab.name}-markers" in [each.name for each in directory.matching("markers", None)]
    start = pylsl.local_clock()
    for text, onset in MARKERS:
        markers.push_sample(sample(CLASSES.index(text) + 1), start + onset)
    send(amp, markers, SAMPLES, STAMPS, [], start)
    events = run.wait_for_trials(8)
    assert winners(events) == TRUTH
    assert [event["onset"] - start for event in events] == pytest.approx(range(2, 10), abs=1e-3)


def test_a_sampled_marker_stream_gives_one_trial_for_each_held_code(lab, toy_model):
    amp, markers = amplifier(lab.name), marker_outlet(lab.name, rate_hz=500.0, format="int32")
    run = lab.connect(toy_model.with_settings(load_settings(None, ["markers.map.3=cat"], toy_model.settings)))
    start, codes = pylsl.local_clock(), 3 * np.isin(np.floor(2 * STAMPS), [4, 8])
    markers.push_chunk(codes[:, None], (start + STAMPS).tolist())
    send(amp, markers, SAMPLES, STAMPS, [], start)
    assert [event["onset"] - start for event in run.wait_for_trials(2)] == pytest.approx([2, 4], abs=1e-3)
    assert not run.session.scorer.vocabulary.ignored


def test_markers_from_a_computer_with_another_clock_are_aligned(lab, monkeypatch):
    """One computer has one clock, so liblsl's measurement of the offset is the only thing played here."""
    offset = [10_000.0]
    measured = pylsl.StreamInlet.time_correction

    def time_correction(inlet, timeout):
        return measured(inlet, timeout) - (offset[0] if inlet.channel_format == pylsl.cf_string else 0)

    monkeypatch.setattr(pylsl.StreamInlet, "time_correction", time_correction)
    amp, markers = amplifier(lab.name), marker_outlet(lab.name)
    run, start = lab.connect(), pylsl.local_clock()
    send(
        amp,
        markers,
        SAMPLES[:3000],
        STAMPS[:3000],
        [(text, onset + offset[0]) for text, onset in MARKERS[:4]],
        start,
    )
    run.wait_for_trials(4)
    offset[0] += 45 * 60 * 50e-6
    until(lambda: abs(run.source._markers._offset_s + offset[0]) < 1e-3)
    for text, onset in MARKERS[4:]:
        markers.push_sample([text], start + onset + offset[0])
    send(amp, markers, SAMPLES[3000:], STAMPS[3000:], [], start)
    events = run.wait_for_trials(8)
    assert [event["onset"] - start for event in events] == pytest.approx(range(2, 10), abs=1e-3)
    assert winners(events) == TRUTH


def test_unix_time_stamps_are_named_before_the_first_trial(lab):
    amp, markers = amplifier(lab.name), marker_outlet(lab.name)
    run = lab.connect()
    send(amp, markers, SAMPLES[:500], STAMPS[:500], [], time.time())
    message = run.wait_for_news("Unix time")["message"]
    assert f"{time.time() - pylsl.local_clock():,.0f}"[:9] in message
    assert not run.trials
    markers.push_sample(["cat"])
    send(amp, markers, SAMPLES[500:], STAMPS[500:], [], time.time())
    assert "clocks differ" in run.wait_for_trials(1)[0]["reason"]


def test_after_a_stall_it_catches_up_and_shows_the_backlog(lab):
    amp, markers = amplifier(lab.name), marker_outlet(lab.name)
    run = lab.connect()
    send(amp, markers, SAMPLES, STAMPS, MARKERS, pylsl.local_clock())
    until(lambda: run.source.backlog_s > 10)
    assert winners(run.wait_for_trials(8)) == TRUTH
    assert run.wait_for_news("behind")["backlog_s"] > 5
    run.wait_for_news("Caught up")
    until(lambda: run.session.engine.epochs.clock.count == len(STAMPS), run.session.step)


def test_markers_that_come_after_the_last_sample_are_answered(lab):
    amp, markers = amplifier(lab.name), marker_outlet(lab.name)
    run, start = lab.connect(), pylsl.local_clock()
    send(amp, markers, SAMPLES, STAMPS, [], start)
    until(lambda: run.session.engine.epochs.clock.count == len(STAMPS), run.session.step)
    for text, onset in MARKERS:
        markers.push_sample([text], start + onset)
    assert winners(run.wait_for_trials(8)) == TRUTH


def test_stamps_that_jump_back_during_a_stall_give_no_wrong_ranking(lab):
    amp, markers = amplifier(lab.name), marker_outlet(lab.name)
    run, start = lab.connect(), pylsl.local_clock()
    send(amp, markers, SAMPLES[:2950], STAMPS[:2950], MARKERS[:4], start)
    run.wait_for_trials(4)
    send(amp, markers, SAMPLES[2950:], STAMPS[2950:], MARKERS[4:], start - 5)
    until(lambda: run.source.backlog_s > 5)
    assert winners(run.wait_for_trials(8)) == TRUTH


@pytest.mark.parametrize("fate", ["dies", "freezes", "freezes and is replaced"])
def test_it_resumes_by_itself_when_the_amplifier_returns(lab, fate):
    amp, markers = amplifier(lab.name), marker_outlet(lab.name)
    run, start = lab.connect(), pylsl.local_clock()
    send(amp, markers, SAMPLES[:2150], STAMPS[:2150], MARKERS, start)
    until(lambda: run.session.engine.epochs.clock.count == 2150, run.session.step)
    frozen = None if fate == "dies" else amp
    del amp
    status = run.wait_for_news("Waiting for it")
    assert status["connection"] == ("lost" if fate == "dies" else "silent")
    amp = frozen if fate == "freezes" else amplifier(lab.name, source_id="restarted")
    until(lambda: amp is frozen or run.source._amplifier.source_id == "restarted", run.session.step)
    send(amp, markers, SAMPLES[2900:], STAMPS[2900:], [], start)
    assert winners(run.wait_for_trials(8)) == [*TRUTH[:2], None, None, *TRUTH[4:]]
    assert run.wait_for_news("is back")["connection"] == "connected"


@pytest.mark.parametrize("change", [{"rate_hz": 1000.0}, {"channels": 9}])
def test_an_amplifier_that_returns_changed_is_refused(lab, change):
    amp, _markers = amplifier(lab.name), marker_outlet(lab.name)
    run = lab.connect()
    del amp
    run.wait_for_news("Lost")
    _changed = amplifier(lab.name, **change)
    assert run.wait_for_news("rate or channels changed")["connection"] == "refused"


def test_a_stimulus_program_may_restart(lab):
    amp, markers = amplifier(lab.name), marker_outlet(lab.name)
    run = lab.connect()
    del markers
    run.wait_for_news("Lost the markers")
    run.events.clear()
    markers = marker_outlet(lab.name)
    run.wait_for_news("Markers come from")
    send(amp, markers, SAMPLES, STAMPS, MARKERS, pylsl.local_clock())
    assert winners(run.wait_for_trials(8)) == TRUTH


def test_namesakes_are_both_listed_even_if_one_answers_late():
    name, outlets = fresh_name(), []
    outlets.append(amplifier(name, source_id="left"))
    late = threading.Timer(0.3, lambda: outlets.append(amplifier(name, source_id="right")))
    late.start()
    directory = Directory()
    with pytest.raises(InputError, match=r"on .*, id left\); .* on .*, id right\)"):
        directory.choose("signal", name, 10)
    late.join()
    assert directory.choose("signal", "right", 10).source_id == "right"


def test_a_namesake_that_comes_later_is_named_and_never_taken(lab):
    amp, markers = amplifier(lab.name), marker_outlet(lab.name)
    run = lab.connect()
    twin = amplifier(lab.name, source_id="twin")
    until(lambda: any("id twin" in (event["message"] or "") for event in run.events),
          lambda: (amp.push_chunk(SAMPLES[:1]), run.session.step(), time.sleep(0.002)))  # fmt: skip
    amp = None
    run.wait_for_news("Lost")
    assert not twin.wait_for_consumers(1.0)
    assert markers.have_consumers()


def test_a_missing_stream_gets_a_bounded_wait_and_what_was_seen(directory):
    name = fresh_name()
    _amp = amplifier(name)
    directory.choose("signal", name, 10)
    with pytest.raises(InputError, match=f"no stream named 'absent' in 0.2 s. Seen: .*{name}.*firewall"):
        directory.choose("signal", "absent", 0.2)


def test_a_hundred_inlets_open_and_close_cleanly():
    script = (
        "from bci_zs.lsl.discovery import Directory; from bci_zs.lsl.inlets import SignalInlet\n"
        "from concurrent.futures import ThreadPoolExecutor; import sys\n"
        "stream = Directory().choose('signal', sys.argv[1], 20)\n"
        "cycle = lambda _: len(SignalInlet(stream).signal.channels)\n"
        "print(sum(ThreadPoolExecutor(20).map(cycle, range(100))))"
    )
    name = fresh_name()
    _amp = amplifier(name)
    done = subprocess.run([sys.executable, "-c", script, name], capture_output=True, text=True, timeout=100)
    assert (done.returncode, done.stdout) == (0, "800\n"), done.stderr
