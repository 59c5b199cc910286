"""Parcellations whose means the zero-shot decoder may use in place of voxels."""

import numpy as np

from bci_zs.models.parcels.tree import voxel_graph, ward_tree


def parcellations(
    X: np.ndarray, targets: np.ndarray, voxels: np.ndarray, groups: np.ndarray
) -> dict[str, np.ndarray]:
    """Named (voxels,) labelings, numbered from 0, made from these trials alone."""
    tree = ward_tree(X, voxel_graph(voxels))
    return {f"ward/{size}": tree.labels(tree.latest(len(tree.merges) // size)) for size in (4, 16)}
