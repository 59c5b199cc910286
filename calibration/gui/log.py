"""What the operator is told about the trials of a recording."""

from dataclasses import dataclass


@dataclass
class TrialLog:
    last: str | None = None
    can_mark_bad: bool = False
    bad: int = 0
    lost: int = 0  # trials that have no whole epoch

    def add(self, label: str) -> None:
        self.last, self.can_mark_bad = label, True

    def mark_bad(self) -> None:
        self.last, self.can_mark_bad = f"{self.last} (marked bad)", False
        self.bad += 1

    def text(self) -> str:
        counts = [f"{count} {kind}" for count, kind in ((self.bad, "bad"), (self.lost, "lost")) if count]
        return "  ·  ".join([f"Last trial: {self.last}", *counts]) if self.last else ""
