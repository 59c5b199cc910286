"""What a linear SVC would predict after each split, starting from its solution before the split."""

from itertools import combinations

import numpy as np
from sklearn.svm import SVC

from bci_zs.jit import kernel
from bci_zs.models.parcels.splits import Fold, Splits

MOST_STEPS = 10_000_000  # libsvm's own safeguard


def svc_classes(model: SVC, splits: Splits, y: np.ndarray, fold: Fold) -> np.ndarray:
    """(splits, test trials). One machine for each pair of classes votes; ties go to the first class."""
    train, test = fold
    means, added = splits.centred(train)
    classes = np.unique(y[train])
    members = [train[y[train] == name] for name in classes]
    votes = np.zeros((len(classes), len(added), len(test)), np.int32)
    tested, added_tested = means[test], added[:, test]
    for first, second in combinations(range(len(classes)), 2):
        rows = np.concatenate([members[first], members[second]])
        signs = np.where(y[rows] == classes[first], 1.0, -1.0)
        known, added_known = means[rows], np.ascontiguousarray(added[:, rows].mT)
        duals, offsets = _solve_each(known @ known.T, added_known, signs, float(model.C), float(model.tol))
        from_added = added_tested @ (added_known @ duals[:, :, None])
        wins = (duals @ known) @ tested.T + from_added[:, :, 0] + offsets[:, None] > 0
        votes[first] += wins
        votes[second] += ~wins
    return classes[votes.argmax(axis=0)]


@kernel
def _solve_each(
    gram: np.ndarray, added: np.ndarray, signs: np.ndarray, C: float, tol: float
) -> tuple[np.ndarray, np.ndarray]:
    """Signed dual weights (splits, trials) and intercepts (splits,), for `added` (splits, 2, trials)."""
    n = len(signs)
    low, high, before, errors_before = np.empty(n), np.empty(n), np.zeros(n), signs.copy()
    for t in range(n):
        low[t], high[t] = min(0.0, C * signs[t]), max(0.0, C * signs[t])
    _optimise(gram, np.zeros(n), np.zeros(n), low, high, before, errors_before, tol)

    duals, offsets, errors = np.empty((len(added), n)), np.empty(len(added)), np.empty(n)
    for split in range(len(added)):
        u, v, along_u, along_v = added[split, 0], added[split, 1], 0.0, 0.0
        for t in range(n):
            along_u += before[t] * u[t]
            along_v += before[t] * v[t]
        for t in range(n):
            duals[split, t], errors[t] = before[t], errors_before[t] - along_u * u[t] - along_v * v[t]
        offsets[split] = _optimise(gram, u, v, low, high, duals[split], errors, tol)
    return duals, offsets


@kernel
def _optimise(
    gram: np.ndarray,
    u: np.ndarray,
    v: np.ndarray,
    low: np.ndarray,
    high: np.ndarray,
    duals: np.ndarray,
    errors: np.ndarray,
    tol: float,
) -> float:
    """Sequential minimal optimisation, in place, for the kernel K = gram + uuᵀ + vvᵀ. Returns the intercept.

    Maximises signs · duals − ½ duals K duals, with duals between low and high and summing to zero.
    `errors` is the gradient, signs − K duals. Pairs are chosen, and the search ends, as in libsvm.
    """
    n, top, bottom = len(duals), 0.0, 0.0
    for _ in range(MOST_STEPS):
        rising, top, bottom = 0, -np.inf, np.inf
        for t in range(n):
            if duals[t] < high[t] and errors[t] > top:
                rising, top = t, errors[t]
            if duals[t] > low[t] and errors[t] < bottom:
                bottom = errors[t]
        if top - bottom < tol:
            break
        falling, gain, step, row = 0, -1.0, 0.0, gram[rising]
        for t in range(n):
            if duals[t] > low[t] and errors[t] < top:
                distance = row[rising] + gram[t, t] - 2 * row[t]
                distance = max(distance + (u[rising] - u[t]) ** 2 + (v[rising] - v[t]) ** 2, 1e-12)
                if (top - errors[t]) ** 2 > gain * distance:
                    falling, step = t, (top - errors[t]) / distance
                    gain = step * (top - errors[t])
        room_up, room_down = high[rising] - duals[rising], duals[falling] - low[falling]
        step = min(step, room_up, room_down)
        duals[rising] = high[rising] if step == room_up else duals[rising] + step
        duals[falling] = low[falling] if step == room_down else duals[falling] - step
        along_u, along_v, other = u[rising] - u[falling], v[rising] - v[falling], gram[falling]
        for t in range(n):
            errors[t] -= step * (row[t] - other[t] + along_u * u[t] + along_v * v[t])
    return (top + bottom) / 2
