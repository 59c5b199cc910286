"""The state of the sixth step: a training that runs in the background, and what it found."""

from pathlib import Path

from bci_zs.io.settings_file import save_settings
from calibration.gui import jobs
from calibration.gui.learning import CHANCE
from calibration.gui.messages import Failure, Progress, Score, Trained, Validated
from calibration.gui.plan import Plan
from calibration.gui.worker import Worker

NEEDS = {"unseen": "It needs at least eight classes.", "seen": "It needs at least two blocks."}


def settings_path(model: Path) -> Path:
    return model.with_suffix(".settings.toml")


class Review:
    def __init__(self, plan: Plan, path: Path) -> None:
        self.progress: Progress | None = Progress("Reading the trials")  # None once it has ended
        self.trained: Trained | None = None
        self.scores: dict[str, Score | None] = {}
        self.copy: Path | None = None
        self._plan = plan
        self._worker = Worker(jobs.train, plan, path)

    def is_of(self, plan: Plan) -> bool:
        """Whether training on that plan would give the same model."""
        inputs = ("recordings", "done", "attributes", "settings")
        return all(getattr(plan, name) == getattr(self._plan, name) for name in inputs)

    def poll(self) -> str | None:
        """Take in the worker's news. Gives the problem, if there is one."""
        for message in self._worker.messages():
            match message:
                case Progress():
                    self.progress = message
                case Trained():
                    self.trained = message
                case Validated(measure, score):
                    self.scores[measure] = score
                case Failure(text):
                    self.progress = None
                    return text
        if self._worker.ended:
            self.progress = None
        return None

    def cancel(self) -> None:
        self._worker.stop(wait_s=0)
        self.progress = None

    def save_copy(self, path: Path) -> None:
        from bci_zs.io.model_file import load_model, save_model

        if self.trained:
            model = load_model(self.trained.path)
            save_model(model, path)
            save_settings(model.settings, settings_path(path))
            self.copy = path

    def stage_text(self) -> str:
        if self.progress:
            return f"{self.progress.stage}…" + " The model is saved already." * bool(self.trained)
        if self.trained is None:
            return "No model was trained. The attribute table, marker codes and epoch are in step 3."
        return f"Saved as {self.copy or self.trained.path}, with its settings beside it."

    def score_text(self, measure: str) -> tuple[str, str]:
        """The accuracy, and what it must be read with."""
        if measure not in self.scores:
            return ("…", "Not tested yet.") if self.progress else ("–", "Not tested.")
        if (score := self.scores[measure]) is None:
            return "–", NEEDS[measure]
        doubt = "\n▲ This is not clearly above chance." * (score.low <= CHANCE)
        return f"{score.value:.0f}%", (
            f"95% interval {score.low:.0f}–{score.high:.0f}%; chance is 50%. "
            f"First of {score.candidates} candidates in {score.top1:.0f}% of trials.{doubt}"
        )
