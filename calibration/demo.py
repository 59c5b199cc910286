"""The demo's simulated participant: a calibration on some classes, and live trials of others."""

import signal
from dataclasses import replace

import numpy as np
import pandas as pd

from bci_zs.io.tables.attributes import read_attributes
from bci_zs.online.model import Model
from bci_zs.settings import Settings
from bci_zs.simulation import PAPER_CLASSES
from calibration.data.extraction import recording_trials
from calibration.practice import simulated_recording

UNSEEN_CLASSES = 20
INTERVAL_S = 1.0


def unseen_classes(attributes: pd.DataFrame) -> list[str]:
    others = [name for name in attributes.index if name not in PAPER_CLASSES]
    return np.random.default_rng(0).choice(others, UNSEEN_CLASSES, replace=False).tolist()


def calibrate(attributes: pd.DataFrame) -> Model:
    from calibration.training import train_model

    recording, settings = simulated_recording(attributes, interval_s=INTERVAL_S), Settings()
    return train_model(recording_trials([recording], attributes, settings), attributes, settings)


def stream_unseen(name: str) -> None:
    """One trial of each unseen class, from the same participant on another day. For a process of its own."""
    from bci_zs.session.broadcast import broadcast

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the session's to answer
    attributes = read_attributes()
    recording = simulated_recording(
        attributes, unseen_classes(attributes), 1, interval_s=INTERVAL_S, noise_seed=1
    )
    broadcast(replace(recording, signal=replace(recording.signal, name=name)))
