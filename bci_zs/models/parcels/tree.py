"""The Ward tree over voxels, in which only neighbours merge."""

import heapq
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from bci_zs.jit import kernel

SMALLEST_PIECE = 10  # voxels


@dataclass(frozen=True, eq=False)
class Tree:
    """Nodes 0 … voxels − 1 are the voxels, and merge i makes node voxels + i.

    A mask in several pieces has one root for each, so every node is a connected parcel.
    """

    merges: np.ndarray  # (merges, 2) the nodes that each one joins
    roots: np.ndarray  # (pieces,)
    order: np.ndarray  # (voxels,) arranged so that the voxels of every node lie together
    starts: np.ndarray  # (nodes,) where each begins in `order`
    sizes: np.ndarray  # (nodes,) in voxels

    def can_split(self, node: int) -> bool:
        return node >= len(self.order)

    def children(self, node: int) -> list[int]:
        return self.merges[node - len(self.order)].tolist()

    def span(self, node: int) -> slice:
        return slice(self.starts[node], self.starts[node] + self.sizes[node])

    def latest(self, n_merges: int) -> list[int]:
        """The nodes that the last merges made, latest first. Splitting them is the unsupervised cut."""
        return list(range(len(self.sizes) - 1, len(self.order) - 1, -1)[: max(n_merges, 0)])

    def parcels(self, splits: Iterable[int]) -> list[int]:
        """The nodes left after splitting each of `splits`, latest merge first."""
        split = set(splits)
        reached = set(self.roots.tolist()).union(*map(self.children, split))
        return sorted(reached - split, reverse=True)

    def labels(self, splits: Iterable[int]) -> np.ndarray:
        """(voxels,) the parcel of each, numbered from 0."""
        labels = np.empty(len(self.order), np.intp)
        for label, node in enumerate(self.parcels(splits)):
            labels[self.order[self.span(node)]] = label
        return labels


def voxel_graph(voxels: np.ndarray) -> sparse.csr_array:
    """(voxels, voxels) which of these (voxels, 3) grid indices share a face."""
    first, second = KDTree(voxels).query_pairs(1.0, output_type="ndarray").T
    graph = sparse.coo_array((np.ones(len(first), bool), (first, second)), shape=(len(voxels),) * 2)
    return (graph + graph.T).tocsr()


def find_specks(voxels: np.ndarray) -> np.ndarray:
    """(voxels,) the number, from 1, of the speck of mask that each lies in; 0 in the larger pieces.

    A speck would be a noisy feature of its own, and hundreds of them drown the real parcels.
    """
    pieces = connected_components(voxel_graph(voxels), directed=False)[1]
    sizes = np.bincount(pieces)
    small = sizes < min(SMALLEST_PIECE, sizes.max())
    return (small * np.cumsum(small))[pieces]


def ward_tree(X: np.ndarray, connectivity: sparse.sparray | np.ndarray) -> Tree:
    """Keep merging the two neighbours that add least to the sum of squares within parcels.

    X is (trials, voxels); the non-zero entries of `connectivity`, (voxels, voxels), mark neighbours.
    """
    graph = sparse.csr_array(connectivity) != 0
    graph = (graph + graph.T).tocsr()
    centres = np.array(X.T, dtype=np.float32, order="C")
    merges, sizes = _merge(centres, graph.indptr.astype(np.int64), graph.indices.astype(np.int64))
    roots = np.setdiff1d(np.arange(len(sizes)), merges)
    starts = _arrange(merges, sizes, roots)
    return Tree(merges, roots, np.argsort(starts[: len(centres)]), starts, sizes)


def parcel_means(X: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """(trials, parcels) the mean of X over the voxels of each label."""
    weights = 1 / np.bincount(labels)[labels]
    return X @ sparse.csr_array((weights, (np.arange(len(labels)), labels)))


@kernel
def _merge(centres: np.ndarray, offsets: np.ndarray, neighbours: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The merges and every node's size. Each node's edges are a linked list that its parent inherits."""
    n = len(centres)
    merges = np.empty((n, 2), np.int64)
    sizes = np.ones(2 * n, np.int64)
    owner = np.arange(2 * n)  # leads, in one or more steps, to the parcel that a node is now part of
    row = np.arange(2 * n)  # a parent takes over its first child's row of `centres`
    met_by = np.full(2 * n, -1)
    first_edge = np.full(2 * n, -1)
    next_edge = np.empty(len(neighbours), np.int64)

    heap = [(0.0, 0, 0) for _ in range(0)]
    for voxel in range(n):
        for edge in range(offsets[voxel], offsets[voxel + 1]):
            next_edge[edge], first_edge[voxel] = first_edge[voxel], edge
            if neighbours[edge] < voxel:
                heap.append((_cost(centres, row, sizes, voxel, neighbours[edge]), voxel, neighbours[edge]))
    heapq.heapify(heap)

    node = n
    while heap:
        _, a, b = heapq.heappop(heap)
        if owner[a] != a or owner[b] != b:
            continue
        merges[node - n, 0], merges[node - n, 1] = a, b
        owner[a] = owner[b] = met_by[node] = node
        row[node], sizes[node] = row[a], sizes[a] + sizes[b]
        mine, theirs, share = centres[row[a]], centres[row[b]], sizes[b] / sizes[node]
        for trial in range(len(mine)):
            mine[trial] += share * (theirs[trial] - mine[trial])
        for child in (a, b):
            edge = first_edge[child]
            while edge >= 0:
                following, other = next_edge[edge], neighbours[edge]
                while owner[other] != other:
                    owner[other] = owner[owner[other]]
                    other = owner[other]
                if met_by[other] != node:
                    met_by[other], neighbours[edge] = node, other
                    next_edge[edge], first_edge[node] = first_edge[node], edge
                    heapq.heappush(heap, (_cost(centres, row, sizes, node, other), node, other))
                edge = following
        node += 1
    return merges[: node - n], sizes[:node]


@kernel
def _cost(centres: np.ndarray, row: np.ndarray, sizes: np.ndarray, a: int, b: int) -> float:
    """What merging nodes a and b adds to the sum of squares."""
    first, second = centres[row[a]], centres[row[b]]
    distance = 0.0
    for trial in range(len(first)):
        distance += float(first[trial] - second[trial]) ** 2
    return distance * sizes[a] * sizes[b] / (sizes[a] + sizes[b])


@kernel
def _arrange(merges: np.ndarray, sizes: np.ndarray, roots: np.ndarray) -> np.ndarray:
    """(nodes,) where each starts when the roots lie end to end and children lie within their parents."""
    starts = np.zeros(len(sizes), np.int64)
    for i in range(1, len(roots)):
        starts[roots[i]] = starts[roots[i - 1]] + sizes[roots[i - 1]]
    for i in range(len(merges) - 1, -1, -1):
        start = starts[len(sizes) - len(merges) + i]
        starts[merges[i, 0]], starts[merges[i, 1]] = start, start + sizes[merges[i, 0]]
    return starts
