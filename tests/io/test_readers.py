import struct
from pathlib import Path

import mne
import numpy as np
import pytest
from scipy.io import savemat

from bci_zs.errors import InputError
from bci_zs.io.formats.readers import open_recording
from bci_zs.io.settings_file import load_settings
from bci_zs.online.channels import channel_gains
from bci_zs.stream import Marker

NOISE = np.random.default_rng(0).integers(-500, 500, (4, 100))


def opened(path, *overrides):
    return open_recording(path, load_settings(None, overrides))


def microvolts(recording):
    samples = recording.read(0, recording.n_samples).samples
    assert samples.flags.c_contiguous and samples.dtype == np.float32
    return samples * channel_gains(recording.signal, None)


def write_fif(path, annotations=(), first=0):
    info = mne.create_info(["G1", "G2", "EKG1", "STI"], 100.0, ["eeg", "eeg", "eeg", "stim"])
    raw = mne.io.RawArray(np.tile(NOISE, 5) * [[1e-6], [1e-6], [1e-6], [0]], info, first, verbose="error")
    raw.set_annotations(mne.Annotations(*zip(*annotations, strict=True)) if annotations else None)
    path.parent.mkdir(parents=True, exist_ok=True)
    raw.save(path, verbose="error")
    return path


def test_markers_count_from_the_first_sample_of_a_cropped_file(tmp_path):
    recording = opened(write_fif(tmp_path / "a.fif", [(1.5, 0, "cat")], first=700))
    assert (recording.markers, recording.arrivals) == ([Marker("cat", 1.5)], [150])
    assert [channel.type for channel in recording.signal.channels] == ["eeg", "eeg", "ecg", "stim"]
    np.testing.assert_allclose(microvolts(recording)[:100, :3], NOISE[:3].T, rtol=1e-6)


def test_splices_are_blanked_whatever_the_pieces(tmp_path):
    recording = opened(
        write_fif(tmp_path / "a.fif", [(0, 0, "boundary"), (1, 9e-3, "BAD boundary"), (3, 0, "cat")])
    )
    pieces = np.concatenate([recording.read(start, start + 50).samples for start in range(0, 500, 50)])
    assert np.argwhere(np.isnan(pieces)).tolist() == [[100, 0], [100, 1]]
    assert "1.00 s" in recording.notes[0]


@pytest.mark.parametrize(
    ("unit", "gain"),
    [("uV", 1), ("µV", 1), ("uv", 1), ("ÂµV", 1), ("uV\0", 1), ("mV", 1e3), ("V", 1e6), ("nV", 1e-3)],
)
def test_edf_units(write_edf, unit, gain):
    np.testing.assert_allclose(
        microvolts(opened(write_edf({"Cz": NOISE}, [unit])))[:, 0], gain * NOISE.ravel(), 1e-6
    )


def test_codes_on_a_channel_in_microvolts_stay_whole(write_edf):
    recording = opened(write_edf({"Cz": NOISE, "TRIG": NOISE % 8}, ["uV", "uV"]))
    assert recording.signal.channels[1].type == "stim"
    np.testing.assert_allclose(recording.read(0, 400).samples[:, 1], NOISE.ravel() % 8, atol=1e-5)


@pytest.mark.parametrize(
    "name",
    [
        "brainvision/testv2.vhdr",
        "eeglab/test_raw_2021.set",
        "edf/test.edf",
        "bdf/test.bdf",
        "blackrock/test_NEURALCD_raw.ns3",
        "blackrock/Test_anonymized.ns3",
    ],
)
def test_public_files_have_the_voltages_that_mne_gives(data, name):
    recording = opened(data / "formats" / name)
    with mne.use_log_level("error"):
        volts = mne.io.read_raw(data / "formats" / name).get_data().T
    columns = [channel.type != "stim" for channel in recording.signal.channels]
    np.testing.assert_allclose(microvolts(recording)[:, columns], 1e6 * volts[:, columns], rtol=1e-6)


