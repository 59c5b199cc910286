"""A model file and the options of a command, made ready to rank."""

from collections.abc import Sequence
from pathlib import Path

from bci_zs.io.model_file import load_model
from bci_zs.io.settings_file import load_settings
from bci_zs.online.messages import SetCandidates
from bci_zs.online.scoring import Scorer
from bci_zs.session.loop import change_candidates


def prepare_scorer(
    model_file: Path, config: str | None, overrides: Sequence[str] | None, candidates: Path | None, top: int
) -> Scorer:
    model = load_model(model_file)
    scorer = Scorer(model.with_settings(load_settings(config, overrides, model.settings)), top)
    if str(candidates) in ("trained", "unseen"):
        wanted, trained = str(candidates) == "trained", set(model.ranker.trained)
        scorer.set_candidates([name for name in model.ranker.classes if (name in trained) == wanted])
    elif candidates:
        change_candidates(scorer, SetCandidates(path=str(candidates)))
    return scorer
