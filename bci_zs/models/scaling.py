"""The paper's scaling of attributes and features."""

import numpy as np


def unit_rows(rows: np.ndarray) -> np.ndarray:
    """Each row at length one. A row of zeros stays zero."""
    lengths = np.linalg.norm(rows, axis=-1, keepdims=True)
    return rows / np.where(lengths > 0, lengths, 1)


def midrange(table: np.ndarray) -> float:
    """The value that becomes 0 when the whole table's range is mapped linearly to [-1, 1]."""
    return (float(table.min()) + float(table.max())) / 2


def scale_attributes(table: np.ndarray) -> np.ndarray:
    """The table's range mapped to [-1, 1], then each row at unit length (which cancels the map's slope)."""
    return unit_rows(table - midrange(table))


def feature_scaling(features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each column's mean, and the gain that gives it a population deviation of one (0 if it is constant)."""
    mean, span = features.mean(axis=0, dtype=np.float64), np.ptp(features, axis=0)
    # In units of its span, a column's squares neither overflow nor vanish in single precision.
    centred = features - mean.astype(np.result_type(features, np.float32))
    centred /= np.where(span > 0, span, 1)
    deviation = span * np.sqrt(np.einsum("tf,tf->f", centred, centred).astype(float) / len(features))
    return mean, np.divide(1, deviation, out=np.zeros_like(mean), where=span > 0)


def standardise(features: np.ndarray) -> np.ndarray:
    """(trials, features) with zero mean and unit deviation in each column. Constant columns become 0."""
    mean, gain = feature_scaling(features)
    return (features - mean) * gain


def class_means(features: np.ndarray, classes: np.ndarray, n_classes: int) -> np.ndarray:
    """(n_classes, features) from (trials, features) and each trial's class number; 0 for an absent class."""
    members = classes == np.arange(n_classes)[:, None]
    shares = members / np.maximum(members.sum(axis=1, keepdims=True), 1)
    return shares.astype(features.dtype) @ features
