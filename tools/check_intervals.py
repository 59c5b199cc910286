"""Check on simulated experiments that `evaluate` scores chance on noise, and that its intervals cover.

    python tools/check_intervals.py [--experiments N] [--default-decoder]

Every experiment draws new classes, a new participant and new noise. The value that an interval should hold
is 50 where there is nothing to decode, and otherwise the mean over all experiments.
"""

import argparse
from functools import partial

import numpy as np
import pandas as pd

from bci_zs.settings import DecoderSettings, Settings
from calibration.data.trials import Trials
from calibration.parallel import Workers
from calibration.validation.accuracy import CHANCE, Accuracy
from calibration.validation.evaluation import Problem, evaluate

FEATURES, ATTRIBUTES = 60, 12
QUICK = Settings(decoder=DecoderSettings(method="decoding", selector="all", penalty=300))
CASES = {  # classes, blocks, the size of the signal that attributes explain, and of that which they do not
    "noise": (30, 4, 0.0, 0.0),
    "noise, 8 classes": (8, 4, 0.0, 0.0),
    "noise, 2 classes": (2, 4, 0.0, 0.0),
    "shuffled names": (30, 4, 0.0, 0.5),
    "weak": (30, 4, 0.25, 0.15),
    "strong": (30, 4, 0.7, 0.3),
}


def experiment(case: str, settings: Settings, seed: int) -> tuple[dict[str, Accuracy], bool]:
    n_classes, n_blocks, explained, unexplained = CASES[case]
    rng = np.random.default_rng(seed)
    table = rng.normal(size=(n_classes, ATTRIBUTES))
    patterns = explained * table @ rng.normal(size=(ATTRIBUTES, FEATURES)) / np.sqrt(ATTRIBUTES)
    patterns += unexplained * rng.normal(size=patterns.shape)
    block = np.arange(max(n_classes, 30 // n_classes * n_classes)) % n_classes
    classes = np.concatenate([rng.permutation(block) for _ in range(n_blocks)])
    features = patterns[classes] + rng.normal(size=(len(classes), FEATURES))
    names = np.array([f"class {number}" for number in range(n_classes)])
    trials = Trials(features.astype(np.float32), names[classes], np.repeat(np.arange(n_blocks), len(block)))
    evaluation = evaluate(Problem(trials, pd.DataFrame(table, index=names), settings), Workers())
    return evaluation.accuracies, bool(evaluation.warnings)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--experiments", type=int, default=100)
    parser.add_argument("--default-decoder", action="store_true", help="slow; ridge decoding otherwise")
    arguments = parser.parse_args()
    settings = Settings() if arguments.default_decoder else QUICK
    print("case              measure   mean  covered  width  drift warnings")
    for case, (_, _, explained, unexplained) in CASES.items():
        jobs = [partial(experiment, case, settings, seed) for seed in range(arguments.experiments)]
        results, warned = zip(*Workers(None).run(jobs), strict=True)
        for measure in results[0]:
            mean = np.mean([result[measure].rank_accuracy for result in results])
            low, high = np.array([result[measure].interval for result in results]).T
            truth = mean if explained or (unexplained and measure == "seen") else CHANCE
            covered, width = np.mean((low <= truth) & (truth <= high)), np.mean(high - low)
            print(
                f"{case:18}{measure:8}{mean:6.1f}{covered:9.1%}{width:7.1f}{np.mean(warned):16.1%}",
                flush=True,
            )


if __name__ == "__main__":
    main()
