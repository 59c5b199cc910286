import gzip

import numpy as np
import pytest
import pyxdf
from hypothesis import given
from hypothesis import strategies as st

from bci_zs.errors import InputError
from bci_zs.io.formats import xdf_file
from bci_zs.io.formats.readers import open_recording
from bci_zs.io.recording import Recording
from bci_zs.io.settings_file import load_settings
from bci_zs.io.xdf_writer import write_xdf
from bci_zs.stream import Channel, Chunk, Marker, Signal


def opened(path, *overrides):
    return open_recording(path, load_settings(None, overrides))


def whole(recording):
    return recording.read(0, recording.n_samples)


def counting(start, stop):
    """Two channels that carry their sample's index."""
    return np.arange(start, stop)[:, None].repeat(2, axis=1)


def seconds(xdf, count, number=1):
    for second in range(count):
        xdf.samples(number, counting(100 * second, 100 * second + 100), second + np.arange(100) / 100)
    return xdf


def texts(recording):
    return [marker.text for marker in recording.markers]


@given(
    sizes=st.lists(st.integers(0, 300), min_size=1, max_size=5).filter(any),
    form=st.sampled_from(["float32", "double64", "int8", "int16", "int32", "int64"]),
    block=st.sampled_from([16, 100, 2**16]),
    seed=st.integers(0, 99),
)
def test_any_chunking_and_stamping_reads_as_in_pyxdf(new_xdf, tmp_path_factory, sizes, form, block, seed):
    random = np.random.default_rng(seed)
    xdf = new_xdf(tmp_path_factory.mktemp("xdf") / "run.xdf").stream(7, "amp", channels=3, form=form)
    for number, size in enumerate(sizes):
        stamps = [5.0 * number + row / 99 if random.random() < 0.5 else None for row in range(size)]
        xdf.samples(7, random.integers(-99, 99, (size, 3)), stamps).boundary()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(xdf_file, "BLOCK_BYTES", block)
        recording = opened(xdf.save())
        cut = int(random.integers(sum(sizes) + 1))
        pieces = [recording.read(0, cut), recording.read(cut, sum(sizes))]
    with np.errstate(all="ignore"):
        (expected,), _ = pyxdf.load_xdf(xdf.path, dejitter_timestamps=False)
    np.testing.assert_array_equal(
        np.concatenate([piece.samples for piece in pieces]), expected["time_series"]
    )
    np.testing.assert_array_equal(np.concatenate([piece.stamps for piece in pieces]), expected["time_stamps"])


@pytest.mark.parametrize("name", ["clock_resets", "minimal", "switch_example", "empty_streams"])
def test_public_files_read_as_in_pyxdf(data, name):
    path = data / "formats" / "xdf" / f"{name}.xdf"
    streams, _ = pyxdf.load_xdf(path, dejitter_timestamps=False)
    recording = opened(path)
    (signal,) = [stream for stream in streams if stream["info"]["name"] == [recording.signal.name]]
    np.testing.assert_array_equal(whole(recording).samples, signal["time_series"])
    np.testing.assert_allclose(whole(recording).stamps, signal["time_stamps"], rtol=0, atol=5e-4)
    times = np.concatenate([stream["time_stamps"] for stream in streams if stream is not signal])
    np.testing.assert_allclose(sorted(m.time for m in recording.markers), np.sort(times), rtol=0, atol=5e-4)


def test_markers_from_a_drifting_computer_land_on_their_sample(xdf):
    def remote(time):
        return 10_000 + time * (1 + 50e-6)

    random = np.random.default_rng(0)
    xdf.stream(1, "amp").stream(2, "cues", "Markers", 1, 0, "string")
    for second in range(0, 600, 5):
        error = random.normal(0, 1e-4) + {100: 0.3, 300: 7.0}.get(second, 0)
        xdf.offset(1, second, 0).offset(2, remote(second), second - remote(second) + error)
        xdf.samples(1, counting(0, 500), [second] + [None] * 499).samples(2, [["a"]], [remote(second + 2)])
    recording = opened(xdf.save())
    np.testing.assert_allclose([m.time for m in recording.markers], np.arange(2, 600, 5), rtol=0, atol=2e-4)
    assert not recording.notes


