"""Replaying files through the same loop as a live run."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from bci_zs.errors import InputError
from bci_zs.io.data_kind import data_kind
from bci_zs.io.fmri.files import replay_trials
from bci_zs.io.formats.readers import open_recording
from bci_zs.io.trial_table import read_trial_table
from bci_zs.online.engine import Engine
from bci_zs.online.inputs import Montage, VoxelGrid
from bci_zs.online.scoring import Scorer
from bci_zs.session.loop import Session
from bci_zs.session.outputs import Outputs
from bci_zs.session.playback import Playback, play
from bci_zs.stream import Measured

TRIAL_S = 2.0  # how long a trial that is features already stays on screen
KINDS = {"recording": "a recording", "fmri": "fMRI", "table": "a trial table"}


def replay_files(
    scorer: Scorer, paths: Sequence[Path], outputs: Outputs, speed: float | None, every_s: float | None
) -> None:
    model = scorer.model
    kind = data_kind(paths)
    trained_on = {Montage: "recording", VoxelGrid: "fmri", type(None): "table"}[type(model.origin)]
    if kind != trained_on:
        raise InputError(f"{paths[0]} is {KINDS[kind]}, but the model was trained on {KINDS[trained_on]}.")
    if every_s and kind != "recording":
        raise InputError(f"--every needs a continuous recording, and {paths[0]} is {KINDS[kind]}.")
    for path in paths:
        if kind == "recording":
            recording = open_recording(path, model.settings)
            engine, source = Engine(scorer, recording.signal, every_s), play(recording, speed)
        else:
            engine, source = None, _play_trials(scorer, path, speed)
        session = Session(
            source, scorer, engine, listeners=outputs.listeners, display=outputs.window, title=path.name
        )
        outputs.run(session)
        if engine and engine.scale.problem and not session.stopped:
            raise InputError(f"{path} is refused: its units differ from those of training.")
        speed = source.speed
        if session.stopped:
            break
    outputs.end(session)


def _play_trials(scorer: Scorer, path: Path, speed: float | None) -> Playback:
    model = scorer.model
    if isinstance(model.origin, VoxelGrid):
        features, texts, onsets = replay_trials(path, model.origin, model.settings)
    else:
        table = read_trial_table(path)
        features, texts, onsets = table.features, table.labels.tolist(), np.arange(float(len(table.labels)))
    if features.shape[1] != model.ranker.n_features:
        raise InputError(
            f"{path} has {features.shape[1]} features, but the model needs {model.ranker.n_features}."
        )
    trials = [
        Measured(row, str(text), float(onset))
        for row, text, onset in zip(features, texts, onsets, strict=True)
    ]
    return Playback(((trial, TRIAL_S) for trial in trials), speed)
