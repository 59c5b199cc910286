"""Files that released versions wrote, from made-up signals. They are never regenerated."""

import json
from pathlib import Path

import pytest

from bci_zs.io.model_file import FORMAT_VERSION

STORED = Path(__file__).parent.parent / "stored"


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_a_stored_model_gives_the_stored_rankings_of_a_stored_recording(cli, tmp_path, version):
    files = STORED / f"model-{version}.npz", STORED / f"recording-{version}.xdf"
    cli("replay", *files, "--headless", "--out", "now.jsonl")
    now, then = (
        [json.loads(line) for line in path.read_text().splitlines()]
        for path in (tmp_path / "now.jsonl", STORED / f"events-{version}.jsonl")
    )
    assert len(then) == 4
    for new, old in zip(now, then, strict=True):
        assert (new["label"], new["onset"], new["classes"]) == (old["label"], old["onset"], old["classes"])
        assert new["scores"] == pytest.approx(old["scores"], rel=1e-3, abs=1e-2)
