"""A whole simulated session: which class is shown when, and the samples that follow."""

from bisect import bisect_left
from collections.abc import Sequence

import numpy as np

from bci_zs.errors import InputError
from bci_zs.simulation.amplifier import VirtualAmplifier
from bci_zs.stream import Chunk, Marker

INTERVALS_S = (0.1, 60.0)
JITTER = 0.1  # of the interval, either way
MAX_TRIALS = 2_000_000
REST_S = 2.0  # before the first onset and after the last
STEP_VALUES = 2**18  # samples × channels made at once


class Schedule:
    """Shuffled blocks that each show every class once, with onsets about `interval_s` apart.

    Time starts at zero. `onsets` holds the sample of each of the `markers`.
    """

    def __init__(
        self,
        amplifier: VirtualAmplifier,
        classes: Sequence[str],
        blocks: int,
        interval_s: float = 5.0,
        seed: int = 0,
    ) -> None:
        if not INTERVALS_S[0] <= interval_s <= INTERVALS_S[1]:
            raise InputError(
                f"Cannot simulate an interval of {interval_s:g} s; "
                f"choose {INTERVALS_S[0]:g} to {INTERVALS_S[1]:g} s."
            )
        if not 1 <= blocks * len(classes) <= MAX_TRIALS:
            raise InputError(f"Cannot simulate {blocks * len(classes):,} trials; choose 1 to {MAX_TRIALS:,}.")
        rng, rate_hz = np.random.default_rng(seed), amplifier.signal.rate_hz
        names = [classes[i] for _ in range(blocks) for i in rng.permutation(len(classes))]
        gaps_s = interval_s * rng.uniform(1 - JITTER, 1 + JITTER, len(names) - 1)
        self.onsets: list[int] = np.rint(np.cumsum([REST_S, *gaps_s]) * rate_hz).astype(np.int64).tolist()
        self.markers = [Marker(name, onset / rate_hz) for name, onset in zip(names, self.onsets, strict=True)]
        self.n_samples = self.onsets[-1] + round(REST_S * rate_hz)
        self._amplifier = amplifier

    def read(self, start: int, stop: int) -> Chunk:
        """Any samples, always the same. Going back costs a new run from the first sample."""
        amplifier = self._amplifier
        if start < amplifier.position:
            amplifier.rewind()
        while amplifier.position < start:
            self._next(min(start - amplifier.position, STEP_VALUES // len(amplifier.signal.channels)))
        return Chunk(self._next(stop - start), np.arange(start, stop) / amplifier.signal.rate_hz)

    def _next(self, n: int) -> np.ndarray:
        start = self._amplifier.position
        for trial in range(bisect_left(self.onsets, start), bisect_left(self.onsets, start + n)):
            self._amplifier.show(self.markers[trial].text, self.onsets[trial])
        return self._amplifier.read(n)
