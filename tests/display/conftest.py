import pytest

from bci_zs.online.messages import Setup


@pytest.fixture
def setup():
    names = ("hammer", "<b>saw</b>", "cat")
    return Setup("test", names, frozenset({"cat"}), ("G1", "G2"), ((1, 20), (10, 30)), 1.0, (*names, "dog"))


@pytest.fixture
def ranking(setup):
    def make(trial=1, label="hammer", classes=setup.candidates):
        rank = classes.index(label) + 1 if label in classes else None
        return {
            "event": "ranking", "trial": trial, "onset": 0.0, "label": label, "classes": list(classes),
            "scores": [3, 2, 1], "probabilities": [0.7, 0.299, 0.001], "rank": rank, "candidates": 3,
        }  # fmt: skip

    return make


@pytest.fixture
def status():
    def make(connection="connected", message=None):
        return {
            "event": "status", "connection": connection, "nominal_rate_hz": 500.0, "rate_hz": 500.6,
            "backlog_s": 0.0, "latency_ms": 0.4, "ranked": 1, "rejected": 0, "ignored": 2, "left_out": ["G2"],
            "recording": None, "message": message,
        }  # fmt: skip

    return make
