"""Filters that gather what tells classes apart into a few features, learned from training trials.

Throughout, `members` is each trial's class number and `fitted` (classes, classes) is as in `Encoder`.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.fft import dct
from scipy.linalg import eigh

from bci_zs.models.scaling import class_means

TINY = np.float32(1e-12)


def band_filters(bands: np.ndarray, members: np.ndarray, fitted: np.ndarray) -> np.ndarray:
    """Weightings of windows and bands that all channels share, best first, from (trials, rows, channels)."""
    return _discriminants(bands.transpose(0, 2, 1), members, fitted, shrinkage=0.1)


def waveform_filters(
    waveforms: np.ndarray, members: np.ndarray, fitted: np.ndarray, counts: Sequence[int]
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """For each count, spatial filters (count, channels) and a whitened cosine transform (times, times).

    Slow drift would decide the filters, so they are learned from (trials, times, channels) with every
    frequency at one level, and then again with stress on the frequencies at which classes differ.
    """
    transform = dct(np.eye(waveforms.shape[1], dtype=np.float32), norm="ortho", axis=0)
    spectra = transform @ waveforms
    levels = _levels(spectra)
    spectra = _calm(spectra * levels)
    filters = _discriminants(spectra, members, fitted)
    for _ in range(2):
        filters = _discriminants(spectra * _stress(spectra @ filters[:2].T, members, fitted), members, fitted)
    for count in counts:
        sources = spectra @ filters[:count].T
        gains = _levels(sources.transpose(0, 2, 1))
        yield filters[:count] * gains, transform * levels * _levels(sources * gains.T)


def _discriminants(
    grid: np.ndarray, members: np.ndarray, fitted: np.ndarray, shrinkage: float = 1e-3
) -> np.ndarray:
    """Filters over the last axis of (trials, rows, inputs), by falling ratio of class to total variance."""
    size = grid.shape[2]
    flat = grid.reshape(-1, size)
    means = class_means(flat.reshape(len(grid), -1), members, len(fitted))
    between = means.reshape(-1, size).T @ (fitted @ means).reshape(-1, size)
    total = (flat.T @ flat).astype(float) / len(flat)
    total += (shrinkage * np.trace(total) / size + TINY) * np.eye(size)
    return eigh(between + between.T, total)[1].T[::-1].astype(np.float32)


def _stress(sources: np.ndarray, members: np.ndarray, fitted: np.ndarray) -> np.ndarray:
    """(frequencies, 1) gains that follow the signal's share of (trials, frequencies, sources)."""
    levels = _levels(sources)
    means = class_means((sources * levels).reshape(len(sources), -1), members, len(fitted))
    signal = (means * (fitted @ means)).reshape(-1, *sources.shape[1:]).mean(axis=(0, 2))
    stress = levels * np.convolve(signal, [0.25, 0.5, 0.25])[1:-1, None]
    return (stress / (np.abs(stress).max() + TINY)).astype(np.float32)


def _levels(grid: np.ndarray) -> np.ndarray:
    """(rows, 1) gains that give each row of (trials, rows, columns) a power of one in the median trial."""
    power = np.median(np.einsum("trc,trc->tr", grid, grid), axis=0)[:, None] / grid.shape[2]
    return 1 / np.sqrt(power + 1e-6 * power.mean() + TINY)


def _calm(grid: np.ndarray) -> np.ndarray:
    """Trials that are louder than the median are turned down to it."""
    power = np.einsum("trc,trc->t", grid, grid) + TINY
    return grid * np.sqrt(np.minimum(np.median(power) / power, 1))[:, None, None]
