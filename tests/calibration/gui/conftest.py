import time

import numpy as np
import pandas as pd
import pytest

from bci_zs.settings import EpochSettings, FeatureSettings, Settings
from calibration.gui.flow import Flow

PATIENCE_S = 180  # kernels may have to compile, on a busy machine


@pytest.fixture
def table(tmp_path):
    """32 classes with two attributes: few enough to learn from a few dozen trials."""
    names = [f"<i>thing {number}</i>" for number in range(32)]
    angles = np.arange(32) * 2 * np.pi / 32
    rows = pd.DataFrame({"big": np.cos(angles), "soft": np.sin(angles)}, index=names)
    rows.to_csv(tmp_path / "things.csv", index_label="class")
    return tmp_path / "things.csv"


@pytest.fixture
def start_flow(tmp_path, table):
    flows = []

    def start():
        epoch, features = EpochSettings(start_s=0.125, stop_s=0.625), FeatureSettings(kind="bands")
        flows.append(Flow(Settings(epoch=epoch, features=features), table, tmp_path / "recordings"))
        return flows[-1]

    yield start
    for flow in flows:
        flow.close()


@pytest.fixture
def pump():
    """Do what the window's timers do, until a condition holds."""

    def run(flow, condition, problems=False):
        deadline = time.monotonic() + PATIENCE_S
        while not condition():
            assert time.monotonic() < deadline
            assert problems or flow.problem is None
            flow.poll()
            flow.present(lambda: None)
            time.sleep(0.005)

    return run