@pytest.mark.parametrize("interleaved", [True, False])
@pytest.mark.parametrize("jump", [-5000, -45, -8, 3, 5000])
def test_clock_resets_are_undone(xdf, jump, interleaved):
    def remote(time):
        return 9000 + time + jump * (time >= 62)

    xdf.stream(1, "amp").stream(2, "cues", "Markers", 1, 0, "string")
    measurements = [
        (number, remote(time), time - remote(time)) for time in range(0, 120, 5) for number in (1, 2)
    ]
    for second in range(120):
        if interleaved and second % 5 == 0:
            xdf.offset(*measurements.pop(0)).offset(*measurements.pop(0))
        xdf.samples(1, counting(0, 100), [remote(second)] + [None] * 99).samples(
            2, [["a"]], [remote(second + 0.5)]
        )
    for measurement in measurements:
        xdf.offset(*measurement)
    recording = opened(xdf.save())
    np.testing.assert_allclose(whole(recording).stamps, np.arange(12_000) / 100, atol=1e-6)
    np.testing.assert_allclose([m.time for m in recording.markers], np.arange(120) + 0.5, atol=1e-6)
    assert "Clock resets" in recording.notes[0]


@pytest.mark.parametrize("interleaved", [True, False])
def test_markers_follow_the_runs_of_stamps_that_jump_back(xdf, interleaved):
    xdf.stream(1, "amp").stream(2, "cues", "Markers", 1, 0, "string")
    starts = [*range(20), *range(10, 30)]
    for start in starts:
        xdf.samples(1, counting(0, 100), start + np.arange(100) / 100)
        if interleaved:
            xdf.samples(2, [["a"]], [start + 0.495])
    if not interleaved:
        xdf.samples(2, [["a"]] * 40, np.add(starts, 0.495))
    assert opened(xdf.save()).arrivals == list(range(50, 4000, 100))


def test_a_file_cut_anywhere_gives_its_whole_chunks_or_a_message(xdf):
    content = seconds(xdf.stream(1, "amp"), 5).save().read_bytes()
    counts = set()
    for size in range(1, len(content) - 70, 61):
        xdf.path.write_bytes(content[:size])
        try:
            recording = opened(xdf.path)
        except InputError:
            counts.add(0)
            continue
        counts.add(recording.n_samples)
        np.testing.assert_array_equal(whole(recording).samples, counting(0, recording.n_samples))
        assert "cut off" in recording.notes[0]
    assert counts - {500} == {0, 100, 200, 300, 400}


@pytest.mark.parametrize("place", [0, 14 + 17 * 50])  # a chunk's length; the flag of one of its samples
def test_reading_resumes_after_damage(xdf, place):
    xdf.stream(1, "amp").samples(1, counting(0, 100), np.arange(100) / 100)
    damaged = len(xdf.content) + place - (place > 0)
    xdf.samples(1, counting(100, 200), np.arange(100, 200) / 100).boundary()
    xdf.samples(1, counting(200, 300), np.arange(200, 300) / 100)
    xdf.content[damaged] = 0
    recording = opened(xdf.save())
    np.testing.assert_array_equal(whole(recording).samples[:, 0], [*range(100), *range(200, 300)])
    assert "damaged" in recording.notes[0]