def test_edf_with_pauses_keeps_markers_on_their_samples(write_edf):
    notes = ["+0\x14\x14", "+1\x14\x14", "+60\x14\x14\0+60.5\x14café\x14", "+61\x14\x14"]
    recording = opened(write_edf({"Cz": NOISE}, ["uV"], notes, kind="EDF+D"))
    assert (recording.markers, recording.arrivals) == ([Marker("café", 60.5)], [250])
    assert recording.read(199, 201).stamps == pytest.approx([1.99, 60])


def test_a_cut_off_edf_states_its_loss(write_edf):
    path = write_edf({"Cz": NOISE}, ["uV"])
    path.write_bytes(path.read_bytes()[:-250])
    assert opened(path).n_samples == 200
    assert "last 2 s" in opened(path).notes[0]


def test_biosemi_state_bits_are_no_triggers(write_edf):
    status = np.repeat([0x110000, 0x110007, 0x100000, 0x100000], 100).reshape(4, 100)
    recording = opened(write_edf({"Cz": NOISE, "Status": status}, ["uV", "Boolean"], name="run.bdf"))
    assert recording.read(0, 400).samples[::100, 1].tolist() == [0, 7, 0, 0]


def test_bci2000_gains_labels_and_a_code_that_straddles_bytes(tmp_path):
    text = (
        "\r\n[ State Vector Definition ]\r\nStimulusCode 10 0 0 5\r\n[ Parameter Definition ]\r\n"
        "Source int SamplingRate= 0.5kHz 256 1 % // rate\r\nSource list ChannelNames= 2 G%201 G2 // names\r\n"
        "Source floatlist SourceChOffset= 2 10 0 0 % %\r\n"
        "Source floatlist SourceChGain= { a b } 0.5muV 2mV\r\n\r\n"
    )
    first = "BCI2000V= 1.1 HeaderLen= {:5} SourceCh= 2 StatevectorLen= 2 DataFormat= int32"
    header = first.format(len(first.format(0) + text)) + text
    frames = b"".join(struct.pack("<iiH", 14, 3, code << 5 | 0x801F) for code in [0, 600, 600, 0, 2])
    (tmp_path / "run.dat").write_bytes(header.encode() + frames)
    recording = opened(tmp_path / "run.dat")
    assert [channel.name for channel in recording.signal.channels] == ["G 1", "G2"]
    assert microvolts(recording).tolist() == [[2, 6000]] * 5
    assert recording.markers == [Marker("600", 0.002), Marker("2", 0.008)]


@pytest.mark.filterwarnings("ignore:Data type alias")  # inside neo
@pytest.mark.xfail(
    np.lib.NumpyVersion(np.__version__) >= "2.5.0",
    reason="neo, the reference, uses a dtype spelling that NumPy has dropped",
    raises=TypeError,
)
def test_public_bci2000_files_read_as_in_neo(data):
    from neo.rawio.bci2000rawio import BCI2000RawIO

    for name, gain in [("P3SpellerS001R01.dat", 0.033), ("eeg3_1.dat", 0.019)]:  # their SourceChGain
        path = data / "formats" / "bci2000" / name
        reader = BCI2000RawIO(str(path))
        reader.parse_header()
        counts = reader.get_analogsignal_chunk(stream_index=0)
        np.testing.assert_allclose(microvolts(opened(path)), counts * gain, rtol=1e-6)


def test_public_gdf_in_microvolts_is_not_taken_for_volts(data):
    assert 1 < microvolts(opened(data / "formats" / "gdf" / "sample.gdf")).std() < 100


