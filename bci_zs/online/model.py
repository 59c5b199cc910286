"""A trained model: everything that decoding needs, and nothing that it does not."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from operator import attrgetter
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from bci_zs.errors import InputError
from bci_zs.layout import Layout
from bci_zs.models.ranker import Ranker
from bci_zs.online.inputs import Montage, VoxelGrid
from bci_zs.settings import Settings
from bci_zs.stream import Channel, Signal

if TYPE_CHECKING:
    from bci_zs.online.engine import Engine

FIXED_BY_TRAINING = (
    "epoch",
    "channels",
    "features",
    "decoder",
    "signal.mains_hz",
    "signal.reference",
    "fmri.lag_s",
)


@dataclass(frozen=True, eq=False)
class Model:
    settings: Settings
    ranker: Ranker
    layout: Layout
    origin: Montage | VoxelGrid | None  # None for a model of trial tables
    band_mean: np.ndarray  # (windows, bands, channels) over the training trials, for the display
    band_spread: np.ndarray
    summary: dict[str, Any] = field(default_factory=dict)  # what training found and chose

    def __post_init__(self) -> None:
        """Kernels do not check bounds, so parts that do not fit together must never reach them."""
        fits = self.band_mean.shape == self.band_spread.shape == self.layout.band_shape
        if isinstance(montage := self.origin, Montage):
            channels = len(self.layout.channels)
            fits = (
                fits
                and self.ranker.n_features == self.layout.waveform_columns.stop
                and montage.columns.shape == montage.groups.shape == (channels,)
                and montage.levels.shape == (2, channels)
                and set(montage.columns.tolist()) <= set(range(len(montage.labels)))
            )
        if not fits:
            raise ValueError("its parts do not fit together")

    @property
    def montage(self) -> Montage:
        if not isinstance(self.origin, Montage):
            source = "fMRI" if self.origin else "a trial table"
            raise InputError(
                f"This model was trained on {source}, so it cannot decode an amplifier's signal."
            )
        return self.origin

    def describe(self) -> str:
        """What it was trained on, and what training chose."""
        text = "Trained on {trials} trials of {classes} classes in {blocks} blocks. {description}"
        return text.format_map(self.summary)

    def with_settings(self, settings: Settings) -> Self:
        """The model under other settings for markers, units, rejection or decisions."""
        for key in FIXED_BY_TRAINING:
            if attrgetter(key)(settings) != attrgetter(key)(self.settings):
                raise InputError(f"The {key} settings are fixed by training. Train again to change them.")
        return replace(self, settings=settings)

    def start(
        self,
        rate_hz: float | None = None,
        channels: Sequence[str] | None = None,
        *,
        unit: str = "uV",
        top: int = 10,
        every_s: float | None = None,
    ) -> "Engine":
        """An engine for your own chunks and markers. Rate and channel labels default to those of training."""
        from bci_zs.online.engine import Engine, warm_up
        from bci_zs.online.scoring import Scorer

        warm_up(self)
        model = replace(self, settings=self.settings.with_unit(unit))
        return Engine(Scorer(model, top), self.signal(rate_hz, channels), every_s)

    def signal(self, rate_hz: float | None = None, channels: Sequence[str] | None = None) -> Signal:
        """A description of an amplifier like the one in training."""
        labels = self.montage.labels if channels is None else channels
        return Signal("The signal", rate_hz or self.montage.rate_hz, tuple(map(Channel, labels)))
