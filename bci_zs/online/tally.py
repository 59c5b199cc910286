"""The running accuracy of a series of rankings."""

from dataclasses import dataclass

from bci_zs.online.events import Ranking


@dataclass
class Tally:
    trials: int = 0
    firsts: int = 0
    accuracy_sum: float = 0.0
    square_sum: float = 0.0

    def add(self, ranking: Ranking) -> None:
        """Count a ranking, if its true class is known and had rivals."""
        rank, candidates = ranking["rank"], ranking["candidates"]
        if rank is not None and candidates > 1:
            self.trials += 1
            self.firsts += rank == 1
            accuracy = 100 * (candidates - rank) / (candidates - 1)
            self.accuracy_sum += accuracy
            self.square_sum += accuracy**2

    @property
    def rank_accuracy(self) -> float:
        return self.accuracy_sum / self.trials

    @property
    def top1(self) -> float:
        return 100 * self.firsts / self.trials

    @property
    def interval(self) -> tuple[float, float]:
        """A 95% interval over trials. One made-up trial at each extreme keeps it wide while there are few."""
        trials = self.trials + 2
        mean = (self.accuracy_sum + 100) / trials
        margin = 1.96 * (((self.square_sum + 100**2) / trials - mean**2) / (trials - 1)) ** 0.5
        return max(0.0, mean - margin), min(100.0, mean + margin)
