"""A simulated session as a recording, which training, the writers and playback take like any other."""

from collections.abc import Sequence

from pandas import DataFrame

from bci_zs.io.recording import Recording
from bci_zs.simulation import PAPER_CLASSES
from bci_zs.simulation.amplifier import VirtualAmplifier
from bci_zs.simulation.schedule import Schedule


def simulated_recording(
    attributes: DataFrame,
    classes: Sequence[str] = PAPER_CLASSES,
    blocks: int = 6,
    channels: int = 64,
    rate_hz: float = 1000.0,
    interval_s: float = 5.0,
    seed: int = 0,
    noise_seed: int = 0,
) -> Recording:
    """The paper's protocol by default. Samples are made as they are read, so memory stays small.

    The same table, channel count and `seed` give the same participant. `noise_seed` fixes the session:
    its noise and its order of classes.
    """
    amplifier = VirtualAmplifier(attributes, channels, rate_hz, seed, noise_seed)
    schedule = Schedule(amplifier, classes, blocks, interval_s, noise_seed)
    return Recording(amplifier.signal, schedule.n_samples, schedule.read, schedule.markers, schedule.onsets)
