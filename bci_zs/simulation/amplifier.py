"""A virtual ECoG amplifier: raw voltage that follows the classes it is shown."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from bci_zs.errors import InputError
from bci_zs.limits import MAX_CHANNELS
from bci_zs.simulation.brain import Brain, Response
from bci_zs.simulation.noise import Noise, high_gamma, one_over_f
from bci_zs.stream import Channel, Signal

if TYPE_CHECKING:
    from pandas import DataFrame

NAME = "bci-zs-simulated"
RATES_HZ = (160.0, 30_000.0)
STRIP_SHARES = {"ST": 1 / 4, "SO": 1 / 8}  # of the channels; the rest are the grid, G
MIN_STRIP = 8
MAINS_HZ = 60.0
HUM_MICROVOLTS = {1: 15.0, 2: 2.0, 3: 4.0, 5: 1.5}  # by harmonic
OFFSET_MICROVOLTS = 2000.0

# Microvolts per √Hz: the two kinds of background at 10 Hz, and high gamma at the peak of a usual burst.
OWN_DENSITY = 5.0
SHARED_DENSITY = 4.0
GAMMA_DENSITY = 2.0


class VirtualAmplifier:
    """`seed` fixes the participant and the electrodes, and `noise_seed` the session.

    The samples do not depend on how the reads are cut.
    """

    def __init__(
        self,
        attributes: DataFrame,
        channels: int = 64,
        rate_hz: float = 1000.0,
        seed: int = 0,
        noise_seed: int = 0,
    ) -> None:
        if not 2 <= channels <= MAX_CHANNELS:
            raise InputError(f"Cannot simulate {channels} channels; choose 2 to {MAX_CHANNELS}.")
        if not RATES_HZ[0] <= rate_hz <= RATES_HZ[1]:
            raise InputError(f"Cannot simulate {rate_hz:g} Hz; choose {RATES_HZ[0]:g} to {RATES_HZ[1]:g} Hz.")
        sizes = _group_sizes(channels)
        contacts = [(group, number + 1) for group, size in sizes.items() for number in range(size)]
        self.signal = Signal(
            NAME, rate_hz, tuple(Channel(f"{g}{number}", "ecog", "microvolts", g) for g, number in contacts)
        )
        self._group_sizes = list(sizes.values())
        self._brain = Brain(attributes, channels, rate_hz, seed)
        electrodes = np.random.default_rng([seed, 2])
        self._gains = electrodes.lognormal(0, 0.2, channels).astype(np.float32)
        self._hum_gains = electrodes.lognormal(0, 0.5, channels).astype(np.float32)
        self._offsets = electrodes.normal(0, OFFSET_MICROVOLTS, channels).astype(np.float32)
        self._session = [seed, 3, noise_seed]
        self.rewind()

    def rewind(self) -> None:
        """Go back to the first sample, with nothing shown."""
        rate_hz = self.signal.rate_hz
        own, shared, gamma = np.random.default_rng(self._session).spawn(3)
        self.position = 0  # the index of the next sample
        self._shown: list[tuple[int, Response]] = []
        self._own = Noise(one_over_f(rate_hz, OWN_DENSITY), len(self.signal.channels), own)
        self._shared = Noise(one_over_f(rate_hz, SHARED_DENSITY), len(self._group_sizes), shared)
        self._gamma = Noise(high_gamma(rate_hz, GAMMA_DENSITY), len(self._brain.tuned), gamma)

    def show(self, name: str, at_sample: int) -> None:
        """Start the response to a class. If `at_sample` was read already, what is left of it follows."""
        trial = np.random.default_rng([*self._session, 1, abs(at_sample)])
        self._shown.append((at_sample, self._brain.respond(name, trial)))

    def read(self, n: int) -> np.ndarray:
        """The next (n, channels) samples, as float32 microvolts."""
        samples = self._own.read(n)
        self._add_responses(samples)
        samples *= self._gains
        samples += np.repeat(self._shared.read(n), self._group_sizes, axis=1)
        samples += self._hum(n)[:, None] * self._hum_gains
        samples += self._offsets
        self.position += n
        return samples

    def _add_responses(self, samples: np.ndarray) -> None:
        brain, start, stop = self._brain, self.position, self.position + len(samples)
        length = len(brain.gamma_course)
        gamma = self._gamma.read(len(samples))
        self._shown = [(onset, response) for onset, response in self._shown if onset + length > start]
        for onset, response in self._shown:
            first, last = max(onset, start), min(onset + length, stop)
            if first < last:
                rows, course = slice(first - start, last - start), slice(first - onset, last - onset)
                samples[rows] += brain.evoked_course[course] * response.evoked
                samples[rows, brain.tuned] += brain.gamma_course[course] * response.gamma * gamma[rows]

    def _hum(self, n: int) -> np.ndarray:
        rate_hz = self.signal.rate_hz
        phase = 2 * np.pi * MAINS_HZ / rate_hz * np.arange(self.position, self.position + n)
        hum = np.zeros(n, np.float32)
        for harmonic, microvolts in HUM_MICROVOLTS.items():
            if harmonic * MAINS_HZ < rate_hz / 2:
                hum += microvolts * np.sin(harmonic * phase)
        return hum


def _group_sizes(channels: int) -> dict[str, int]:
    """Channels in each electrode group. A strip too small to have its own average joins the grid."""
    sizes = {group: int(share * channels) for group, share in STRIP_SHARES.items()}
    strips = {group: size for group, size in sizes.items() if size >= MIN_STRIP}
    return {"G": channels - sum(strips.values()), **strips}
