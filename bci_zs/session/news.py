"""What the operator should be told about a running session, once for each change."""

from bci_zs.errors import listing
from bci_zs.io.recorder import Recorder
from bci_zs.online.engine import Engine
from bci_zs.online.scoring import Scorer

BACKLOG_S = 1.0
NAMED_MARKERS = 20


class News:
    def __init__(self) -> None:
        self._left_out: list[str] = []
        self._problem: str | None = None
        self._scale_problem: str | None = None
        self._behind = False
        self._named = self._undecided = 0

    def gather(
        self, scorer: Scorer | None, engine: Engine | None, recorder: Recorder | None, backlog_s: float
    ) -> list[str]:
        news = []
        if recorder and (problem := recorder.problem) != self._problem:
            self._problem = problem
            news.append(problem or f"Recording to {recorder.path} again, after a gap.")
        if self._behind != (backlog_s > BACKLOG_S):
            self._behind = not self._behind
            news.append(f"{backlog_s:.1f} s behind; catching up." if self._behind else "Caught up.")
        if engine and engine.scale.problem != self._scale_problem:
            self._scale_problem = engine.scale.problem
            news.append(engine.scale.problem or "The signal now has its usual size.")
        if engine and engine.left_out != self._left_out:
            self._left_out = engine.left_out
            news.append(
                f"Decoding without {listing(engine.left_out)}: flat, very noisy or not numbers."
                if engine.left_out
                else "Every channel is in use again."
            )
        if scorer and scorer.undecided > self._undecided:
            self._undecided = scorer.undecided
            news.append(
                f"A target ended with no decision among {len(scorer.ranker.candidates)} candidates. "
                "List only those that can occur, as with --candidates trained."
            )
        ignored = scorer.vocabulary.ignored if scorer else ()
        if self._named < min(len(ignored), NAMED_MARKERS):
            news.append(f"Ignoring markers that name no class: {listing(list(ignored)[self._named :])}.")
            self._named = len(ignored)
        return news
