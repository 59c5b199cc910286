import json
import sys

import numpy as np
import pytest
import pyxdf

from bci_zs.errors import InputError
from bci_zs.io.recorder import Recorder, new_recording_path
from bci_zs.stream import Chunk, Marker
from tests.made_up import signal_of
from tests.senders import until

SIGNAL = signal_of(["<b>&", "Ü2"], name="amp & <co>")


def chunk(start, stop, dtype=np.float32):
    """Each sample carries its index, so any loss shows."""
    index = np.arange(start, stop)
    return Chunk(np.column_stack([index, -index]).astype(dtype), 50 + index / 500)


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.int16, np.int32])
def test_pyxdf_reads_back_samples_markers_and_events(tmp_path, caplog, dtype):
    event = {"event": "rejected", "trial": 1, "onset": 50.1, "label": "</a>猫", "reason": "none"}
    with Recorder(tmp_path / "new" / "a.xdf", SIGNAL, dtype) as recorder:
        for entry in (
            chunk(0, 7, dtype),
            chunk(7, 300, dtype),
            Marker("</a>猫", 50.1),
            event,
            chunk(300, 1000, dtype),
        ):
            recorder.add(entry)
    (signal, markers, events), _ = pyxdf.load_xdf(recorder.path, dejitter_timestamps=False)
    assert not [record for record in caplog.records if record.levelname in ("WARNING", "ERROR")]
    np.testing.assert_array_equal(signal["time_series"], chunk(0, 1000, dtype).samples, strict=True)
    np.testing.assert_array_equal(signal["time_stamps"], chunk(0, 1000).stamps)
    assert signal["info"]["name"] == ["amp & <co>"]
    assert [each["label"] for each in signal["info"]["desc"][0]["channels"][0]["channel"]] == [
        ["<b>&"],
        ["Ü2"],
    ]
    assert signal["footer"]["info"]["sample_count"] == ["1000"]
    assert (markers["time_series"], markers["time_stamps"].tolist()) == ([["</a>猫"]], [50.1])
    assert json.loads(events["time_series"][0][0]) == event
    assert sys.platform == "win32" or recorder.path.stat().st_mode & 0o777 == 0o600


def test_a_recording_is_never_overwritten(tmp_path):
    first = new_recording_path(tmp_path)
    first.write_text("precious")
    assert new_recording_path(tmp_path) != first
    with pytest.raises(InputError, match="never overwritten"):
        Recorder(first, SIGNAL)
    assert first.read_text() == "precious"


def test_a_full_disk_is_reported_and_the_file_stays_whole(tmp_path):
    resource = pytest.importorskip("resource")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    with Recorder(tmp_path / "a.xdf", SIGNAL) as recorder:
        recorder.add(chunk(0, 1000))
        until(lambda: recorder.path.stat().st_size > 17_000)
        resource.setrlimit(resource.RLIMIT_FSIZE, (2**22, limits[1]))
        try:
            recorder.add(chunk(1000, 300_000))
            assert "Nothing is being recorded" in until(lambda: recorder.problem)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        recorder.add(chunk(300_000, 301_000))
        until(lambda: not recorder.problem)
    signal = pyxdf.load_xdf(recorder.path, dejitter_timestamps=False)[0][0]
    assert signal["time_series"][:, 0].tolist() == [*range(1000), *range(300_000, 301_000)]
