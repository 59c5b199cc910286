import mne
import numpy as np
import pytest

from bci_zs.errors import InputError
from bci_zs.io.fif_writer import write_fif
from bci_zs.io.tables.attributes import read_attributes
from calibration.practice import simulated_recording


def test_mne_reads_back_the_samples_and_markers(tmp_path):
    recording = simulated_recording(read_attributes(), ["cat", "saw"], 2, 5, 500.6, 1.0)
    write_fif(tmp_path / "session.fif", recording)
    raw = mne.io.read_raw_fif(tmp_path / "session.fif", verbose="error")
    assert raw.ch_names == ["G1", "G2", "G3", "G4", "G5"]
    assert "simulated" in raw.info["description"]
    samples = recording.read(0, recording.n_samples).samples
    np.testing.assert_allclose(raw.get_data("ecog", units="uV").T, samples, rtol=1e-6)
    assert list(raw.annotations.description) == [marker.text for marker in recording.markers]
    assert raw.time_as_index(raw.annotations.onset, use_rounding=True).tolist() == recording.arrivals


def test_more_than_one_file_can_hold_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"Write \.xdf"):
        write_fif(tmp_path / "session.fif", simulated_recording(read_attributes(), rate_hz=30_000))
    assert not list(tmp_path.iterdir())
