"""Coloured noise whose density, in microvolts per √Hz, is the same at every sampling rate."""

import numpy as np

from bci_zs.jit import kernel

CORNERS_HZ = np.array([1.0, 8.0, 64.0, 512.0])
POWER_EXPONENT = 1.6
HIGH_GAMMA_HZ = (70.0, 150.0)


class Noise:
    """White noise through second-order `sections`, each (b0, b1, b2, a1, a2), independent in every column."""

    def __init__(self, sections: np.ndarray, columns: int, rng: np.random.Generator) -> None:
        self._sections = sections
        self._state = np.zeros((len(sections), 2, columns))
        self._rng = rng

    def read(self, n: int) -> np.ndarray:
        samples = self._rng.standard_normal((n, self._state.shape[2]), np.float32)
        _filter(samples, self._sections, self._state)
        return samples


def one_over_f(rate_hz: float, density: float) -> np.ndarray:
    """Sections for power that falls as 1/f^1.6, from `density` at 10 Hz to a floor above 2 kHz.

    Poles and zeros take turns along the frequency axis, and their staircase follows the slope.
    """
    zeros_hz = CORNERS_HZ * (CORNERS_HZ[1] / CORNERS_HZ[0]) ** (POWER_EXPONENT / 2)
    zeros, poles = np.exp(-2 * np.pi * np.stack([zeros_hz, CORNERS_HZ]) / rate_hz).reshape(2, -1, 2)
    sections = [[*np.poly(pair), *np.poly(under)[1:]] for pair, under in zip(zeros, poles, strict=True)]
    return _with_density(np.array(sections), rate_hz, 10.0, density)


def high_gamma(rate_hz: float, density: float) -> np.ndarray:
    """Sections for a band of 70 to 150 Hz, which moves down for an amplifier too slow to show it."""
    low, high = min(HIGH_GAMMA_HZ[0], 0.3 * rate_hz), min(HIGH_GAMMA_HZ[1], 0.48 * rate_hz)
    low_tan, high_tan = np.tan(np.pi * np.array([low, high]) / rate_hz)
    width, square = high_tan - low_tan, low_tan * high_tan
    below = np.array([2 * (square - 1), 1 - width + square]) / (1 + width + square)
    centre_hz = np.arctan(np.sqrt(square)) * rate_hz / np.pi
    return _with_density(np.array([[1, 0, -1, *below]] * 2), rate_hz, centre_hz, density)


def _with_density(sections: np.ndarray, rate_hz: float, at_hz: float, density: float) -> np.ndarray:
    delays = np.exp(-2j * np.pi * at_hz / rate_hz * np.arange(3))
    gain = abs(np.prod(sections[:, :3] @ delays / (1 + sections[:, 3:] @ delays[1:])))
    sections[0, :3] *= density * np.sqrt(rate_hz / 2) / gain
    return sections


@kernel
def _filter(samples: np.ndarray, sections: np.ndarray, state: np.ndarray) -> None:
    for i in range(len(samples)):
        row = samples[i]
        for section in range(len(sections)):
            b0, b1, b2, a1, a2 = sections[section]
            first, second = state[section, 0], state[section, 1]
            for column in range(len(row)):
                x = row[column]
                y = b0 * x + first[column]
                first[column] = b1 * x - a1 * y + second[column]
                second[column] = b2 * x - a2 * y
                row[column] = y
