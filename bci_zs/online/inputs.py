"""What a model remembers of where its features came from."""

from dataclasses import dataclass, replace

import numpy as np

from bci_zs.online.channels import unique_names
from bci_zs.stream import Signal


@dataclass(frozen=True, eq=False)
class Montage:
    """The amplifier that a model was trained on, and the channels of it that the model uses."""

    rate_hz: float
    labels: tuple[str, ...]  # of every channel of the amplifier; empty strings where it gave none
    columns: np.ndarray  # (channels,) which of them are used
    groups: np.ndarray  # (channels,) the electrode group of each, numbered from 0
    levels: np.ndarray  # (2, channels) their usual levels, in microvolts where units were declared
    units: tuple[tuple[str, str], ...] = ()  # (declared, true) for each unit that training overruled

    @property
    def names(self) -> list[str]:
        names = unique_names(self.labels)
        return [names[column] for column in self.columns]

    def with_true_units(self, signal: Signal) -> Signal:
        """A source that declares what training's did is corrected in the same way. Others are believed."""
        true = dict(self.units)
        channels = (replace(each, unit=true.get(each.unit, each.unit)) for each in signal.channels)
        return replace(signal, channels=tuple(channels))


@dataclass(frozen=True, eq=False)
class VoxelGrid:
    """The voxels of an fMRI model, and when after an onset it reads them."""

    mask: np.ndarray  # (x, y, z) booleans
    affine: np.ndarray  # (4, 4)
    lag_s: float
    from_runs: bool  # which are scaled in cleaning, unlike beta images
