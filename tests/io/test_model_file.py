import json

import numpy as np
import pytest

from bci_zs import InputError, load_model
from bci_zs.io.model_file import HEADER, save_model
from tests.made_up import feed, session, trained


@pytest.fixture
def path(toy_model, tmp_path):
    save_model(toy_model, tmp_path / "model")
    return tmp_path / "model"


def rewrite(path, change):
    with np.load(path) as archive:
        arrays = dict(archive)
    change(arrays)
    with path.open("wb") as file:
        np.savez(file, **arrays)


def test_a_saved_model_decodes_the_same(toy_model, path):
    loaded = load_model(str(path))
    assert feed(loaded.start(), *session()) == feed(toy_model.start(), *session())
    assert (loaded.settings, loaded.summary) == (toy_model.settings, toy_model.summary)
    assert loaded.layout.bands_hz == toy_model.layout.bands_hz


def test_training_twice_gives_the_same_bytes(path):
    before = path.read_bytes()
    save_model(trained(), path)
    assert path.read_bytes() == before


def test_a_model_overwrites_no_other_file(toy_model, tmp_path):
    np.savez(tmp_path / "trials.npz", X=np.ones(3))
    with pytest.raises(InputError, match="is no model"):
        save_model(toy_model, tmp_path / "trials.npz")
    with pytest.raises(InputError, match="is not a model"):
        load_model(tmp_path / "trials.npz")


def test_a_newer_format_asks_for_an_upgrade(path):
    def newer(arrays):
        arrays[HEADER] = np.array(json.dumps(json.loads(arrays[HEADER].item()) | {"format": 99}).encode())

    rewrite(path, newer)
    with pytest.raises(InputError, match="newer version"):
        load_model(path)


@pytest.mark.parametrize("share", [0.01, 0.5, 0.99])
def test_a_cut_off_model_is_refused(path, share):
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(InputError, match="cut off"):
        load_model(path)


@pytest.mark.parametrize(
    "change",
    [
        lambda arrays: arrays.pop("origin.levels"),
        lambda arrays: arrays.update({"origin.levels": np.ones((2, 3))}),
        lambda arrays: arrays.update({"origin.columns": arrays["origin.columns"] + 5}),
        lambda arrays: arrays.update({"origin.groups": np.zeros(99, int)}),
        lambda arrays: arrays.update({"band_mean": np.ones(3)}),
    ],
)
def test_parts_that_do_not_fit_together_are_refused(path, change):
    rewrite(path, change)
    with pytest.raises(InputError, match="damaged"):
        load_model(path)
