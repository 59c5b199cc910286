"""Every setting, with its default. Settings are frozen and validated, and names carry their units."""

from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, PositiveFloat, PositiveInt, model_validator

Method = Literal["auto", "decoding", "encoding", "likelihood"]
Selector = Literal[
    "auto", "all", "stability", "mutual-information", "attribute-correlation", "fisher", "ridge-wrapper"
]


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True)


class EpochSettings(Section):
    start_s: float = Field(default=0.0, ge=-10, le=30)
    stop_s: float = Field(default=0.75, ge=-10, le=30)

    @model_validator(mode="after")
    def _long_enough(self) -> Self:
        if self.stop_s - self.start_s < 0.05:
            raise ValueError("stop_s must be at least 0.05 s after start_s")
        return self


class SignalSettings(Section):
    stream: str | None = None  # which stream of an XDF file holds the signal
    unit: str | None = None  # overrules the unit that the source declares
    mains_hz: tuple[Literal[50, 60], ...] = (50, 60)
    reference: Literal["average", "none"] = "average"


class ChannelSettings(Section):
    exclude: tuple[str, ...] = ()
    keep: tuple[str, ...] = ()  # kept whatever screening says
    groups: dict[str, tuple[str, ...]] = Field(default_factory=dict)


class MarkerSettings(Section):
    map: dict[str, str] = Field(default_factory=dict)  # marker text or code -> class, or "trial"
    stream: str | None = None  # which stream of an XDF file holds the markers; all of them if unset
    column: str | None = None  # which column of a BIDS events.tsv names the trials
    channel: str | None = None  # a trigger channel that is not declared as one
    photodiode: str | None = None
    delay_s: float = Field(default=0.0, ge=-5, le=5)


class RejectionSettings(Section):
    channel_ratio: float = Field(default=10.0, gt=1)  # a channel this far from its usual size is left out
    trial_ratio: float = Field(default=4.0, gt=1)  # a trial whose median channel is this far off is rejected
    gap_s: PositiveFloat = 0.01


class FeatureSettings(Section):
    kind: Literal["auto", "bands", "waveform", "both"] = "auto"


class DecoderSettings(Section):
    method: Method = "auto"
    selector: Selector = "auto"
    n_features: PositiveInt | None = None
    penalty: PositiveFloat | None = None


class DecisionSettings(Section):
    threshold: float = Field(default=0.9, gt=0, lt=1)
    marker: str = "target"  # starts the next target; evidence adds up only after the first one


class FmriSettings(Section):
    repetition_s: PositiveFloat | None = None
    lag_s: float | None = Field(default=None, ge=0, le=20)


class Settings(Section):
    epoch: EpochSettings = EpochSettings()
    signal: SignalSettings = SignalSettings()
    channels: ChannelSettings = ChannelSettings()
    markers: MarkerSettings = MarkerSettings()
    rejection: RejectionSettings = RejectionSettings()
    features: FeatureSettings = FeatureSettings()
    decoder: DecoderSettings = DecoderSettings()
    decision: DecisionSettings = DecisionSettings()
    fmri: FmriSettings = FmriSettings()

    def with_unit(self, unit: str | None) -> Self:
        return self.model_copy(update={"signal": self.signal.model_copy(update={"unit": unit})})
