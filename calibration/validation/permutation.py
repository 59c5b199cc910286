"""The permutation test of `evaluate`."""

from dataclasses import replace
from functools import partial

import numpy as np

from calibration.parallel import Progress, Workers
from calibration.validation.accuracy import summarise
from calibration.validation.evaluation import Evaluation, Problem
from calibration.validation.paper import paper_accuracy


def with_permutation_test(
    evaluation: Evaluation, permutations: int, workers: Workers, progress: Progress | None = None
) -> Evaluation:
    """Add p-values: how often the whole procedure, tuning included, does as well on shuffled labels."""
    measures = list(evaluation.accuracies)
    jobs = [partial(_shuffled_accuracies, evaluation.problem, measures, seed) for seed in range(permutations)]
    shuffled = np.array(workers.run(jobs, progress))
    observed = np.array([accuracy.rank_accuracy for accuracy in evaluation.accuracies.values()])
    p_values = (1 + (shuffled >= observed - 1e-9).sum(axis=0)) / (1 + permutations)
    return replace(
        evaluation, permutations=permutations, p_values=dict(zip(measures, p_values.tolist(), strict=True))
    )


def _shuffled_accuracies(problem: Problem, measures: list[str], seed: int) -> list[float]:
    """For `unseen` and `paper`, whole classes swap names. For `seen`, trials swap labels within blocks."""
    random, trials, data = np.random.default_rng(seed), problem.trials, problem.paper_input
    renamed, mixed = random.permutation(data.names)[data.classes], trials.labels.copy()
    for block in np.unique(trials.blocks):
        mixed[trials.blocks == block] = random.permutation(mixed[trials.blocks == block])
    accuracies = []
    for measure in measures:
        shuffled = replace(problem, trials=replace(trials, labels=mixed if measure == "seen" else renamed))
        if measure == "paper":
            accuracy = paper_accuracy(shuffled.paper_input)
        else:
            accuracy = summarise(shuffled.decode(shuffled.folds[measure], Workers()))
        accuracies.append(accuracy.rank_accuracy)
    return accuracies
