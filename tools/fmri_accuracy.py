"""The fMRI figures of docs/fmri.md. Real data come from the folder named by BCI_ZS_DATA.

    python tools/fmri_accuracy.py [haxby] [actions] [zero-shot]

With no argument it runs all three. `zero-shot` needs the embed extra: the actions have no rated attributes.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd

from bci_zs import ZeroShotDecoder, read_attributes
from bci_zs.io.trial_table import read_trial_table
from bci_zs.layout import Layout
from bci_zs.models.folds import block_folds, class_folds
from bci_zs.models.metrics import rank_accuracy
from bci_zs.models.parcels.features import parcellations
from bci_zs.models.parcels.tree import parcel_means
from bci_zs.models.scaling import standardise
from bci_zs.settings import FmriSettings, Settings
from calibration.data.fmri import fmri_trials
from calibration.embedding import SentenceModel
from calibration.parcels.baselines import fit_baseline

DATA = Path(os.environ.get("BCI_ZS_DATA", "."))
ACTIONS = DATA / "trials" / "tarhan-actions.npz"


def command(*arguments: object) -> str:
    words = [sys.executable, "-m", "bci_zs", *map(str, arguments)]
    return subprocess.run(words, check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout


def haxby(folder: Path) -> None:
    """Four folds of three runs through `train` and `replay`, so the lag too is chosen inside the fold."""
    runs, mask = np.array(sorted(DATA.glob("haxby/*_bold.nii.gz"))), DATA / "haxby" / "mask.nii.gz"
    table = DATA / "attributes" / "intel218.csv"
    trials = fmri_trials(list(runs), read_attributes(table), Settings(fmri=FmriSettings(lag_s=0)), mask)
    candidates = folder / "candidates.txt"
    candidates.write_text("\n".join(np.unique(trials.labels)), encoding="utf-8")
    ours, theirs = [], []
    for fold, test in enumerate(block_folds(np.arange(len(runs)), 4)):
        model, out = folder / f"{fold}.model", folder / f"{fold}.jsonl"
        print(
            command("train", *runs[~test], "--attributes", table, "--mask", mask, "-o", model).split("\n")[0]
        )
        command("replay", model, *runs[test], "--headless", "--candidates", candidates, "--out", out)
        events = map(json.loads, out.read_text(encoding="utf-8").splitlines())
        ours += [event["classes"][0] == event["label"] for event in events if event["event"] == "ranking"]
        X, y, held = trials.features, trials.labels, test[trials.blocks]
        baseline = fit_baseline("ANOVA + SVC", X[~held], y[~held], trials.blocks[~held])
        theirs += list(baseline.predict(X[held]) == y[held])
    print(f"Top-1 of 7 on {len(ours)} trials: {np.mean(ours):.1%}; nested ANOVA + SVC {np.mean(theirs):.1%}")


def actions(folder: Path) -> None:
    """Thirteen participants, each left out in turn."""
    print(command("parcellate", ACTIONS, "-o", folder / "actions"))


def zero_shot(folder: Path) -> None:
    """`unseen` rank accuracy among 10 actions, within each of six participants."""
    X, labels, participants, voxels = read_trial_table(ACTIONS)
    names = np.unique(labels)
    phrases = [re.sub("(?<=[a-z])(?=[A-Z])", " ", name.rstrip("1")).lower() for name in names]
    table = pd.DataFrame(SentenceModel("Xenova/all-MiniLM-L6-v2").embed(phrases), index=names)
    rows, chosen = [], Counter[str]()
    for participant in range(6):
        own, y = X[participants == participant], labels[participants == participant]
        for test in class_folds(y):
            known = standardise(own[~test]), table.loc[y[~test]].to_numpy()
            views = {"voxels": own, "auto": own} | {
                f"{name} parcels": parcel_means(own, parcels)
                for name, parcels in parcellations(*known, voxels, y[~test]).items()
            }
            for name, features in views.items():
                layout = Layout(voxels=voxels) if name == "auto" else None
                decoder = ZeroShotDecoder(table, layout=layout).fit(features[~test], y[~test])
                scores = decoder.decision_function(features[test])[:, np.searchsorted(names, y[test])]
                rows.append((name, features.shape[1], rank_accuracy(scores, np.arange(test.sum())).mean()))
                chosen.update(["parcels" if "parcels" in decoder.describe() else "voxels"] if layout else [])
    results = pd.DataFrame(rows, columns=["features", "count", "rank accuracy"])
    print(results.groupby("features", sort=False).mean().round(1).to_string(), f"\nauto chose {dict(chosen)}")


if __name__ == "__main__":
    parts = {"haxby": haxby, "actions": actions, "zero-shot": zero_shot}
    with tempfile.TemporaryDirectory() as scratch:
        for part in sys.argv[1:] or parts:
            print(f"\n{part}: {parts[part].__doc__}", flush=True)
            parts[part](Path(scratch))
