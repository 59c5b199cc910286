"""The `unseen` and `seen` accuracies: a whole decoder is fitted and tuned inside every fold."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from bci_zs.models.folds import block_folds, class_folds
from bci_zs.models.selectors import SELECTORS, usable_selectors
from bci_zs.settings import Settings
from calibration.data.trials import Trials
from calibration.parallel import Progress, Workers
from calibration.training import make_decoder
from calibration.validation.accuracy import Accuracy, Scored, summarise

MIN_UNSEEN_CLASSES = 8
MOST_BLOCK_FOLDS = 20


@dataclass(frozen=True, eq=False)
class Fold:
    train: np.ndarray  # trial numbers
    test: np.ndarray
    candidates: np.ndarray  # class names, sorted


@dataclass(frozen=True, eq=False)
class Decoded(Scored):
    attributes: np.ndarray  # (trials, attributes) as predicted
    choice: str  # what the fold's decoder chose, in a sentence


def unseen_accuracy(
    trials: Trials, attributes: pd.DataFrame, settings: Settings, progress: Progress | None = None
) -> Accuracy | None:
    """Classes that were not trained on, ranked among each other. None with fewer than eight classes."""
    folds = unseen_folds(trials)
    return summarise(decode(trials, attributes, settings, folds, Workers(), progress)) if folds else None


def seen_accuracy(
    trials: Trials, attributes: pd.DataFrame, settings: Settings, progress: Progress | None = None
) -> Accuracy | None:
    """A left-out block, ranked among the trained classes. None unless classes recur across blocks."""
    folds = seen_folds(trials, settings)
    return summarise(decode(trials, attributes, settings, folds, Workers(), progress)) if folds else None


def unseen_folds(trials: Trials) -> list[Fold]:
    if len(np.unique(trials.labels)) < MIN_UNSEEN_CLASSES:
        return []
    return [
        Fold(np.flatnonzero(~test), np.flatnonzero(test), np.unique(trials.labels[test]))
        for test in class_folds(trials.labels)
    ]


def seen_folds(trials: Trials, settings: Settings) -> list[Fold]:
    folds = []
    for block in block_folds(trials.blocks, MOST_BLOCK_FOLDS):
        train, trained = np.flatnonzero(~block), np.unique(trials.labels[~block])
        test = np.flatnonzero(block & np.isin(trials.labels, trained))
        if len(test) and can_train(trials, train, settings):
            folds.append(Fold(train, test, trained))
    return folds


def can_train(trials: Trials, train: np.ndarray, settings: Settings) -> bool:
    """Whether these trials have two classes, and the repeats that a selector asked for by name needs."""
    labels, selector = trials.labels[train], settings.decoder.selector
    if len(np.unique(labels)) < 2:
        return False
    return selector not in SELECTORS or selector in usable_selectors(labels, trials.blocks[train])


def decode(
    trials: Trials,
    attributes: pd.DataFrame,
    settings: Settings,
    folds: Sequence[Fold],
    workers: Workers,
    progress: Progress | None = None,
) -> list[Decoded]:
    return workers.run(
        [partial(_decode_fold, trials, attributes, settings, fold) for fold in folds], progress
    )


def _decode_fold(trials: Trials, attributes: pd.DataFrame, settings: Settings, fold: Fold) -> Decoded:
    if trials.refit:
        trials = replace(trials, features=trials.refit(trials.labels, fold.train))
    rows, test = fold.train, trials.features[fold.test]
    train = replace(
        trials, features=trials.features[rows], labels=trials.labels[rows], blocks=trials.blocks[rows]
    )
    decoder = make_decoder(train, attributes, settings).fit(train.features, train.labels, blocks=train.blocks)
    scores = decoder.decision_function(test)[:, pd.Index(decoder.classes_).get_indexer(fold.candidates)]
    return Decoded(
        fold.candidates,
        trials.labels[fold.test],
        scores,
        decoder.predict_attributes(test),
        decoder.describe(),
    )
