"""From trials to a model."""

import numpy as np
import pandas as pd

from bci_zs.errors import InputError, listing
from bci_zs.models.decoder import ZeroShotDecoder
from bci_zs.online.model import Model
from bci_zs.settings import Settings
from calibration.data.trials import Trials


def make_decoder(trials: Trials, attributes: pd.DataFrame, settings: Settings) -> ZeroShotDecoder:
    """The decoder that the settings describe, not yet fitted."""
    return ZeroShotDecoder(
        attributes, **settings.decoder.model_dump(), features=settings.features.kind, layout=trials.layout
    )


def train_model(trials: Trials, attributes: pd.DataFrame, settings: Settings) -> Model:
    classes = np.unique(trials.labels)
    if len(classes) < 2:
        raise InputError(f"Training needs trials of at least two classes, and found only {listing(classes)}.")
    decoder = make_decoder(trials, attributes, settings).fit(
        trials.features, trials.labels, blocks=trials.blocks
    )
    layout = trials.layout
    bands = trials.features[:, layout.band_columns].reshape(len(trials.labels), *layout.band_shape)
    spread = bands.std(axis=0)
    summary = {
        "trials": len(trials.labels),
        "classes": len(classes),
        "blocks": len(np.unique(trials.blocks)),
        "choice": decoder.choice_,
        "description": decoder.describe(),
        "notes": list(trials.notes),
    }
    return Model(
        settings.with_unit(None),  # the montage keeps it, for sources like the one in training
        decoder.ranker_,
        layout,
        trials.origin,
        bands.mean(axis=0),
        np.where(spread, spread, 1),
        summary,
    )
