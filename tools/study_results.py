"""Print the results table of docs/study.md, or with --evaluate that of docs/evaluation.md.

    python tools/study_results.py [--evaluate]

The real sets are read from the folder named by BCI_ZS_DATA.
"""

import argparse
import os
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from bci_zs.io.settings_file import load_settings
from bci_zs.io.tables.attributes import read_attributes
from bci_zs.settings import Settings
from calibration.data.extraction import recording_trials
from calibration.data.loading import load_trials
from calibration.parallel import Workers
from calibration.practice import simulated_recording
from calibration.study.comparison import Participant, Study, run_study
from calibration.validation.evaluation import MEASURES, Problem, evaluate

SIMULATED = 4
RIVAL = "attribute-correlation"
SETS = {  # the files, the attribute table, settings, and whether each file is a participant
    "mitchell-p1": ("trials/mitchell-p1.npz", "intel218", [], True),
    "mitchell-p2": ("trials/mitchell-p2.npz", "intel218", [], True),
    "mitchell-means": ("trials/mitchell-means-p*.npz", "intel218", [], True),
    "ecog-sounds": ("trials/ecog-sounds.npz", "sounds", [], True),
    "haxby": ("haxby/*_bold.nii.gz", "intel218", ["fmri.lag_s=0"], False),
    "ssvep": ("ssvep/*.fif", "flicker", ["epoch.stop_s=1.2"], False),
}


def real_problems(name: str, preset: str | None) -> Iterator[Problem]:
    folder, (pattern, table, overrides, separate) = Path(os.environ["BCI_ZS_DATA"]), SETS[name]
    files, settings = sorted(folder.glob(pattern)), load_settings(preset, overrides)
    attributes = read_attributes(folder / "attributes" / f"{table}.csv")
    mask = folder / "haxby" / "mask.nii.gz" if name == "haxby" else None
    for some in [[file] for file in files] if separate else [files]:
        yield Problem(*load_trials(some, attributes, settings, mask), settings)


def simulated_problems(settings: Settings) -> Iterator[Problem]:
    attributes = read_attributes()
    for seed in range(SIMULATED):
        recording = simulated_recording(
            attributes, channels=100, rate_hz=500, interval_s=2, seed=seed, noise_seed=seed
        )
        yield Problem(recording_trials([recording], attributes, settings), attributes, settings)


def stability_at_the_rivals_size(study: Study, direction: str) -> float:
    """Stability's peak when it may use no more features than attribute/feature correlation keeps."""
    grids = [
        (one["stability"].accuracy[direction], one[RIVAL].accuracy[direction])
        for one in study.sweeps.values()
    ]
    return float(np.mean([own[:, : rival.shape[1]].max() for own, rival in grids]))


def study_rows() -> Iterator[dict[str, str]]:
    sources = {name: real_problems(name, "paper") for name in SETS}
    sources["simulated ECoG"] = simulated_problems(load_settings("paper", None))
    for name, problems in sources.items():
        people = [Participant.of(str(n), one.trials, one.attributes) for n, one in enumerate(problems)]
        study = run_study(people, Workers(None))
        for direction, rows in study.display_table(study.comparable).groupby("direction", sort=False):
            cells = {
                row["selector"]: "{peak} ({features at peak})".format_map(row)
                for row in rows.to_dict("records")
            }
            if RIVAL in cells:
                cells["stability, as few"] = f"{stability_at_the_rivals_size(study, str(direction)):.1f}"
            yield {"data": name, "direction": str(direction), **cells}


def evaluation_rows() -> Iterator[dict[str, str]]:
    for name in SETS:
        problem = next(real_problems(name, None))
        evaluation = evaluate(problem, Workers(None))
        cells = {
            measure: "{:.1f} ({:.0f}–{:.0f}) of {}".format(one.rank_accuracy, *one.interval, one.candidates)
            for measure, one in evaluation.accuracies.items()
        }
        drift = "yes" if evaluation.warnings else "no"
        yield {"data": name, **dict.fromkeys(MEASURES, "–"), **cells, "drift warning": drift}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--evaluate", action="store_true", help="of mitchell-means, the first participant")
    table = pd.DataFrame(evaluation_rows() if parser.parse_args().evaluate else study_rows()).fillna("–")
    for row in [list(table.columns), ["---"] * table.shape[1], *table.to_numpy().tolist()]:
        print("|", " | ".join(row), "|")


if __name__ == "__main__":
    main()
