"""What the operator is told about the trials of a recording."""

from dataclasses import dataclass

from bci_zs.errors import listing


@dataclass
class TrialLog:
    last: str | None = None
    can_mark_bad: bool = False
    bad: int = 0
    lost: int = 0  # trials that have no whole epoch
    strays: tuple[str, ...] = ()

    def add(self, label: str) -> None:
        self.last, self.can_mark_bad = label, True

    def mark_bad(self) -> None:
        self.last, self.can_mark_bad = f"{self.last} (marked bad)", False
        self.bad += 1

    def text(self) -> str:
        counts = [f"{count} {kind}" for count, kind in ((self.bad, "bad"), (self.lost, "lost")) if count]
        strays = [f"markers that name no class: {listing(self.strays, 4)}"] if self.strays else []
        return "  ·  ".join([f"Last trial: {self.last or 'none yet'}", *counts, *strays])
