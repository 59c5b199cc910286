import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import is_classifier
from sklearn.cluster import ward_tree
from sklearn.feature_extraction.image import grid_to_graph
from sklearn.linear_model import BayesianRidge, Lasso, LogisticRegression, Ridge, RidgeClassifier
from sklearn.metrics import adjusted_rand_score
from sklearn.model_selection import GridSearchCV, LeaveOneGroupOut, check_cv, cross_val_score
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import parametrize_with_checks

from bci_zs import InputError
from bci_zs import SupervisedClusteringClassifier as Classifier
from bci_zs import SupervisedClusteringRegressor as Regressor
from bci_zs.models.parcels.scoring import FAST_PATHS, predictor, refit_predictions
from bci_zs.models.parcels.splits import Splits

LINE = grid_to_graph(40, 1, 1)


def blocks(seed=0, n=80):
    """Features along a line, with one stretch for the target and one against."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, 40)) + np.repeat(rng.normal(size=(n, 8)), 5, axis=1)
    return X, X[:, 5:10].sum(axis=1) - X[:, 25:30].sum(axis=1) + rng.normal(size=n)


def random_splits(rng, n_trials, n_parcels, scale=1.0):
    children = scale * (rng.normal(size=(n_parcels, n_trials, 2)) + 3)
    shares = rng.dirichlet((1, 1), n_parcels)
    return Splits(np.einsum("ptc,pc->tp", children, shares), np.arange(n_parcels), children, shares)


@parametrize_with_checks([Regressor(), Classifier()])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("estimator", [BayesianRidge(), BayesianRidge(max_iter=2), Ridge(7.0)])
@given(st.integers(0, 1000), st.integers(1, 12), st.integers(6, 30), st.sampled_from([1e-2, 1, 1e2]))
def test_fast_regression_equals_refitting(estimator, seed, n_parcels, n_train, scale):
    rng = np.random.default_rng(seed)
    splits = random_splits(rng, n_train + 5, n_parcels, scale)
    y = splits.children[0, :, 0] / scale + rng.normal(size=n_train + 5)
    fold = np.arange(5, n_train + 5), np.arange(5)
    fast = predictor(estimator)(estimator, splits, y, fold)
    assert np.allclose(fast, refit_predictions(estimator, splits, y, fold), atol=1e-5)


@pytest.mark.parametrize("estimator", [RidgeClassifier(3.0), SVC(kernel="linear", C=0.5, tol=1e-6)])
@pytest.mark.parametrize("n_classes", [2, 5])
def test_fast_classification_equals_refitting(estimator, n_classes):
    rng = np.random.default_rng(n_classes)
    splits = random_splits(rng, 160, 8)
    y = np.argsort(np.argsort(splits.children[0, :, 0] + rng.normal(size=160))) * n_classes // 160
    fold = np.arange(80), np.arange(80, 160)
    fast = predictor(estimator)(estimator, splits, y, fold)
    assert np.array_equal(fast, refit_predictions(estimator, splits, y, fold))


def test_only_estimators_that_a_fast_path_matches_take_it():
    assert all(predictor(estimator) is fast for estimator, _, fast in FAST_PATHS)
    others = SVC(), Ridge(0.0), Ridge(positive=True), RidgeClassifier(class_weight={0: 2}), Lasso()
    assert all(predictor(estimator) is refit_predictions for estimator in others)


@pytest.mark.parametrize(
    "estimator", [BayesianRidge(), KNeighborsRegressor(), RidgeClassifier(), SVC(kernel="linear")]
)
def test_both_stages_equal_a_scikit_learn_loop(estimator):
    X, y = blocks()
    classify = is_classifier(estimator)
    y = np.where(y > 0, "up", "down") if classify else y
    children = ward_tree(X.T, connectivity=LINE)[0].tolist()

    def members(node):
        return [node] if node < 40 else members(children[node - 40][0]) + members(children[node - 40][1])

    def score(parcels, order=slice(None)):
        means = np.column_stack([X[order][:, members(node)].mean(axis=1) for node in parcels])
        options = {
            "cv": check_cv(4, y, classifier=classify),
            "scoring": None if classify else "explained_variance",
        }
        return cross_val_score(estimator, means, y[order], **options).mean().round(12)

    path = [[78]]
    while len(path) < 7:
        nodes = sorted((node for node in path[-1] if node >= 40), reverse=True)
        path.append(max(([*set(path[-1]) - {node}, *children[node - 40]] for node in nodes), key=score))
    scores = [score(parcels, np.random.RandomState(0).permutation(80)) for parcels in path]
    labels = {voxel: node for node in path[np.argmax(scores)] for voxel in members(node)}

    model = (Classifier if classify else Regressor)(estimator, connectivity=LINE, max_parcels=7).fit(X, y)
    assert np.allclose(model.scores_, scores)
    assert adjusted_rand_score(model.labels_, [labels[voxel] for voxel in range(40)]) == 1


@pytest.mark.parametrize("options", [{}, {"cut": "unsupervised"}, {"start_parcels": 6}])
def test_the_weight_map_finds_both_stretches_and_gives_the_predictions(options):
    X, y = blocks()
    model = Regressor(connectivity=LINE, max_parcels=12, **options).fit(X, y)
    truth = np.repeat([0, 1, 0, 0, 0, -1, 0, 0], 5)
    assert np.corrcoef(model.coef_, truth)[0, 1] > 0.9
    assert np.allclose(X @ model.coef_ + model.intercept_, model.predict(X))
    assert model.transform(X).shape == (80, model.n_parcels_)
    assert model.score(*blocks(seed=1)) > 0.85


def test_starting_from_every_parcel_is_the_unsupervised_cut():
    fits = [
        Regressor(connectivity=LINE, max_parcels=9, **options).fit(*blocks())
        for options in ({"start_parcels": 99}, {"cut": "unsupervised"})
    ]
    assert np.array_equal(fits[0].scores_, fits[1].scores_)


@pytest.mark.parametrize(("max_parcels", "most"), [(6, 6), (3, 6)])
def test_each_piece_of_the_graph_keeps_to_its_own_parcels(max_parcels, most):
    piece = np.arange(40) // 10
    graph = LINE.toarray() * (piece[:, None] == piece)
    model = Regressor(connectivity=graph, max_parcels=max_parcels).fit(*blocks())
    assert 4 + len(model.scores_) - 1 == most
    assert len(set(zip(model.labels_, piece, strict=True))) == model.n_parcels_


def test_groups_keep_repeated_trials_out_of_the_test_folds():
    rng = np.random.default_rng(0)
    groups = np.tile(np.arange(16), 5)
    X, y = rng.normal(size=(16, 40))[groups], rng.normal(size=16)[groups]
    model = Regressor(connectivity=LINE, max_parcels=20, cut="unsupervised")
    assert model.fit(X, y).scores_.max() > 0.9
    assert model.fit(X, y, groups).scores_.max() < 0.5
    assert model.set_params(cv=LeaveOneGroupOut()).fit(X, y, groups).scores_.max() < 0.5


def test_it_works_in_a_pipeline_and_a_search_with_any_estimator():
    X, y = blocks()
    steps = make_pipeline(StandardScaler(), Classifier(LogisticRegression(), connectivity=LINE, cv=2))
    search = GridSearchCV(steps, {"supervisedclusteringclassifier__max_parcels": [1, 5]}, cv=2).fit(X, y > 0)
    assert search.best_estimator_[-1].max_parcels == 5
    assert search.predict_proba(X).shape == (80, 2)
    assert not hasattr(Classifier(), "predict_proba")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"cut": "greedy"}, "cut must be"),
        ({"max_parcels": 0}, "max_parcels must be"),
        ({"connectivity": grid_to_graph(5, 1, 1)}, "X has 40 voxels"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(InputError, match=message):
        Regressor(**options).fit(*blocks())


def test_a_whole_brain_needs_a_graph():
    with pytest.raises(InputError, match="need a connectivity graph"):
        Regressor().fit(np.zeros((4, 5000)), np.arange(4))
