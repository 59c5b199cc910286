"""What Ridge, RidgeClassifier and BayesianRidge would predict after each split, without refitting."""

import numpy as np
from scipy import linalg
from sklearn.linear_model import BayesianRidge, Ridge, RidgeClassifier

from bci_zs.jit import kernel
from bci_zs.models.parcels.splits import Fold, Splits


def ridge_predictions(model: Ridge, splits: Splits, y: np.ndarray, fold: Fold) -> np.ndarray:
    """(splits, test trials, *y.shape[1:]). The added columns explain what the present parcels leave over."""
    train, test = fold
    means, added = splits.centred(train)
    targets = y.reshape(len(y), -1)
    columns = np.hstack([targets - targets[train].mean(axis=0), *added])
    known = means[train]
    factor = linalg.cho_factor(known.T @ known + model.alpha * np.eye(known.shape[1]), check_finite=False)
    left = columns - means @ linalg.cho_solve(factor, known.T @ columns[train], check_finite=False)
    left_targets = left[:, : targets.shape[1]]
    left_added = left[:, targets.shape[1] :].reshape(len(y), -1, 2).swapaxes(0, 1)

    trained = added[:, train].mT
    gram = trained @ left_added[:, train] + model.alpha * np.eye(2)
    weights = np.linalg.solve(gram, np.tensordot(trained, left_targets[train], 1))
    predictions = left_added[:, test] @ weights + (targets - left_targets)[test]
    return predictions.reshape(len(added), len(test), *y.shape[1:])


def ridge_classes(model: RidgeClassifier, splits: Splits, y: np.ndarray, fold: Fold) -> np.ndarray:
    """(splits, test trials). Ridge onto each class's indicator; the highest wins."""
    classes = np.unique(y[fold[0]])
    indicators = (y[:, None] == classes).astype(float)
    return classes[ridge_predictions(model, splits, indicators, fold).argmax(axis=2)]


def bayesian_predictions(model: BayesianRidge, splits: Splits, y: np.ndarray, fold: Fold) -> np.ndarray:
    """(splits, test trials). One SVD of the present parcels serves every split and every iteration."""
    train, test = fold
    means, added = splits.centred(train)
    offset, variance = y[train].mean(), y[train].var()
    basis, singular, axes = np.linalg.svd(means[train], full_matrices=False)

    # Each split's two columns and the target: inside the parcels' span, then outside it.
    columns = np.dstack([added[:, train], np.broadcast_to(y[train] - offset, (len(added), len(train)))])
    inside = basis.T @ columns
    outside = np.asarray(np.linalg.qr(columns - basis @ inside, mode="r"))
    coordinates = np.ascontiguousarray(np.hstack([inside, outside]).mT)
    singular = np.append(singular, np.zeros(outside.shape[1]))

    start = 1 / (variance + np.finfo(float).eps)
    priors = model.alpha_1, model.alpha_2, model.lambda_1, model.lambda_2
    weights, child_weights = _maximise_evidence(
        singular, np.ascontiguousarray(axes), coordinates, splits.parents, splits.shares, splits.mixing,
        len(train), start, priors, model.max_iter, model.tol,
    )  # fmt: skip
    children = splits.children[:, test] - splits.children[:, train].mean(axis=1, keepdims=True)
    return weights @ means[test].T + (children @ child_weights[:, :, None])[:, :, 0] + offset


@kernel
def _maximise_evidence(
    singular: np.ndarray,
    axes: np.ndarray,
    coordinates: np.ndarray,
    parents: np.ndarray,
    shares: np.ndarray,
    mixing: np.ndarray,
    n_trials: int,
    start: float,
    priors: tuple[float, float, float, float],
    max_iter: int,
    tol: float,
) -> tuple[np.ndarray, np.ndarray]:
    """scikit-learn's iteration, with its start and its stopping rule, for each split.

    Returns weights of the present parcels (splits, parcels; zero at the parent) and children (splits, 2).
    """
    n_parcels = axes.shape[1]
    fitted = np.zeros((len(parents), n_parcels + 2))
    previous, along_axes = np.zeros(n_parcels + 2), np.zeros(len(singular))
    for split, parent in enumerate(parents):
        weights, noise_precision, weight_precision, settled = fitted[split], start, 1.0, False
        for iteration in range(max_iter + 1):
            penalty = weight_precision / noise_precision
            first, second, freedom, error, length = _ridge(singular, coordinates[split], penalty, along_axes)
            for parcel in range(n_parcels + 2):
                previous[parcel], weights[parcel] = weights[parcel], 0.0
            for axis in range(len(axes)):
                for parcel in range(n_parcels):
                    weights[parcel] += along_axes[axis] * axes[axis, parcel]
            for child in range(2):
                mixed = mixing[split, child, 0] * first + mixing[split, child, 1] * second
                weights[n_parcels + child] = shares[split, child] * weights[parent] + mixed
            weights[parent] = 0.0
            if settled:
                break
            noise_precision = (n_trials - freedom + 2 * priors[0]) / (error + 2 * priors[1])
            weight_precision = (freedom + 2 * priors[2]) / (length + 2 * priors[3])
            change = 0.0
            for parcel in range(n_parcels + 2):
                change += abs(weights[parcel] - previous[parcel])
            settled = iteration > 0 and change < tol
    return fitted[:, :n_parcels], fitted[:, n_parcels:]


@kernel
def _ridge(
    singular: np.ndarray, coordinates: np.ndarray, penalty: float, along_axes: np.ndarray
) -> tuple[float, float, float, float, float]:
    """Ridge of y on the parcels and two added columns u and v, all in the parcels' singular basis.

    Fills `along_axes` with the parcels' weights. Returns the weights of u and v, the effective degrees
    of freedom, the squared error, and the squared length of all the weights.
    """
    u, v, y = coordinates[0], coordinates[1], coordinates[2]
    uu, vv, uv, uy, vy = 1.0, 1.0, 0.0, 0.0, 0.0
    for i in range(len(singular)):
        inverse = 1 / (singular[i] ** 2 + penalty)
        uu += inverse * u[i] * u[i]
        vv += inverse * v[i] * v[i]
        uv += inverse * u[i] * v[i]
        uy += inverse * u[i] * y[i]
        vy += inverse * v[i] * y[i]
    determinant = uu * vv - uv * uv
    first, second = (vv * uy - uv * vy) / determinant, (uu * vy - uv * uy) / determinant

    freedom, error, length = 0.0, 0.0, first**2 + second**2
    for i in range(len(singular)):
        inverse = 1 / (singular[i] ** 2 + penalty)
        dual = inverse * (y[i] - first * u[i] - second * v[i])
        along_axes[i] = singular[i] * dual
        leverage = (vv * u[i] ** 2 - 2 * uv * u[i] * v[i] + uu * v[i] ** 2) / determinant
        freedom += inverse * (singular[i] ** 2 + penalty * inverse * leverage)
        error += (penalty * dual) ** 2
        length += along_axes[i] ** 2
    return first, second, freedom, error, length
