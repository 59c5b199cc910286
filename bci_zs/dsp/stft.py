"""Band magnitudes from a short-time Fourier transform, vectorised across channels."""

from collections.abc import Callable

import numpy as np

from bci_zs.jit import bind, kernel


def band_stft(
    epoch: np.ndarray, window: int, starts: np.ndarray, bands: np.ndarray, out: np.ndarray
) -> Callable[[], None]:
    """A call that fills `out` (windows, bands, channels) with the mean magnitudes of `epoch` (rows, width).

    Hann windows begin at `starts`. `bands` is (bands, 2): lowest and highest frequency, in cycles a row.
    The width must be even: the first half of the channels are the real parts of complex transforms and
    the second half the imaginary parts, so that one transform serves two channels.
    """
    bits = (window - 1).bit_length()
    size = 1 << bits
    taper = np.sin(np.pi * np.arange(window) / window) ** 2
    taper = (taper / taper.sum()).astype(np.float32)
    first = np.ceil(bands[:, 0] * size - 1e-9).clip(1, size // 2)
    last = np.floor(bands[:, 1] * size + 1e-9).clip(first, size // 2)
    bins = np.stack([first, last + 1], axis=1).astype(np.int64)
    places = np.array([int(f"{k:0{bits}b}"[::-1], 2) for k in range(size)])  # bit-reversed
    turns = np.exp(-2j * np.pi * places[::2] / size).astype(np.complex64)
    work = np.zeros((2, size, epoch.shape[1] // 2), np.float32)
    return bind(_bands, epoch, starts, taper, places, turns, bins, work, out)


@kernel
def _bands(
    epoch: np.ndarray, starts: np.ndarray, taper: np.ndarray, places: np.ndarray, turns: np.ndarray,
    bins: np.ndarray, work: np.ndarray, out: np.ndarray,
) -> None:  # fmt: skip
    half = work.shape[2]
    for window in range(len(starts)):
        for part in range(2):
            work[part, len(taper) :] = 0
            for row in range(len(taper)):
                source, weight = epoch[starts[window] + row, part * half :], taper[row]
                for pair in range(half):
                    work[part, row, pair] = weight * source[pair]
        _fft(work[0].reshape(-1), work[1].reshape(-1), turns, half)
        _magnitudes(work[0], work[1], places)
        for band in range(len(bins)):
            share = np.float32(1 / (bins[band, 1] - bins[band, 0]))
            out[window, band] = 0
            for part in range(2):
                mean = out[window, band, part * half : (part + 1) * half]
                for k in range(bins[band, 0], bins[band, 1]):
                    row = places[k]
                    for pair in range(len(mean)):
                        mean[pair] += share * work[part, row, pair]


@kernel
def _fft(re: np.ndarray, im: np.ndarray, turns: np.ndarray, width: int) -> None:
    """An in-place radix-2 transform down the rows of flattened (rows, width) parts.

    The result is in bit-reversed order. In exchange, each block has one twiddle, so the loops are long.
    """
    blocks, span = 1, len(re) // 2
    while span >= width:
        for block in range(blocks):
            turn, start = turns[block], 2 * block * span
            a_re, b_re = re[start : start + span], re[start + span : start + 2 * span]
            a_im, b_im = im[start : start + span], im[start + span : start + 2 * span]
            for i in range(span):
                x = turn.real * b_re[i] - turn.imag * b_im[i]
                y = turn.real * b_im[i] + turn.imag * b_re[i]
                a_re[i], a_im[i], b_re[i], b_im[i] = a_re[i] + x, a_im[i] + y, a_re[i] - x, a_im[i] - y
        blocks, span = 2 * blocks, span // 2


@kernel
def _magnitudes(re: np.ndarray, im: np.ndarray, places: np.ndarray) -> None:
    """Part the two channels of each transform by symmetry. Their magnitudes replace `re` and `im`."""
    for k in range(1, len(places) // 2 + 1):
        row, mirror = places[k], places[-k]
        for pair in range(re.shape[1]):
            a, b, c, d = re[row, pair], im[row, pair], re[mirror, pair], im[mirror, pair]
            re[row, pair] = np.float32(0.5) * np.sqrt((a + c) * (a + c) + (b - d) * (b - d))
            im[row, pair] = np.float32(0.5) * np.sqrt((a - c) * (a - c) + (b + d) * (b + d))
