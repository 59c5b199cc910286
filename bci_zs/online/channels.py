"""Which columns of a signal a model reads, and in what units."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from bci_zs.dsp.filters import FEATURE_RATE_HZ
from bci_zs.errors import InputError, listing
from bci_zs.limits import MAX_RATE_HZ, MIN_RATE_HZ
from bci_zs.names import name_key
from bci_zs.stream import Signal
from bci_zs.stream_header import check_channel_count

RATE_TOLERANCE = 0.01
PREFIXES = {"": 1e6, "m": 1e3, "milli": 1e3, "u": 1.0, "μ": 1.0, "micro": 1.0, "n": 1e-3, "nano": 1e-3}
UNIT = re.compile(rf"(\d*\.?\d+(?:e-?\d+)?)? ?({'|'.join(PREFIXES)}) ?v(?:olts?)?")
POWERS_OF_TEN = {"0": "V", "-3": "mV", "-6": "uV"}  # how MNE-LSL declares units


def unique_names(labels: Sequence[str]) -> list[str]:
    """A name for each channel: its label, numbered if repeated, or its position if it has none."""
    seen: Counter[str] = Counter()
    names = []
    for position, label in enumerate(labels, 1):
        name = label.strip() or f"Ch{position}"
        seen[name_key(name)] += 1
        names.append(name if seen[name_key(name)] == 1 else f"{name} #{seen[name_key(name)]}")
    return names


def channel_names(signal: Signal) -> list[str]:
    return unique_names([channel.name for channel in signal.channels])


def find_channels(signal: Signal, names: Sequence[str], needed_by: str) -> np.ndarray:
    """The column of each name."""
    present = channel_names(signal)
    columns = {name_key(name): column for column, name in enumerate(present)}
    if missing := [name for name in names if name_key(name) not in columns]:
        raise InputError(
            f"{signal.name} lacks channels that {needed_by} needs: {listing(missing)}. "
            f"It has {listing(present)}."
        )
    return np.array([columns[name_key(name)] for name in names], int)


def match_channels(signal: Signal, labels: Sequence[str], columns: np.ndarray, rate_hz: float) -> np.ndarray:
    """Where `signal` has the `columns` of the amplifier that was trained on: by name if both have names."""
    both_resampled = min(signal.rate_hz, rate_hz) > FEATURE_RATE_HZ
    if not both_resampled and abs(signal.rate_hz / rate_hz - 1) > RATE_TOLERANCE:
        raise InputError(f"{signal.name} runs at {signal.rate_hz:g} Hz, but the model needs {rate_hz:g} Hz.")
    if any(labels) and signal.labelled:
        names = unique_names(labels)
        return find_channels(signal, [names[column] for column in columns], "the model")
    if len(signal.channels) != len(labels):
        raise InputError(
            f"{signal.name} has {len(signal.channels)} channels, but the model needs {len(labels)}, "
            "and there are no labels to match them by."
        )
    return columns


def check_limits(name: str, rate_hz: float, n_channels: int) -> None:
    """Refuse a signal that cannot be decoded, before memory is spent on it."""
    check_channel_count(name, n_channels)
    if not MIN_RATE_HZ <= rate_hz <= MAX_RATE_HZ:
        raise InputError(
            f"{name} runs at {rate_hz:g} Hz. Decoding needs {MIN_RATE_HZ:g} to {MAX_RATE_HZ:g} Hz."
        )


def microvolts(unit: str) -> float | None:
    """Microvolts in one `unit`, such as "V", "millivolts" or "0.25 µV". None if it is no voltage."""
    match = UNIT.fullmatch(name_key(POWERS_OF_TEN.get(unit, unit)))
    return float(match[1] or 1) * PREFIXES[match[2]] if match else None


def channel_gains(signal: Signal, unit: str | None) -> np.ndarray:
    """What turns each channel into microvolts. Channels of unknown unit stay as they are."""
    if unit is not None and not microvolts(unit):
        raise InputError(f"signal.unit is {unit!r}; give a voltage such as V, mV, uV or '0.25 uV'.")
    return np.array([microvolts(unit or channel.unit) or 1.0 for channel in signal.channels])
