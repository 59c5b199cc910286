"""Parcellations whose means the zero-shot decoder may use in place of voxels."""

import numpy as np
from sklearn.linear_model import Ridge

from bci_zs.models.folds import block_folds, class_folds
from bci_zs.models.parcels.cuts import TreeSignals, supervised_cut
from bci_zs.models.parcels.scoring import Scorer
from bci_zs.models.parcels.tree import find_specks, voxel_graph, ward_tree

FEWEST_VOXELS = 64
VOXELS_PER_PARCEL = 8  # on average, in the unsupervised cut
SPLITS = 50  # the supervised cut takes this many main branches, then as many splits that help
FOLDS = 3
COMPONENTS = 16  # of the attributes, which is enough to guide the cut
PENALTY_PER_TRIAL = 10.0


def parcellations(
    X: np.ndarray, targets: np.ndarray, voxels: np.ndarray, groups: np.ndarray
) -> dict[str, np.ndarray]:
    """Named (voxels,) labelings, numbered from 0, made from these trials alone.

    X is (trials, voxels), standardised, and `targets` is (trials, attributes). The supervised cut scores a
    split by ridge onto the attributes of held-out `groups`. Specks of mask share one last parcel.
    """
    used = find_specks(voxels) == 0
    if used.sum() < FEWEST_VOXELS:
        return {}
    X = X[:, used]
    tree = ward_tree(X, voxel_graph(voxels[used]))
    cuts = {"unsupervised": tree.latest(len(tree.merges) // VOXELS_PER_PARCEL)}
    if tests := class_folds(groups, FOLDS) or block_folds(groups, FOLDS):
        left, singular, _ = np.linalg.svd(targets - targets.mean(axis=0), full_matrices=False)
        folds = [(np.flatnonzero(~test), np.flatnonzero(test)) for test in tests]
        scorer = Scorer(Ridge(PENALTY_PER_TRIAL * len(X)), (left * singular)[:, :COMPONENTS], folds)
        n_splits = min(SPLITS, len(tree.merges) // VOXELS_PER_PARCEL)
        cuts["supervised"] = supervised_cut(TreeSignals(tree, X), scorer, n_splits, tree.latest(n_splits))
    labelings = {}
    for name, cut in cuts.items():
        labelings[name] = np.full(len(voxels), len(tree.roots) + len(cut))
        labelings[name][used] = tree.labels(cut)
    return labelings