@pytest.mark.parametrize(("version", "ticks_hz"), [(2, 30_000), (3, 10**9)])
def test_blackrock_with_markers_in_the_nev_file(tmp_path, version, ticks_hz):
    name = b"NEURALCD" if version == 2 else b"BRSMPGRP"
    header = struct.pack("<8s2BI272xII8HI", name, version, 3, 380, 30, ticks_hz, 2020, 1, 0, 1, *[0] * 4, 1)
    header += struct.pack("<2sH16s2B4h16s20x", b"CC", 1, b"G1", 1, 1, -400, 400, -100, 100, b"uV")
    if version == 2:
        body = struct.pack("<BII", 1, 3000, 400) + NOISE.astype("<i2").tobytes()
    else:
        body = b"".join(
            struct.pack("<BQIh", 1, (100 + n) * 10**6, 1, count) for n, count in enumerate(NOISE.flat)
        )
    (tmp_path / "run.ns2").write_bytes(header + body)
    nev = struct.pack("<8s2BHIII", b"NEURALEV", version, 3, 0, 336, 104, ticks_hz).ljust(336, b"\0")
    for time, electrode, value in [(0.2, 0, 7), (0.21, 0, 0), (0.3, 5, 99)]:
        nev += struct.pack(
            "<I3H94x" if version == 2 else "<Q3H90x", round(time * ticks_hz), electrode, 1, value
        )
    (tmp_path / "run.nev").write_bytes(nev)
    recording = opened(tmp_path / "run.ns2")
    assert (recording.markers, recording.arrivals) == ([Marker("7", pytest.approx(0.1))], [100])
    assert (recording.signal.rate_hz, recording.read(100, 101).stamps[0]) == (1000, pytest.approx(0.1))
    np.testing.assert_allclose(microvolts(recording)[:, 0], NOISE.ravel() / 4, rtol=1e-6)


@pytest.mark.parametrize("kind", ["fif", "set"])
def test_epochs_lie_end_to_end_with_a_marker_at_each_time_zero(tmp_path, kind):
    labels, path = ["cat", "dog", "cat", "dog"], tmp_path / f"a-epo.{kind}"
    if kind == "fif":
        events = np.array([[900 * number, 0, 1 + number % 2] for number in range(4)])
        info = mne.create_info(["Cz", "Pz"], 100.0, "eeg")
        values = NOISE[:, None].repeat(2, axis=1) * 1e-6
        mne.EpochsArray(values, info, events, -0.2, {"cat": 1, "dog": 2}, verbose="error").save(
            path, verbose="error"
        )
    else:
        cells = [(np.array(["cue", label], object), np.array([-100, 0], object)) for label in labels]
        fields = {"nbchan": 2, "trials": 4, "pnts": 100, "srate": 100.0, "xmin": -0.2, "xmax": 0.79}
        fields |= {"data": np.array([NOISE.T, NOISE.T], np.float32), "event": []}
        fields |= {"chanlocs": np.array([("Cz",), ("Pz",)], [("labels", object)])}
        savemat(path, fields | {"epoch": np.array(cells, [("eventtype", object), ("eventlatency", object)])})
    recording = opened(path)
    assert [marker.text for marker in recording.markers] == labels
    assert recording.arrivals == [20, 120, 220, 320]
    assert recording.read(0, 400).stamps[20::100] == pytest.approx(
        [marker.time for marker in recording.markers]
    )
    np.testing.assert_allclose(
        recording.read(150, 310).samples[:, 1], NOISE.ravel()[150:310] * 1e-6, rtol=1e-6
    )
    assert "do not fit" not in recording.notes[0]
    assert "epoch.stop_s" in opened(path, "epoch.stop_s=0.9").notes[0]


@pytest.mark.parametrize(("delimiter", "decimal"), [(",", "."), (";", ","), ("\t", ".")])
def test_csv_with_a_gap_and_held_markers(tmp_path, delimiter, decimal):
    marks = {10: "1.0", 20: "007", 21: "007", 30: "NA"}
    rows = [["Time (ms)", "Cz (mV)", "Marker0"]]
    rows += [
        [f"{row * 1000 / 256.2 + 900 * (row > 300):.1f}", f"{row}.5", marks.get(row, "0")]
        for row in range(600)
    ]
    lines = [delimiter.join(cell.replace(".", decimal) for cell in row) for row in rows]
    (tmp_path / "run.csv").write_text("\n".join(["My run", "", *lines]), encoding="utf-8-sig")
    recording = opened(tmp_path / "run.csv")
    assert recording.signal.rate_hz == 256
    assert [marker.text for marker in recording.markers] == ["1", "007", "NA"]
    assert recording.arrivals == [10, 20, 30]
    np.testing.assert_array_equal(microvolts(recording)[:, 0], 1000 * np.arange(0.5, 600))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name,size\ncat,1\n", "no column called 'timestamps'"),
        ("time,Cz\n0,1\n\n1,x\n", "Row 4, column 'Cz'"),
    ],
)
def test_csv_messages(tmp_path, text, message):
    (tmp_path / "run.csv").write_text(text, encoding="utf-8")
    with pytest.raises(InputError, match=message):
        opened(tmp_path / "run.csv")


