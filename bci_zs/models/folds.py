"""Splits for validation. A fold is a boolean mask of the trials that it holds out."""

import numpy as np


def class_folds(classes: np.ndarray, most: int = 6) -> list[np.ndarray]:
    """Folds of whole classes, each with at least two to rank; none if there are fewer than four classes.

    Classes are dealt in a fixed shuffled order, since tables often list similar ones together.
    """
    names, index = np.unique(classes, return_inverse=True)
    count = min(most, len(names) // 2)
    fold = np.random.default_rng(0).permutation(len(names))[index] % max(count, 1)
    return [fold == number for number in range(count)] if count > 1 else []


def block_folds(blocks: np.ndarray, most: int = 10) -> list[np.ndarray]:
    """One fold for each block, with neighbours merged down to `most`; none if there is a single block."""
    names, index = np.unique(blocks, return_inverse=True)
    count = min(most, len(names))
    return [index * count // len(names) == number for number in range(count)] if count > 1 else []
