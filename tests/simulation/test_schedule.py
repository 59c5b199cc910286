import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bci_zs.errors import InputError
from bci_zs.io.tables.attributes import read_attributes
from bci_zs.simulation import PAPER_CLASSES
from bci_zs.simulation.amplifier import VirtualAmplifier
from bci_zs.simulation.schedule import Schedule

TABLE = read_attributes()


def test_the_default_is_the_papers_protocol():
    schedule = Schedule(VirtualAmplifier(TABLE), PAPER_CLASSES, 6)
    blocks = np.reshape([marker.text for marker in schedule.markers], (6, 60))
    assert (np.sort(blocks) == sorted(PAPER_CLASSES)).all()
    assert len({tuple(block) for block in blocks}) == 6
    gaps = np.diff([marker.time for marker in schedule.markers])
    assert 4.499 < gaps.min() < 4.6
    assert 5.4 < gaps.max() < 5.501


@given(st.lists(st.tuples(st.integers(0, 1200), st.integers(0, 300)), max_size=5))
def test_reads_in_any_order_equal_one_run_of_the_amplifier(spans):
    schedule = Schedule(VirtualAmplifier(TABLE, 4, 250), ["cat", "saw"], 3, interval_s=0.5)
    amplifier = VirtualAmplifier(TABLE, 4, 250)
    for text, time in schedule.markers:
        amplifier.show(text, round(time * 250))
    whole = amplifier.read(1500)
    for start, n in spans:
        samples, stamps = schedule.read(start, start + n)
        np.testing.assert_array_equal(samples, whole[start : start + n])
        np.testing.assert_allclose(stamps * 250, np.arange(start, start + n))


@pytest.mark.parametrize(("blocks", "interval_s"), [(0, 1), (10**9, 1), (1, 0), (1, float("inf"))])
def test_impossible_sessions_are_refused(blocks, interval_s):
    with pytest.raises(InputError, match="Cannot simulate"):
        Schedule(VirtualAmplifier(TABLE), PAPER_CLASSES, blocks, interval_s)
