"""How the headline accuracy grows with the number of training trials."""

from dataclasses import replace
from itertools import islice

import numpy as np
import pandas as pd

from calibration.parallel import Progress, Workers
from calibration.validation.accuracy import summarise
from calibration.validation.evaluation import Evaluation
from calibration.validation.held_out import can_train

SHARES = (0.25, 0.5, 0.75)


def with_learning_curve(
    evaluation: Evaluation, workers: Workers, progress: Progress | None = None
) -> Evaluation:
    """Add the headline accuracy on the same test trials after less training, taking early blocks first."""
    problem, measure = evaluation.problem, evaluation.headline
    trials, folds = problem.trials, problem.folds[measure]
    shuffle = np.random.default_rng(0).permutation(len(trials.labels))
    points = []
    for share in SHARES:
        smaller = []
        for fold in folds:
            early_first = fold.train[np.lexsort((shuffle[fold.train], trials.blocks[fold.train]))]
            smaller.append(replace(fold, train=np.sort(early_first[: round(share * len(early_first))])))
        if all(can_train(trials, fold.train, problem.settings) for fold in smaller):
            points.append(smaller)
    results = iter(problem.decode([fold for point in points for fold in point], workers, progress))
    accuracies = [
        *(summarise(list(islice(results, len(folds)))) for _ in points),
        evaluation.accuracies[measure],
    ]
    rows = [
        (round(np.mean([len(fold.train) for fold in point])), accuracy.rank_accuracy, *accuracy.interval)
        for point, accuracy in zip([*points, folds], accuracies, strict=True)
    ]
    columns = ["training_trials", "rank_accuracy", "interval_low", "interval_high"]
    return replace(evaluation, learning=pd.DataFrame(rows, columns=columns))
