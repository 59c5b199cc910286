"""Validation and training, as the commands do them, in a process that the window can cancel."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from bci_zs.io.model_file import save_model
from bci_zs.io.settings_file import save_settings
from bci_zs.io.tables.attributes import read_attributes
from calibration.data.loading import load_trials
from calibration.data.trials import Trials, assign_blocks
from calibration.gui.influence import influence_shares
from calibration.gui.messages import BlockScore, Progress, Score, Trained, Validated
from calibration.gui.plan import Plan
from calibration.gui.review import settings_path
from calibration.gui.worker import Line
from calibration.training import train_model
from calibration.validation.accuracy import Accuracy
from calibration.validation.held_out import seen_accuracy, unseen_accuracy


def validate(line: Line, plan: Plan, blocks: int, count: int) -> None:
    """On the first `count` trials, since the recording may have grown since the block ended."""
    trials, attributes = _load(plan)
    trials = replace(
        trials, features=trials.features[:count], labels=trials.labels[:count], blocks=trials.blocks[:count]
    )
    accuracy = unseen_accuracy(trials, attributes, plan.settings)
    line.send(BlockScore(blocks, len(trials.labels), _score(accuracy)))


def train(line: Line, plan: Plan, path: Path) -> None:
    """The model is saved before it is validated, so that someone in a hurry can go live with it."""
    trials, attributes = _load(plan)
    line.send(Progress("Training"))
    model = train_model(trials, attributes, plan.settings)
    save_model(model, path)
    save_settings(plan.settings, settings_path(path))
    shares = influence_shares(model, trials.features)
    line.send(Trained(path, model.describe(), trials.notes, model.ranker.trained, *shares))
    for measure, accuracy in (("unseen", unseen_accuracy), ("seen", seen_accuracy)):

        def report(done: int, total: int, measure: str = measure) -> None:
            line.send(Progress(f"Testing on {measure} classes", done, total))

        line.send(Validated(measure, _score(accuracy(trials, attributes, plan.settings, report))))


def _load(plan: Plan) -> tuple[Trials, pd.DataFrame]:
    trials, attributes = load_trials(plan.recordings, read_attributes(plan.attributes), plan.settings)
    if plan.under_way:  # its files end wherever it was interrupted, so they are no blocks
        trials = replace(trials, blocks=assign_blocks(trials.labels, np.zeros(len(trials.labels), int)))
    return trials, attributes


def _score(accuracy: Accuracy | None) -> Score | None:
    if accuracy is None:
        return None
    return Score(accuracy.rank_accuracy, *accuracy.interval, accuracy.top1, accuracy.candidates)
