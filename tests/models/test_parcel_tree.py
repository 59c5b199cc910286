import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage
from sklearn.cluster import FeatureAgglomeration
from sklearn.feature_extraction.image import grid_to_graph
from sklearn.metrics import adjusted_rand_score

from bci_zs.models.parcels.features import parcellations
from bci_zs.models.parcels.tree import find_specks, parcel_means, voxel_graph, ward_tree


def pieces(mask, chosen):
    volume = np.zeros(mask.shape, bool)
    volume[mask] = chosen
    return ndimage.label(volume)[1]


def test_the_graph_is_scikit_learns():
    mask = np.random.default_rng(0).random((5, 4, 3)) < 0.7
    expected = grid_to_graph(*mask.shape, mask=mask).toarray() - np.eye(mask.sum())
    assert np.array_equal(voxel_graph(np.argwhere(mask)).toarray(), expected)


@pytest.mark.parametrize("n_parcels", [2, 17, 90])
def test_the_unsupervised_cut_is_scikit_learns_ward_clustering(n_parcels):
    X, graph = np.random.default_rng(0).normal(size=(15, 210)), grid_to_graph(7, 6, 5)
    tree = ward_tree(X, graph)
    expected = FeatureAgglomeration(n_parcels, connectivity=graph).fit(X)
    assert adjusted_rand_score(tree.labels(tree.latest(n_parcels - 1)), expected.labels_) == 1
    assert np.allclose(parcel_means(X, expected.labels_), expected.transform(X))


@given(st.integers(0, 1000), st.floats(0.05, 0.9), st.integers(0, 40))
def test_parcels_stay_connected_in_a_mask_of_many_pieces(seed, density, n_splits):
    rng = np.random.default_rng(seed)
    mask = rng.random((6, 5, 4)) < density
    mask[0, 0, 0] = True
    tree = ward_tree(rng.integers(3, size=(4, mask.sum())), voxel_graph(np.argwhere(mask)))
    labels = tree.labels(tree.latest(n_splits))
    assert labels.max() + 1 == min(pieces(mask, True) + n_splits, mask.sum())
    assert all(pieces(mask, labels == label) == 1 for label in range(labels.max() + 1))


def test_specks_are_numbered_and_the_largest_piece_is_never_one():
    def line(places):
        return np.array([(x, 0, 0) for x in places])

    assert find_specks(line([*range(10), 12, 13, 20])).tolist() == [0] * 10 + [1, 1, 2]
    assert find_specks(line([0, 1, 5])).tolist() == [0, 0, 1]


def test_the_supervised_features_are_finest_where_the_attributes_are_encoded():
    rng = np.random.default_rng(0)
    voxels = np.vstack([np.argwhere(np.ones((10, 10, 10))), [(20, 0, 0), (30, 0, 0)]])
    classes = np.tile(np.arange(30), 4)
    attributes = rng.normal(size=(30, 6))[classes]
    X = ndimage.gaussian_filter1d(rng.normal(size=(120, len(voxels))), 2)
    tuned = voxels[:, 0] < 2
    X[:, tuned] += 0.1 * attributes @ rng.normal(size=(6, tuned.sum()))
    found = parcellations(X / X.std(axis=0), attributes, voxels, classes)

    assert list(found) == ["unsupervised", "supervised"]
    for labels in found.values():
        assert np.bincount(labels).all()
        assert np.flatnonzero(labels == labels.max()).tolist() == [1000, 1001]
    share = {name: len(np.unique(labels[tuned])) / labels.max() for name, labels in found.items()}
    assert share["supervised"] > share["unsupervised"]


def test_too_few_voxels_give_no_parcellation():
    assert parcellations(np.eye(8), np.eye(8), np.argwhere(np.ones((2, 2, 2))), np.arange(8)) == {}
