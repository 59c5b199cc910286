"""Which channels carry a brain signal, judged by the raw samples and never by their names."""

import re
from collections.abc import Sequence

import numpy as np

from bci_zs.online.channels import channel_gains, channel_names
from bci_zs.stream import NEURAL_TYPES, Signal

NOISY_RATIO = 8.0
FAINT_RATIO = 0.02
RAILED_SHARE = 0.1
TEN_TWENTY = re.compile(
    r"(eeg[ _-]?)?(fp|af|f|ft|fc|t|c|tp|cp|p|po|o|i|a|m|n|[afct]{2,3}|[cpot]{3})(z|\d+h?)([ -].*)?"
)
PREFIX = re.compile(r"(.*?)[\s_-]*\d+(?:[ -]\D*)?(?: #\d+)?")
MIN_GROUP = 3
EDGE_STEPS = 6  # the two edges of a pulse, after resampling
EDGE_SHARE = 0.6  # of an epoch's step energy. Noise spreads its own over all steps, and a burst over dozens
PULSING_SHARE = 0.2  # of the trials


def screen(signal: Signal, pieces: Sequence[np.ndarray]) -> dict[int, str]:
    """Why each unusable column is so. `pieces` are stretches (samples, channels) of about a second."""
    faults = {
        column: "marked bad in the file" if channel.bad else f"of type {channel.type}"
        for column, channel in enumerate(signal.channels)
        if channel.bad or channel.type not in NEURAL_TYPES
    }
    pieces = [piece for piece in pieces if len(piece) > 2]
    if not pieces:
        return faults
    with np.errstate(all="ignore"):
        finite, rising, falling, railed, level = np.median([_measure(piece) for piece in pieces], axis=0)
    moving = rising + falling
    tests = {
        "not numbers": finite < 0.9,
        "flat, or a trigger": moving < max(0.02, np.quantile(moving, 0.75) / 3),
        "a counter or a clock": np.minimum(rising, falling) < moving / 6,
        "railed, or a trigger": railed > RAILED_SHARE + 2 / len(pieces[0]),
    }
    for reason, failed in tests.items():
        faults = dict.fromkeys(np.flatnonzero(failed).tolist(), reason) | faults
    sound = np.array([column for column in range(len(level)) if column not in faults], int)
    if len(sound) > 2:
        level = (level * channel_gains(signal, None))[sound]
        groups = np.array(guess_groups(signal))[sound]
        usual = np.full(len(sound), np.median(level))
        for group in set(groups) - {"other"}:  # depth contacts are far larger than a cap's
            if (members := groups == group).sum() >= MIN_GROUP:
                usual[members] = np.median(level[members])
        faults |= dict.fromkeys(sound[level > NOISY_RATIO * usual].tolist(), "very noisy")
        faults |= dict.fromkeys(sound[level < FAINT_RATIO * usual].tolist(), "almost flat")
    return dict(sorted(faults.items()))


def pulsing_channels(epochs: Sequence[np.ndarray]) -> np.ndarray:
    """Which channels often have a few sharp edges that the others lack: triggers with noise on them."""
    pulses = np.zeros(epochs[0].shape[1])
    for epoch in epochs:
        energy = np.sort(np.diff(epoch, axis=0).T.astype(float) ** 2)
        with np.errstate(all="ignore"):
            shares = np.nan_to_num(energy[:, -EDGE_STEPS:].sum(axis=1) / energy.sum(axis=1))
        pulses += shares > max(EDGE_SHARE, 2 * np.median(shares))
    return pulses > max(2, PULSING_SHARE * len(epochs))


def _measure(piece: np.ndarray) -> np.ndarray:
    """Per channel: the shares of finite samples, of steps up, of steps down and of extremes, and a size."""
    finite = np.isfinite(piece)
    piece = np.where(finite, piece, 0).astype(np.float64)
    steps = np.diff(piece, axis=0)
    extreme = (piece == piece.max(axis=0)) | (piece == piece.min(axis=0))
    shares = [each.mean(axis=0) for each in (finite, steps > 0, steps < 0, extreme)]
    return np.array([*shares, np.abs(steps).mean(axis=0)])


def guess_groups(signal: Signal) -> list[str]:
    """Each channel's electrode group: the declared one, or its label's prefix.

    A cap of 10-20 labels is one group, and so are the channels whose prefix is too rare to be a strip.
    """
    names = [name.rstrip(".") for name in channel_names(signal)]
    on_scalp = [TEN_TWENTY.fullmatch(name.casefold()) is not None for name in names]
    prefixes = [match[1] if (match := PREFIX.fullmatch(name)) else "" for name in names]
    # Strips can be called F, T or P too, but they have no midline, and their contacts run 1, 2, 3...
    scalp_names = [name for name, scalp in zip(names, on_scalp, strict=True) if scalp]
    has_midline = any(re.search(r"[zZ]\b", name) for name in scalp_names)
    is_cap = has_midline or not re.search(r"(\D+)1,\1[2],\1[3],", ",".join([*scalp_names, ""]))
    guesses = [
        "scalp" if scalp and is_cap else prefix for scalp, prefix in zip(on_scalp, prefixes, strict=True)
    ]
    guesses = [guess if guess and guesses.count(guess) >= MIN_GROUP else "other" for guess in guesses]
    return [channel.group or guess for channel, guess in zip(signal.channels, guesses, strict=True)]
