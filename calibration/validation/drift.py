"""Whether the order of the classes lets slow drift pass for decoding."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from bci_zs.models.scaling import unit_rows
from calibration.validation.accuracy import CHANCE, Scored, summarise
from calibration.validation.held_out import Fold
from calibration.validation.paper import PaperInput, ridge_decode

BUMPS = 16  # drift is taken to be slower than a sixteenth of the session, or of a block
WORRYING = 57.5


def drift_warnings(data: PaperInput, folds: Mapping[str, Sequence[Fold]]) -> list[str]:
    """Decode each measure's folds from nothing but when each trial happened, and say so if that works."""
    targets = {"unseen": data.attributes, "seen": np.eye(len(data.names))}
    findings = []
    for measure, some in folds.items():
        accuracy = summarise([_decode_clock(data, targets[measure], fold) for fold in some])
        if accuracy.interval[0] > CHANCE and accuracy.rank_accuracy >= WORRYING:
            findings.append(f"{accuracy.rank_accuracy:.0f} ({measure})")
    warning = (
        f"Class order follows time: the order of the trials alone scores {' and '.join(findings)}. If "
        "they are listed as they happened, slow drift could explain the result. "
        "Shuffle the classes anew in every block."
    )
    return [warning] if findings else []


def _decode_clock(data: PaperInput, rows: np.ndarray, fold: Fold) -> Scored:
    """Ridge from bumps in time, over the session and within the block, to each class's row."""
    within_block = pd.Series(data.blocks).groupby(data.blocks).rank(method="first", pct=True)
    times = np.column_stack([np.linspace(0, 1, len(data.blocks)), within_block])
    clock = np.exp(-((times[:, :, None] * BUMPS - np.arange(BUMPS + 1)) ** 2)).reshape(len(times), -1)
    targets = rows[data.classes[fold.train]]
    predicted = ridge_decode(clock[fold.train], targets, clock[fold.test])
    candidates = unit_rows(rows[np.searchsorted(data.names, fold.candidates)] - targets.mean(axis=0))
    return Scored(fold.candidates, data.names[data.classes[fold.test]], predicted @ candidates.T)
