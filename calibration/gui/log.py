"""What the operator is told about the trials of a recording."""

from dataclasses import dataclass

from bci_zs.errors import listing


@dataclass
class TrialLog:
    last: str | None = None
    can_mark_bad: bool = False
    bad: int = 0
    lost: int = 0  # trials that have no whole epoch
    lost_in_a_row: int = 0
    strays: tuple[str, ...] = ()

    def add(self, label: str) -> None:
        self.last, self.can_mark_bad = label, True

    def captured(self, lost: bool) -> None:
        self.lost += lost
        self.lost_in_a_row = self.lost_in_a_row + 1 if lost else 0

    def mark_bad(self) -> None:
        self.last, self.can_mark_bad = f"{self.last} (marked bad)", False
        self.bad += 1

    def counts(self) -> list[str]:
        return [f"{count} {kind}" for count, kind in ((self.bad, "bad"), (self.lost, "lost")) if count]

    def text(self) -> str:
        strays = [f"markers that name no class: {listing(self.strays, 4)}"] if self.strays else []
        return "  ·  ".join([f"Last trial: {self.last or 'none yet'}", *self.counts(), *strays])
