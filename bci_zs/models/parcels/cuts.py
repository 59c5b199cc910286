"""Cutting the tree. A cut is a list of nodes to split in turn; each prefix of it is a parcellation."""

from collections.abc import Sequence

import numpy as np

from bci_zs.models.parcels.scoring import Scorer
from bci_zs.models.parcels.splits import Splits
from bci_zs.models.parcels.tree import Tree


class TreeSignals:
    """The mean signal of a tree's nodes, each computed once, when first needed."""

    def __init__(self, tree: Tree, X: np.ndarray) -> None:
        self.tree = tree
        self._voxels = X.T[tree.order]
        self._means: dict[int, np.ndarray] = {}

    def means(self, nodes: Sequence[int]) -> np.ndarray:
        """(trials, nodes)."""
        for node in set(nodes) - self._means.keys():
            self._means[node] = self._voxels[self.tree.span(node)].mean(axis=0, dtype=float)
        return np.array([self._means[node] for node in nodes]).T

    def splits(self, parcels: list[int], nodes: Sequence[int]) -> Splits:
        """The parcellation `parcels`, with each of its `nodes` on offer for splitting."""
        children = [child for node in nodes for child in self.tree.children(node)]
        sizes = self.tree.sizes[children].reshape(-1, 2)
        return Splits(
            means=self.means(parcels),
            parents=np.array([parcels.index(node) for node in nodes]),
            children=self.means(children).T.reshape(len(nodes), 2, -1).mT,
            shares=sizes / sizes.sum(axis=1, keepdims=True),
        )


def supervised_cut(
    signals: TreeSignals, scorer: Scorer, n_splits: int, start: Sequence[int] = ()
) -> list[int]:
    """After those in `start`, take the best-scoring split `n_splits` times; of equals, the later merge."""
    cut = list(start)
    for _ in range(n_splits):
        parcels = signals.tree.parcels(cut)
        nodes = [node for node in parcels if signals.tree.can_split(node)]
        if not nodes:
            break
        cut.append(nodes[scorer.of_splits(signals.splits(parcels, nodes)).argmax()])
    return cut


def nested_scores(signals: TreeSignals, scorer: Scorer, cut: Sequence[int]) -> np.ndarray:
    """(len(cut) + 1,) the score after none of the cut's splits, after the first, and so on."""
    scores = [scorer.of_means(signals.means(signals.tree.parcels([])))]
    for step, node in enumerate(cut):
        scores.append(scorer.of_splits(signals.splits(signals.tree.parcels(cut[:step]), [node])).item())
    return np.array(scores)
