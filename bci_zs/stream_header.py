"""What the XML header of an LSL stream means, whether it arrives live or in an XDF file."""

import math
import re
from collections.abc import Iterable
from numbers import Real
from typing import Any
from xml.etree import ElementTree

from bci_zs.errors import InputError
from bci_zs.limits import MAX_CHANNELS
from bci_zs.names import name_key
from bci_zs.stream import NEURAL_TYPES, TRIGGER, Channel, Signal

_MARKER_TYPE = re.compile("marker|event|trigger|stim|annotation")
_TRIGGER_WORDS = {"stim", "sti", "trig", "trg", "trigger", "triggers", "marker", "markers", "event", "status"}
_MISC_WORDS = {
    "misc", "aux", "other", "ref", "acc", "accel", "accelerometer", "gyro", "gyroscope", "counter",
    "timestamp", "battery", "impedance", "ppg", "gsr", "eda", "resp", "temp", "audio", "pd", "photodiode",
    "eyegaze", "gaze", "pupil", "sysclock", "adc", "dac",
}  # fmt: skip
_OTHER_TYPES = {"eog": "eog", "heog": "eog", "veog": "eog", "ecg": "ecg", "ekg": "ecg", "emg": "emg"}
_OTHER_TYPES |= dict.fromkeys(_MISC_WORDS, "misc")
_ALSO_ELECTRODES = {"ref", "acc", "pd", "temp", "sti", "adc", "dac", "eda"}  # as in "Fp1-Ref" or "ACC3"
_BODY_LABEL = re.compile("[hvlr]?(eog|ecg|ekg|emg)[a-z]{0,2}")
_NUMBER = re.compile(r"-?[\d.]+")
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def channel_type(word: str, default: str = "eeg") -> str:
    """mne's word for a channel type as LSL or BIDS spells it; `default` for a word that says nothing."""
    key = name_key(word)
    if key in NEURAL_TYPES:
        return key
    return TRIGGER if key in _TRIGGER_WORDS else _OTHER_TYPES.get(key, default)


def type_from_label(label: str, default: str = "eeg") -> str:
    """The type that a label such as "TRIGGER", "EKG2" or "Right AUX" gives away, or else `default`."""
    for word in re.findall(r"[^\W\d_]+", name_key(label)):
        body = _BODY_LABEL.fullmatch(word)
        kind = channel_type(body[1] if body else word, default="")
        if kind and kind not in NEURAL_TYPES and word not in _ALSO_ELECTRODES:
            return kind
    return default


def is_marker_stream(type: str, format: str, rate_hz: float, channels: int) -> bool:
    """Text is always markers. Numbers are if the type says so, or if one or two channels come irregularly."""
    if format == "string" or (_MARKER_TYPE.search(name_key(type)) and (rate_hz == 0 or channels <= 8)):
        return True
    return rate_hz == 0 and channels <= 2 and name_key(type) not in NEURAL_TYPES | _OTHER_TYPES.keys()


def value_text(value: Any) -> str:
    """A label or code as text: 7, 7.0 and b"7" all give "7"."""
    if isinstance(value, bytes):
        value = value.decode("utf-8", errors="replace")
    if isinstance(value, str):
        return value.strip()
    return str(math.floor(value)) if isinstance(value, Real) and float(value).is_integer() else str(value)


def marker_texts(sample: Iterable[object]) -> list[str]:
    """The markers in one sample of a marker stream, without blanks, NaN or repeats.

    A number that follows a marker is a trial count or a time, and must not be taken for a code.
    """
    texts = [text for value in sample if value == value and (text := value_text(value))]
    first = next((place for place, text in enumerate(texts) if text != "0"), 0)
    words = (text for text in texts[first + 1 :] if not _NUMBER.fullmatch(text))
    return list(dict.fromkeys([*texts[first : first + 1], *words]))


def check_channel_count(source: object, count: int) -> None:
    """Refuse a header's channel count before memory is spent on it."""
    if count > MAX_CHANNELS:
        raise InputError(f"{source} has {count} channels, and the limit is {MAX_CHANNELS}.")


def signal_from_xml(xml: str | bytes) -> Signal:
    """The signal that a stream's <info> element describes. Channels that it leaves out have no name."""
    info = ElementTree.fromstring(xml)
    name, count = _text(info, "name"), int(_text(info, "channel_count"))
    check_channel_count(f"The stream '{name}'", count)
    default = channel_type(_text(info, "type"))
    elements = info.findall("desc/channels/channel") or info.findall("desc/channel")
    channels = [_channel(element, default) for element in elements[:count]]
    channels += [Channel("", default)] * (count - len(channels))
    return Signal(name, float(_text(info, "nominal_srate") or 0), tuple(channels))


def signal_to_xml(signal: Signal) -> str:
    """The <desc> element from which `signal_from_xml` gets the same channels back."""
    desc = ElementTree.Element("desc")
    channels = ElementTree.SubElement(desc, "channels")
    for channel in signal.channels:
        element = ElementTree.SubElement(channels, "channel")
        fields = {"label": channel.name, "type": channel.type, "unit": channel.unit, "group": channel.group}
        for tag, text in (fields | {"status": "bad" if channel.bad else ""}).items():
            if text:
                ElementTree.SubElement(element, tag).text = _NOT_XML.sub("\ufffd", text)
    return ElementTree.tostring(desc, encoding="unicode")


def _channel(element: ElementTree.Element, default: str) -> Channel:
    label = _text(element, "label") or _text(element, "name")
    kind = channel_type(_text(element, "type"), default)
    return Channel(
        name=label,
        type=type_from_label(label) if kind == "eeg" else kind,
        unit=_text(element, "unit"),
        group=_text(element, "group"),
        bad=name_key(_text(element, "status")) == "bad",
    )


def _text(element: ElementTree.Element, tag: str) -> str:
    return (element.findtext(tag) or "").strip()