def test_every_kind_of_marker_stream(xdf):
    seconds(xdf.stream(1, "amp"), 3)
    xdf.stream(2, "pairs", "Odd", 2, 0, "string").samples(2, [[" cat", ""], ["dog", "left"]], [0.1, 0.2])
    xdf.stream(3, "claims a rate", "Markers", 1, 100, "double64").samples(3, [[7], [7]], [0.3, 1.3])
    xdf.stream(4, "codes", "", 1, 0, "int32").samples(4, [[12]], [1.5])
    held = np.repeat([0, 5, 0, 5, 6], 10)[:, None]
    xdf.stream(5, "sampled", "Markers", 1, 100, "int16").samples(5, held, 2 + np.arange(50) / 100)
    xdf.stream(6, "silent", "Markers", 1, 0, "string")
    recording = opened(xdf.save())
    assert texts(recording) == ["cat", "dog", "left", "7", "7", "12", "5", "5", "6"]
    assert [m.time for m in recording.markers] == pytest.approx([0.1, 0.2, 0.2, 0.3, 1.3, 1.5, 2.1, 2.3, 2.4])
    assert "'silent'" in recording.notes[0]
    assert texts(opened(xdf.path, "markers.stream=Codes")) == ["12"]
    with pytest.raises(InputError, match="'pairs'"):
        opened(xdf.path, "markers.stream=absent")


def test_equal_signals_are_never_chosen_silently(xdf):
    for number, (name, kind) in enumerate([("eyes", "Gaze"), ("amp", "EEG"), ("amp", "ECoG")], start=1):
        seconds(xdf.stream(number, name, kind), number, number)
    with pytest.raises(InputError, match=r"'amp' \(id 2, on pc2\), 'amp' \(id 3, on pc3\)"):
        opened(xdf.save())
    assert opened(xdf.path, "signal.stream=3").n_samples == 300
    assert opened(xdf.path, "signal.stream=Eyes").n_samples == 100


def test_an_empty_amplifier_is_not_replaced_by_another_device(xdf):
    seconds(xdf.stream(1, "eyes", "Gaze").stream(2, "amp"), 1)
    with pytest.raises(InputError, match=r"no signal.*Empty streams: 'amp'"):
        opened(xdf.save())


def test_a_signal_without_a_rate_gets_the_one_of_its_stamps(xdf):
    assert opened(seconds(xdf.stream(1, "amp", rate=0), 3).save()).signal.rate_hz == 100


def test_compressed_files(xdf, tmp_path):
    (tmp_path / "run.xdfz").write_bytes(gzip.compress(seconds(xdf.stream(1, "amp"), 2).save().read_bytes()))
    np.testing.assert_array_equal(whole(opened(tmp_path / "run.xdfz")).samples, counting(0, 200))


def test_an_impossible_rate_is_refused(xdf):
    with pytest.raises(InputError, match="limit is 100000 Hz"):
        opened(seconds(xdf.stream(1, "amp", rate=1e9), 1).save())


def test_too_many_channels_are_refused(xdf):
    with pytest.raises(InputError, match="limit is 4096"):
        opened(
            seconds(xdf.stream(1, "amp"), 0)
            .stream(2, "big", channels=5000)
            .samples(2, [[0] * 5000], [0])
            .save()
        )


def test_our_own_files_come_back_as_they_arrived(tmp_path):
    random = np.random.default_rng(0)
    samples, stamps = random.normal(size=(500, 2)).astype(np.float32), random.normal(size=500).cumsum()
    signal = Signal("a <b> & c", 250.0, (Channel("G1", "ecog", "uV", "grid"), Channel("", "stim", bad=True)))
    markers = [Marker("<late>", -3.0), Marker("007", 99.0), Marker("猫", 1.0)]
    original = Recording(signal, 500, lambda a, b: Chunk(samples[a:b], stamps[a:b]), markers, [0, 123, 500])
    write_xdf(tmp_path / "run.xdf", original)
    recording = opened(tmp_path / "run.xdf")
    assert (recording.signal, recording.markers, recording.arrivals) == (signal, markers, [0, 123, 500])
    assert whole(recording).samples.tobytes() == samples.tobytes()
    assert whole(recording).stamps.tobytes() == stamps.tobytes()
    assert not recording.notes
