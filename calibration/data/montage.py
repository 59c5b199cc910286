"""Choosing the channels that a model will use, and their electrode groups."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bci_zs.errors import InputError, listing
from bci_zs.io.recording import Recording
from bci_zs.names import name_key
from bci_zs.online.channels import channel_names, check_limits, find_channels
from bci_zs.online.inputs import Montage
from bci_zs.online.quality import Quality, channel_levels
from bci_zs.settings import Settings
from calibration.data.screening import guess_groups, pulsing_channels, screen

PIECES = 15  # seconds of each recording that screening looks at
UNRELIABLE_SHARE = 0.2  # a channel that is unusable in more of the trials than this is left out of all


def choose_montage(recordings: Sequence[Recording], settings: Settings) -> tuple[Montage, dict[str, str]]:
    """The first recording's channels that are sound in every one, and why each other one is left out."""
    signal = recordings[0].signal
    names = channel_names(signal)
    faults: dict[str, str] = {}
    for recording in recordings:
        check_limits(recording.signal.name, recording.signal.rate_hz, len(recording.signal.channels))
        by_position = not (signal.labelled and recording.signal.labelled)
        own_names = names if by_position else channel_names(recording.signal)
        found = screen(recording.signal, sample_pieces(recording))
        faults |= {name_key(name): found[column] for column, name in enumerate(own_names) if column in found}
    reasons = [faults.get(name_key(name)) for name in names]
    sources = [name for name in (settings.markers.channel, settings.markers.photodiode) if name]
    for setting, chosen, reason in (
        ("channels.keep", settings.channels.keep, None),
        ("channels.exclude", settings.channels.exclude, "excluded in the settings"),
        ("the markers settings", sources, "a source of markers"),
    ):
        for column in find_channels(signal, chosen, setting):
            reasons[column] = reason
    left_out = {name: reason for name, reason in zip(names, reasons, strict=True) if reason}
    if len(left_out) == len(names):
        raise InputError(
            f"No channel is usable: {listing(f'{name} ({why})' for name, why in left_out.items())}. "
            "Overrule that with the setting channels.keep."
        )

    groups = guess_groups(signal)
    for group, members in settings.channels.groups.items():
        for column in find_channels(signal, members, "channels.groups"):
            groups[column] = group
    numbers = np.array([groups.index(group) for group in groups])
    columns = np.array([column for column in np.argsort(numbers, kind="stable") if not reasons[column]])
    labels = tuple(channel.name for channel in signal.channels)
    numbers = np.unique(numbers[columns], return_inverse=True)[1]
    declared = sorted({channel.unit for recording in recordings for channel in recording.signal.channels})
    units = tuple((unit, settings.signal.unit) for unit in declared) if settings.signal.unit else ()
    return Montage(signal.rate_hz, labels, columns, numbers, np.ones((2, len(columns))), units), left_out


def sample_pieces(recording: Recording) -> list[np.ndarray]:
    """Seconds of raw samples, spread over the recording."""
    length = min(recording.n_samples, round(min(recording.signal.rate_hz, 2048)))
    starts = np.unique(np.linspace(0, recording.n_samples - length, PIECES).astype(int)).tolist()
    return [recording.read(start, start + length).samples for start in starts if length]


def drop_unreliable(
    montage: Montage, epochs: Sequence[np.ndarray], settings: Settings
) -> tuple[Montage, np.ndarray, dict[str, str]]:
    """Learn the channels' usual levels from the epochs, and drop those that often leave them, or pulse.

    Gives the new montage, which of the old one's channels it keeps, and why the others went.
    """
    levels = np.nan_to_num([channel_levels(epoch) for epoch in epochs], nan=0.0, posinf=0.0)
    usual = np.median(levels, axis=0).clip(np.finfo(np.float32).tiny)
    quality, failures = Quality(usual, settings.rejection), np.zeros(len(montage.columns))
    for epoch in epochs:
        quality.judge(epoch)
        if 2 * quality.n_unusable <= len(failures):  # otherwise the trial is at fault
            failures += ~quality.usable
    shares = failures / len(epochs)
    pulsing = pulsing_channels(epochs)
    forced = np.isin(list(map(name_key, montage.names)), list(map(name_key, settings.channels.keep)))
    kept = ((shares <= UNRELIABLE_SHARE) & ~pulsing) | forced
    kept |= not kept.any()
    reasons = {
        name: "a trigger or a photodiode" if pulses else f"unusable in {share:.0%} of the trials"
        for name, share, pulses, keep in zip(montage.names, shares, pulsing, kept, strict=True)
        if not keep
    }
    columns, groups = montage.columns[kept], montage.groups[kept]
    return replace(montage, columns=columns, groups=groups, levels=usual[:, kept]), kept, reasons
