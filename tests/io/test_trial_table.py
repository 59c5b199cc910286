import zipfile

import numpy as np
import pytest

from bci_zs.errors import InputError
from bci_zs.io import archive
from bci_zs.io.trial_table import read_trial_table

GOOD = {"X": np.arange(6.0).reshape(3, 2), "labels": np.array(["007", "NA", "007"])}


@pytest.fixture
def saved(tmp_path):
    def save(**changes):
        np.savez_compressed(tmp_path / "trials.npz", **GOOD | changes)
        return tmp_path / "trials.npz"

    return save


@pytest.mark.parametrize("labels", [[1.0, 2.0, 1.0], [[1], [2], [1]], [b"1", b" 2", b"1"]])
def test_labels_become_text_and_blocks_numbers(saved, labels):
    table = read_trial_table(saved(labels=labels, blocks=["b", "a", "b"]))
    assert (table.labels.tolist(), table.blocks.tolist()) == (["1", "2", "1"], [1, 0, 1])
    assert table.features.dtype == np.float32


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"labels": GOOD["labels"].astype(object)}, "'labels' .* pickled"),
        ({"labels": ["a", "b"]}, "3 trials"),
        ({"labels": ["a", "", "b"]}, "Trial 2"),
        ({"blocks": [1, np.nan, 2]}, r"blocks\[1\]"),
        ({"X": [[1, 2], [3, np.nan], [5, 6]]}, r"X\[1, 1\]"),
        ({"X": np.zeros(3)}, "trials × features"),
        ({"voxels": np.zeros((3, 3))}, r"shape \(2, 3\)"),
    ],
)
def test_messages(saved, changes, message):
    with pytest.raises(InputError, match=message):
        read_trial_table(saved(**changes))


def test_damage_anywhere_is_a_message_or_harmless(saved):
    path = saved()
    content = path.read_bytes()
    for place in range(0, len(content), 7):
        path.write_bytes(content[:place])
        with pytest.raises(InputError):
            read_trial_table(path)
        path.write_bytes(content[:place] + bytes([content[place] ^ 0x55]) + content[place + 1 :])
        try:
            table = read_trial_table(path)
        except InputError:
            continue
        np.testing.assert_array_equal(table.features, GOOD["X"])


def test_sizes_are_checked_before_memory_is_spent(saved, tmp_path, monkeypatch):
    with zipfile.ZipFile(tmp_path / "claims.npz", "w") as file, file.open("X.npy", "w") as member:
        np.lib.format.write_array_header_1_0(
            member, {"descr": "<f8", "fortran_order": False, "shape": (10**12,)}
        )
    with pytest.raises(InputError, match="shorter than its shape"):
        read_trial_table(tmp_path / "claims.npz")
    monkeypatch.setattr(archive, "MAX_UNPACKED_BYTES", 100)
    with pytest.raises(InputError, match="the limit"):
        read_trial_table(saved())
