"""A ring buffer addressed by sample index."""

import numpy as np
from numpy.typing import DTypeLike


class Ring:
    """The latest rows of an endless array. Row `i` lives at `data[i & (len(data) - 1)]`.

    Kernels write to `data` by that rule, and their owner moves `count` on.
    """

    def __init__(self, rows: float, row_shape: tuple[int, ...] = (), dtype: DTypeLike = np.float32) -> None:
        shape = (1 << int(rows).bit_length(), *row_shape)
        self.data = np.full(shape, 0, dtype)  # unlike zeros, this takes its page faults now
        self.count = 0

    def write(self, rows: np.ndarray) -> None:
        self.data[np.arange(self.count, self.count + len(rows)) % len(self.data)] = rows
        self.count += len(rows)

    def read(self, start: int, stop: int) -> np.ndarray:
        """Rows `start` up to `stop`, valid until the next write."""
        size = len(self.data)
        if start < 0 or not self.count - size <= start <= stop <= self.count:
            raise IndexError(f"rows {start} to {stop} are not among the latest {size} of {self.count}")
        first = start % size
        last = first + stop - start
        if last <= size:
            return self.data[first:last]
        return np.concatenate((self.data[first:], self.data[: last - size]))
