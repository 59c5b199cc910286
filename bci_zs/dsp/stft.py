"""Band magnitudes from a short-time Fourier transform, vectorised across channels."""

import numpy as np

from bci_zs.jit import kernel


class BandStft:
    """The mean STFT magnitude in each band, for Hann windows at given rows of an epoch.

    Epochs must have an even width: two real channels share one complex transform.
    """

    def __init__(self, window: int, starts: np.ndarray, bands: np.ndarray, width: int) -> None:
        """`bands` is (bands, 2): lowest and highest frequency, in cycles a row."""
        size = 1 << (window - 1).bit_length()
        taper = np.sin(np.pi * np.arange(window) / window) ** 2
        self._taper = (taper / taper.sum()).astype(np.float32)
        self._starts = np.array(starts, np.int64)
        first = np.ceil(bands[:, 0] * size - 1e-9).clip(1, size // 2)
        last = np.floor(bands[:, 1] * size + 1e-9).clip(first, size // 2)
        self._bins = np.stack([first, last + 1], axis=1).astype(np.int64)
        self._order = np.array([int(f"{row:0{size.bit_length() - 1}b}"[::-1], 2) for row in range(size)])
        self._turns = np.exp(-2j * np.pi * np.arange(size // 2) / size).astype(np.complex64)
        self._work = np.zeros((size, width), np.float32)

    def __call__(self, epoch: np.ndarray, out: np.ndarray) -> None:
        """Fill `out` (windows, bands, channels) from `epoch` (rows, width)."""
        _bands(epoch, self._starts, self._taper, self._order, self._turns, self._bins, self._work, out)


@kernel
def _bands(
    epoch: np.ndarray, starts: np.ndarray, taper: np.ndarray, order: np.ndarray, turns: np.ndarray,
    bins: np.ndarray, work: np.ndarray, out: np.ndarray,
) -> None:  # fmt: skip
    for window in range(len(starts)):
        for row in range(len(work)):
            target = work[order[row]]
            if row < len(taper):
                source, weight = epoch[starts[window] + row], taper[row]
                for channel in range(len(target)):
                    target[channel] = weight * source[channel]
            else:
                target[:] = 0
        _fft(work, turns)
        _magnitudes(work)
        for band in range(len(bins)):
            mean, share = out[window, band], np.float32(1 / (bins[band, 1] - bins[band, 0]))
            mean[:] = 0
            for row in range(bins[band, 0], bins[band, 1]):
                magnitude = work[row]
                for channel in range(len(mean)):
                    mean[channel] += share * magnitude[channel]


@kernel
def _fft(work: np.ndarray, turns: np.ndarray) -> None:
    """An in-place radix-2 transform of bit-reversed rows, each its real parts and then its imaginary ones."""
    size, half = len(work), work.shape[1] // 2
    span = 1
    while span < size:
        for first in range(0, size, 2 * span):
            for k in range(span):
                turn = turns[k * (size // (2 * span))]
                a_re, a_im = work[first + k, :half], work[first + k, half:]
                b_re, b_im = work[first + k + span, :half], work[first + k + span, half:]
                for pair in range(half):
                    re = turn.real * b_re[pair] - turn.imag * b_im[pair]
                    im = turn.real * b_im[pair] + turn.imag * b_re[pair]
                    x, y = a_re[pair], a_im[pair]
                    a_re[pair], a_im[pair], b_re[pair], b_im[pair] = x + re, y + im, x - re, y - im
        span *= 2


@kernel
def _magnitudes(work: np.ndarray) -> None:
    """Part the two channels of each transform by symmetry. Row k becomes every channel's magnitude at k."""
    size, half = len(work), work.shape[1] // 2
    for k in range(1, size // 2 + 1):
        re, im, mirror_re, mirror_im = work[k, :half], work[k, half:], work[-k, :half], work[-k, half:]
        for pair in range(half):
            a, b, c, d = re[pair], im[pair], mirror_re[pair], mirror_im[pair]
            re[pair] = np.float32(0.5) * np.sqrt((a + c) * (a + c) + (b - d) * (b - d))
            im[pair] = np.float32(0.5) * np.sqrt((a - c) * (a - c) + (b + d) * (b + d))
