"""Which channels, bands and times a model relies on."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from bci_zs.models.ranker import Ranker
from bci_zs.online.model import Model

BATCH = 256
SPANS = 6  # of time, at most, for each kind of feature
Shares = dict[str, float]


def feature_influence(ranker: Ranker, features: np.ndarray) -> np.ndarray:
    """For each feature, the variance over candidates of the change in scores when it rises by its spread.

    That asks nothing of the kind of decoder. It is zero for a feature that was not selected.
    """
    trial, spread = features[len(features) // 2], features.std(axis=0)
    before, influence = ranker.scores(trial[None]), np.zeros(len(trial))
    for start in range(0, len(ranker.used), BATCH):
        columns = ranker.used[start : start + BATCH]
        raised = np.tile(trial, (len(columns), 1))
        raised[np.arange(len(columns)), columns] += spread[columns]
        influence[columns] = (ranker.scores(raised) - before).var(axis=1)
    return influence


def influence_shares(model: Model, features: np.ndarray) -> tuple[Shares, Shares, Shares]:
    """Shares of the whole influence by channel (largest first), by band and by time."""
    layout = model.layout
    influence = feature_influence(model.ranker, features)
    influence /= influence.sum() or 1.0
    bands = influence[layout.band_columns].reshape(layout.band_shape)
    waveform = influence[layout.waveform_columns].reshape(layout.waveform_shape)
    by_channel = zip(layout.channels, bands.sum(axis=(0, 1)) + waveform.sum(axis=0), strict=True)
    by_band: list[tuple[str, float]] = []
    by_time: list[tuple[str, float]] = []
    if bands.any():
        names = [f"{low:.0f}–{high:.0f} Hz" for low, high in layout.bands_hz]
        by_band += zip(names, bands.sum(axis=(0, 2)), strict=True)
        by_time += time_spans("bands", layout.windows_s, bands)
    if waveform.any():
        by_band.append(("waveform", waveform.sum()))
        by_time += time_spans("waveform", layout.times_s, waveform)
    return _summed(sorted(by_channel, key=lambda entry: -entry[1])), _summed(by_band), _summed(by_time)


def time_spans(kind: str, times_s: Sequence[float], influence: np.ndarray) -> list[tuple[str, float]]:
    """`influence` is (times, ...). Neighbours are merged, so that a long epoch still fits the screen."""
    times = np.array(times_s)
    spans = np.array_split(np.arange(len(times)), min(SPANS, len(times)))
    return [(f"{kind} at {times[span].mean():.2f} s", influence[span].sum()) for span in spans]


def _summed(entries: Iterable[tuple[str, float]]) -> Shares:
    shares: Shares = defaultdict(float)
    for name, share in entries:
        shares[name] += float(share)
    return dict(shares)