def test_half_a_last_row_is_left_out(tmp_path):
    (tmp_path / "run.csv").write_text(",time,Cz\n0,100.00,1\n1,100.01,2\n2,10", encoding="utf-8")
    recording = opened(tmp_path / "run.csv")
    assert (microvolts(recording).tolist(), recording.signal.rate_hz) == ([[1], [2]], 100)
    assert "cut off" in recording.notes[0]


def test_bids_sidecars(tmp_path):
    path = write_fif(tmp_path / "sub-1" / "ieeg" / "sub-1_task-a_run-2_ieeg.fif", [(1, 0, "S 1")])
    (tmp_path / "dataset_description.json").touch()
    events = "onset\tduration\ttrial_type\tvalue\tword\n2.5\t1\tn/a\t2\tdog\n1\t1\tpicture\t1\tcat\n"
    events += "n/a\t1\tx\t3\tx\n"
    (tmp_path / "task-a_events.tsv").write_text(events, encoding="utf-8")
    (tmp_path / "task-b_events.tsv").touch()
    channels = "name\ttype\tstatus\tgroup\ng2\tSEEG\tbad\tn/a\nG1\tECOG\tgood\tgrid\n"
    path.with_name("sub-1_task-a_channels.tsv").write_text(channels, encoding="utf-8")
    recording = opened(path)
    described = [(channel.type, channel.bad, channel.group) for channel in recording.signal.channels]
    assert described == [("ecog", False, "grid"), ("seeg", True, ""), ("ecg", False, ""), ("misc", False, "")]
    assert (recording.markers, recording.arrivals) == ([Marker("picture", 1), Marker("2", 2.5)], [100, 250])
    assert [marker.text for marker in opened(path, "markers.map.1=cat").markers] == ["1", "2"]
    assert [marker.text for marker in opened(path, "markers.column=Word").markers] == ["cat", "dog"]


@pytest.mark.parametrize(
    "suffix", ["xdf", "xdfz", "edf", "bdf", "gdf", "vhdr", "set", "fif", "ns5", "dat", "csv", "eeg", "x"]
)
@pytest.mark.parametrize("content", [b"", b"hello\n", NOISE.tobytes()], ids=["empty", "text", "noise"])
def test_a_file_that_is_no_recording_gets_a_message_with_its_name(tmp_path, suffix, content):
    (tmp_path / f"wrong.{suffix}").write_bytes(content)
    with pytest.raises(InputError, match=f"wrong.{suffix}"):
        opened(tmp_path / f"wrong.{suffix}")


def test_a_cut_off_fif_gives_its_whole_part_and_says_so(tmp_path):
    path = write_fif(tmp_path / "a.fif")
    path.write_bytes(path.read_bytes()[:-2500])
    recording = opened(path)
    assert len(microvolts(recording)) == recording.n_samples == 300
    assert "cut off" in recording.notes[0]


def test_cut_off_epochs_get_a_message(tmp_path):
    path, info = tmp_path / "a-epo.fif", mne.create_info(["Cz"], 100.0, "eeg")
    mne.EpochsArray(np.ones((40, 1, 100)), info, verbose="error").save(path, verbose="error")
    path.write_bytes(path.read_bytes()[:-5001])
    with pytest.raises(InputError, match=r"a-epo\.fif is damaged, cut off"):
        microvolts(opened(path))


def test_events_as_a_person_or_another_program_names_them(tmp_path, monkeypatch):
    path = write_fif(tmp_path / "sub-1" / "eeg" / "sub-1_task-a_run-2_eeg.fif")
    (tmp_path / "dataset_description.json").touch()
    events = "Onset\tTrial Type\tValue\n1\tcat\t1\n\tdog\t2\n"
    (tmp_path / "task-a_run-02_events.tsv").write_text(events, encoding="utf-8")
    monkeypatch.chdir(path.parent)
    recording = opened(Path("../eeg", path.name))
    assert recording.markers == [Marker("cat", 1)]
    assert "no onset are left out: 3" in recording.notes[-1]
