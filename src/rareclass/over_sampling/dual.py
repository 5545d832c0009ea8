"""Solve a two-class RBF SVM by sequential minimal optimisation (Fan, Chen and Lin, 2005).

Unlike scikit-learn's, it takes its kernel from matrix products, and Ctrl-C can stop it.
"""

import numpy as np
from scipy import sparse

from rareclass.geometry.points import Matrix, squared_norms
from rareclass.runtime.compiled import kernel
from rareclass.runtime.threads import spans

TOLERANCE = 1e-3
STEPS_PER_CALL, MOST_PAUSES = 10_000, 100
SOLVED, PAUSED = -1, -2
FEW_ROWS, FEW_COLUMNS = 512, 100


def rbf(left: Matrix, right: Matrix, right_norms: np.ndarray) -> np.ndarray:
    """The kernel between rows that have been multiplied by the root of gamma."""
    products = (2 * left) @ right.T
    exponents = products.toarray() if sparse.issparse(products) else products
    exponents -= right_norms
    exponents -= squared_norms(left)[:, None]
    return np.exp(np.minimum(exponents, 0, out=exponents), out=exponents)


def solve_dual(X: Matrix, bounds: np.ndarray) -> tuple[np.ndarray, float]:
    """Each row's multiplier, from 0 to its bound, whose sign is its class; and the intercept."""
    count, norms = len(bounds), squared_norms(X)
    matrix, is_known = np.empty((count, count), np.float32), np.zeros(count, bool)
    # Few rows of the kernel are ever needed, but one at a time they are quick only if X is narrow.
    if count <= FEW_ROWS or X.shape[1] > FEW_COLUMNS or sparse.issparse(X):
        for part in spans(count, FEW_ROWS // 2):
            rest = slice(part.start, None)
            matrix[part, rest] = block = rbf(X[part], X[rest], norms[rest])
            matrix[rest, part] = block.T
        is_known[:] = True
    else:
        X = np.asfortranarray(X)
    low, high = np.minimum(bounds, 0), np.maximum(bounds, 0)
    coef, slopes, pauses = np.zeros(count), np.sign(bounds), 0
    while pauses < MOST_PAUSES:
        needed = _improve(matrix, is_known, low, high, coef, slopes)
        if needed == SOLVED:
            break
        if needed == PAUSED:
            pauses += 1
        else:
            matrix[needed], is_known[needed] = rbf(X[needed : needed + 1], X, norms), True
    return coef, (slopes[coef < high].max() + slopes[coef > low].min()) / 2


@kernel(_nrt=False)
def _improve(
    matrix: np.ndarray,
    is_known: np.ndarray,
    low: np.ndarray,
    high: np.ndarray,
    coef: np.ndarray,
    slopes: np.ndarray,
) -> int:
    """Move weight between pairs of rows. Returns SOLVED, PAUSED or a row of the kernel to fill."""
    for _ in range(STEPS_PER_CALL):
        up, steepest = 0, -np.inf
        for row in range(len(coef)):
            if slopes[row] >= steepest and coef[row] < high[row]:
                up, steepest = row, slopes[row]
        if not is_known[up]:
            return up
        down, best, step, widest = 0, 0.0, 0.0, 0.0
        for row in range(len(coef)):
            gap = steepest - slopes[row]
            if gap > 0 and coef[row] > low[row]:
                curvature, widest = max(2.0 - 2.0 * matrix[up, row], 1e-12), max(widest, gap)
                if gap * gap >= best * curvature:
                    down, best, step = row, gap * gap / curvature, gap / curvature
        if widest < TOLERANCE:
            return SOLVED
        if not is_known[down]:
            return down
        step = min(step, high[up] - coef[up], coef[down] - low[down])
        coef[up], coef[down] = min(coef[up] + step, high[up]), max(coef[down] - step, low[down])
        for row in range(len(coef)):
            slopes[row] -= step * (np.float64(matrix[up, row]) - matrix[down, row])
    return PAUSED
