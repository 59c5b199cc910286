"""Choosing who shows the stimuli, for calibration and for live decoding."""

from calibration.gui.flow import Flow

OWN, TRIGGER = "\0own", "\0trigger"  # no stream has these ids


def marker_options(flow: Flow, own: str, chosen: str) -> dict[str, str]:
    """The simulated participant follows only the application's own cues."""
    if flow.plan.practice:
        return {OWN: own}
    streams = flow.streams.markers()
    if chosen not in (OWN, TRIGGER, *streams):
        streams[chosen] = f"{chosen} (not found)"
    return {
        OWN: own,
        **{id: f"Markers of {text}" for id, text in streams.items()},
        TRIGGER: "A trigger channel",
    }


def to_option(outside: bool, stream: str | None) -> str:
    return (stream or TRIGGER) if outside else OWN


def from_option(option: str) -> tuple[bool, str | None]:
    return option != OWN, None if option in (OWN, TRIGGER) else option
