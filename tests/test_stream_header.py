import numpy as np
import pytest

from bci_zs.stream import Channel, Signal
from bci_zs.stream_header import (
    is_marker_stream,
    marker_texts,
    signal_from_xml,
    signal_to_xml,
    type_from_label,
)


def info(count, desc, kind="EEG"):
    fields = f"<name>amp</name><type>{kind}</type><channel_count>{count}</channel_count>"
    return f"<info>{fields}<nominal_srate>500.0</nominal_srate>{desc}</info>"


def test_channels_survive_xml():
    signal = Signal("amp", 500.0, (Channel("<G1> & 猫", "ecog", "µV", "grid", True), Channel("", "stim")))
    assert signal_from_xml(info(2, signal_to_xml(signal))) == signal


def test_channels_that_are_not_described_take_the_type_of_the_stream():
    desc = "<desc><channels><channel><name>G1</name><type>data</type></channel></channels></desc>"
    assert signal_from_xml(info(2, desc, "ECoG")).channels == (Channel("G1", "ecog"), Channel("", "ecog"))


def test_labels_give_away_types_but_electrodes_stay():
    types = {"TRIGGER": "stim", "EKGL": "ecg", "VEOGu": "eog", "Right AUX": "misc"}
    types |= dict.fromkeys(["EEG Fp1-Ref", "ACC3", "PD2", "STI4", "Temp1"], "eeg")
    assert {label: type_from_label(label) for label in types} == types


@pytest.mark.parametrize(
    ("stream", "expected"),
    [
        (("BCI", "string", 10.0, 2), True),
        (("Markers", "int32", 500.0, 1), True),
        (("", "float32", 0.0, 1), True),
        (("EEG", "float32", 0.0, 1), False),
        (("data", "int32", 1.0, 1), False),
        (("EEG+Markers", "float32", 500.0, 33), False),
    ],
)
def test_which_streams_are_markers(stream, expected):
    assert is_marker_stream(*stream) == expected


@pytest.mark.parametrize(
    ("sample", "texts"),
    [
        ([np.float32(7), 7, b" 7"], ["7"]),
        (["", np.nan, "007"], ["007"]),
        ([np.float32(2**24)], ["16777216"]),
        ([0], ["0"]),
        ([0, 3], ["3"]),
        ([3, 12], ["3"]),
        (["hammer", "12", "left"], ["hammer", "left"]),
        (["12", "hammer"], ["12", "hammer"]),
    ],
)
def test_a_sample_gives_its_first_code_and_every_word(sample, texts):
    assert marker_texts(sample) == texts
