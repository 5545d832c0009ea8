"""Which rows an RBF SVM rests on, in time linear in the rows."""

from itertools import combinations

import numpy as np
from scipy import sparse

from rareclass.geometry.dual import Dual
from rareclass.geometry.points import Matrix, Points, squared_norms
from rareclass.runtime.blas import serial_blas
from rareclass.runtime.threads import spans, thread_map

MOST_ROWS = 3000  # that the SVM sees: a kernel matrix of 72 MB
FEW_COLUMNS = 100
ROWS_PER_TASK = 256


def support_vectors(
    points: Points,
    classes: np.ndarray,
    wanted: list[np.ndarray],
    near: np.ndarray,
    rng: np.random.Generator,
    n_jobs: int | None,
) -> np.ndarray:
    """Support vectors, among which are all of those in the classes whose rows are `wanted`.

    There is one SVM for each pair of classes. A large table is stood for by a weighted sample, with
    equal room for each of those classes, for the rows `near` them and for all others. A wanted row
    outside it counts if it lies within the margin, as only a support vector does.
    """
    asked = np.concatenate(wanted)
    strata = np.zeros(len(points), np.int8)
    strata[near], strata[asked] = 1, 2
    others = [np.flatnonzero(strata == stratum) for stratum in (1, 0)]
    rows, weights = _sample([*wanted, *others], rng)
    strata[rows] = 0
    unseen, basis = np.flatnonzero(strata == 2), points[rows].coordinates(None)
    root = np.sqrt(_natural_gamma(basis))
    # An offset would cancel the digits that matter.
    middle = 0 if sparse.issparse(basis) else basis.mean(axis=0)
    basis, weights = (basis - middle) * root, weights / weights.min()

    def of_pair(first: int, second: int) -> np.ndarray:
        own = np.flatnonzero((classes[rows] == first) | (classes[rows] == second))
        dual = solve(basis[own], classes[rows[own]] == first, weights[own])
        support, coef, intercept = own[dual.coef != 0], dual.coef[dual.coef != 0], dual.intercept
        vectors = basis[support]

        def within_margin(part: slice) -> np.ndarray:
            some = judged[part]
            X = (points[some].coordinates(None) - middle) * root
            scores = rbf(X, vectors, squared_norms(vectors)) @ coef + intercept
            return some[np.where(classes[some] == first, scores, -scores) < 1]

        judged = unseen[(classes[unseen] == first) | (classes[unseen] == second)]
        inside = thread_map(within_margin, spans(len(judged), ROWS_PER_TASK), n_jobs)
        return np.concatenate([rows[support], *inside])

    codes = {classes[members[0]] for members in wanted}
    pairs = combinations(np.unique(classes[rows]), 2)
    with serial_blas():
        found = [of_pair(*pair) for pair in pairs if not codes.isdisjoint(pair)]
    return np.concatenate([asked[:0], *found])


def rbf(left: Matrix, right: Matrix, right_norms: np.ndarray) -> np.ndarray:
    """The kernel between rows that have been multiplied by the root of gamma."""
    products = (2 * left) @ right.T
    exponents = products.toarray() if sparse.issparse(products) else products
    exponents -= right_norms
    exponents -= squared_norms(left)[:, None]
    return np.exp(np.minimum(exponents, 0, out=exponents), out=exponents)


def solve(X: Matrix, positive: np.ndarray, penalties: np.ndarray) -> Dual:
    """The SVM of such rows. Kernel values of narrow ones are cheaper to work out than to keep."""
    dual, norms = Dual.start(positive, penalties), squared_norms(X)
    if sparse.issparse(X) or X.shape[1] > FEW_COLUMNS:
        matrix = np.empty((len(norms), len(norms)))
        for part in spans(len(norms), ROWS_PER_TASK):
            rest = slice(part.start, None)
            matrix[part, rest] = block = rbf(X[part], X[rest], norms[rest])
            matrix[rest, part] = block.T
        return dual.solve(matrix)
    return dual.solve_in_parts(
        lambda rows: rbf(X[rows], X[rows], norms[rows]),
        lambda rows, coef: coef @ rbf(X[rows], X, norms),
    )


def _sample(strata: list[np.ndarray], rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Rows, ascending, and how many each stands for. Room that a stratum leaves goes to others."""
    room, drawn, weights = MOST_ROWS, [], []
    for position, stratum in enumerate(sorted(strata, key=len)):
        size = min(len(stratum), max(1, room // (len(strata) - position)))
        drawn.append(stratum if size == len(stratum) else rng.choice(stratum, size, replace=False))
        weights.append(np.full(size, len(stratum) / max(1, size)))
        room -= size
    rows = np.concatenate(drawn)
    return np.sort(rows), np.concatenate(weights)[rows.argsort()]


def _natural_gamma(X: Matrix) -> float:
    """scikit-learn's `gamma="scale"`."""
    n_rows, width = X.shape
    if not sparse.issparse(X):
        variance = X.var()
    else:
        variance = squared_norms(X).mean() / width - (X.sum() / n_rows / width) ** 2
    return 1 / (width * variance) if variance > 1e-300 else 1.0
