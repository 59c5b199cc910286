"""The `paper` accuracy: the published decoder at fixed settings, leaving one class out."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.linear_model import ridge_regression

from bci_zs.models.class_sums import ClassSums
from bci_zs.models.scaling import feature_scaling, scale_attributes
from bci_zs.models.selectors import fold_orders, usable_selectors
from calibration.data.trials import Trials
from calibration.study.sweep import TIE_DECIMALS
from calibration.validation.accuracy import Accuracy, Scored, summarise

SELECTOR = "attribute-correlation"
N_FEATURES = 100
PENALTY = 300.0
INFLATION = 4.0  # of the variance: these folds share nearly all their trials, and less covers too seldom
MIN_CLASSES = 4  # with one left out, three are the fewest that give a correlation


@dataclass(frozen=True, eq=False)
class PaperInput:
    """Trials as the paper's methods take them."""

    features: np.ndarray  # (trials, features): of a recording, the band magnitudes only
    names: np.ndarray  # (classes,) those that have trials, sorted
    classes: np.ndarray  # (trials,) places in `names`
    blocks: np.ndarray
    attributes: np.ndarray  # (classes, attributes), scaled by the whole table's range

    @classmethod
    def of(cls, trials: Trials, table: pd.DataFrame) -> "PaperInput":
        layout = trials.layout
        features = trials.features[:, layout.band_columns] if layout.channels else trials.features
        if trials.refit:  # the paper has no search for the lag, so no label may have a say in it
            features = trials.refit(trials.labels, np.zeros(0, int))
        names, classes = np.unique(trials.labels, return_inverse=True)
        attributes = scale_attributes(table.to_numpy(float))[table.index.get_indexer(pd.Index(names))]
        return cls(features, names, classes, trials.blocks, attributes)

    @property
    def problem(self) -> str | None:
        """Why the paper's methods cannot run, if they cannot."""
        if len(self.names) < MIN_CLASSES:
            return f"leaving one class out needs {MIN_CLASSES} classes, and there are {len(self.names)}"
        if not self.features.size:
            return "the paper's methods need band features; set features.kind to bands or both"
        return None

    @property
    def selectors(self) -> list[str]:
        return usable_selectors(self.classes, self.blocks)


def paper_accuracy(data: PaperInput) -> Accuracy:
    return summarise(paper_scores(data), INFLATION)


def paper_scores(data: PaperInput) -> list[Scored]:
    """Each class's trials, ranked among all classes. Without the repeats to select by, on all features."""
    orders = [np.arange(data.features.shape[1])] * len(data.names)
    if SELECTOR in data.selectors:
        sums = ClassSums(data.features, data.classes, data.blocks, data.attributes, leave_out=True)
        orders = fold_orders(SELECTOR, sums, N_FEATURES)
    folds = []
    for out, order in enumerate(orders):
        test = data.classes == out
        selected = data.features[:, order if len(order) else [0]]
        predicted = ridge_decode(selected[~test], data.attributes[data.classes[~test]], selected[test])
        scores = (predicted @ data.attributes.T).round(TIE_DECIMALS)
        folds.append(Scored(data.names, data.names[data.classes[test]], scores))
    return folds


def ridge_decode(train: np.ndarray, targets: np.ndarray, test: np.ndarray) -> np.ndarray:
    """Predicted targets (test trials, n), by ridge without intercept on features standardised on `train`."""
    mean, gain = feature_scaling(train)
    weights = ridge_regression((train - mean) * gain, targets, PENALTY, solver="cholesky", check_input=False)
    return (test - mean) * gain @ weights.reshape(targets.shape[1], -1).T
