from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest


class World(NamedTuple):
    """Made-up classes, whose responses follow their attributes in part."""

    table: pd.DataFrame
    responses: np.ndarray
    rng: np.random.Generator

    def show(self, rows, blocks):
        """Features, labels and blocks of trials with unit noise."""
        shown = np.tile(rows, blocks)
        X = self.responses[shown] + self.rng.normal(size=(len(shown), self.responses.shape[1]))
        return X, self.table.index.to_numpy()[shown], np.repeat(np.arange(blocks), len(rows))


@pytest.fixture(scope="session")
def make_world():
    def make(classes=40, features=30, attributes=6, explained=0.4, own=0.3, seed=0):
        rng = np.random.default_rng(seed)
        rows = rng.normal(size=(classes, attributes))
        responses = explained * rows @ rng.normal(size=(attributes, features)) / np.sqrt(attributes)
        responses += own * rng.normal(size=responses.shape)
        return World(pd.DataFrame(rows + 3, [f"class {row}" for row in range(classes)]), responses, rng)

    return make
