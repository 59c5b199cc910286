import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from bci_zs.errors import InputError
from bci_zs.io.tables.attributes import read_attributes
from bci_zs.simulation import PAPER_CLASSES
from calibration.protocol import Presentation, Protocol, cue, default_classes, duration_text, find_pictures

CLASSES = tuple("abcdefgh")


def present(presentation, start, stop):
    """The (time, stimulus) of each onset."""
    onsets = []
    for now in np.arange(start, stop, 0.01):
        if presentation.advance(now):
            presentation.shown(now)
            onsets.append((now, presentation.stimulus))
    return onsets


def test_the_default_is_the_papers_half_hour():
    shown, unseen = default_classes(tuple(read_attributes().index))
    protocol = Protocol(shown=shown, unseen=unseen)
    assert (set(shown), len(unseen), protocol.trials) == (set(PAPER_CLASSES), 20, 360)
    assert duration_text(protocol.trials * protocol.trial_s) == "30 min"


@given(st.integers(2, 300))
def test_default_classes_of_any_table_are_apart(size):
    shown, unseen = default_classes(tuple(map(str, range(size))))
    assert min(size, 8) <= len(shown) <= 60
    assert len(unseen) >= min(size - 8, 2)
    assert not set(shown) & set(unseen)


@given(st.integers(0, 2**31))
def test_each_block_shows_every_class_once(seed):
    cues = [cue(Protocol(seed=seed), CLASSES, trial) for trial in range(24)]
    blocks = [tuple(name for name, _ in cues[start : start + 8]) for start in (0, 8, 16)]
    assert all(tuple(sorted(block)) == CLASSES for block in blocks)
    assert len(set(blocks)) > 1
    assert all(3.5 <= fixation_s <= 4.5 for _, fixation_s in cues)


def test_timing_and_going_on_from_any_trial():
    whole = Presentation(Protocol(), CLASSES, total=16, paused=False)
    times, names = zip(*present(whole, 0, 100), strict=True)
    assert whole.finished
    assert len(names) == 16
    assert 4.5 <= np.diff(times).min() < np.diff(times).max() < 5.53
    rest = Presentation(Protocol(), CLASSES, total=16, done=11, paused=False)
    assert tuple(name for _, name in present(rest, 0, 100)) == names[11:]


def test_a_pause_lets_the_stimulus_finish_and_is_followed_by_a_whole_fixation():
    presentation = Presentation(Protocol(fixation_max_s=3.5), CLASSES, paused=False)
    present(presentation, 0, 4)
    presentation.paused = True
    assert not present(presentation, 4, 4.4) and presentation.stimulus
    assert not present(presentation, 4.4, 20) and presentation.stimulus is None
    presentation.paused = False
    assert present(presentation, 20, 24)[0][0] == pytest.approx(23.5, abs=0.02)


def test_the_newest_edit_wins():
    protocol = Protocol(shown=("a", "b"), unseen=("c",))
    assert protocol.edited(unseen=("b", "c")).shown == ("a",)
    assert protocol.edited(shown=("a", "c")).unseen == ()
    assert protocol.edited(fixation_min_s=9).fixation_max_s == 9
    assert protocol.edited(fixation_max_s=1).fixation_min_s == 1


def test_pictures_are_found_by_name_and_checked(tmp_path):
    Image.new("RGB", (4, 4)).save(tmp_path / "Ice Cream.PNG")
    (tmp_path / "saw.jpg").write_text("no picture")
    assert find_pictures(tmp_path, ("ice cream",)) == {"ice cream": tmp_path / "Ice Cream.PNG"}
    with pytest.raises(InputError, match="no picture of cat"):
        find_pictures(tmp_path, ("cat",))
    with pytest.raises(InputError, match="cannot be read as a picture"):
        find_pictures(tmp_path, ("saw",))
    with pytest.raises(InputError, match="Cannot read the folder"):
        find_pictures(tmp_path / "absent", ("saw",))
