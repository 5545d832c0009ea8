"""Which rows an RBF SVM rests on, in time linear in the rows."""

from itertools import combinations

import numpy as np
from scipy import sparse
from sklearn.svm import SVC

from rareclass.geometry.points import Matrix, Points, squared_norms
from rareclass.runtime.blas import serial_blas
from rareclass.runtime.threads import spans, thread_map

MOST_ROWS = 3000  # that the SVM sees: a kernel matrix of 72 MB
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

    A large table is stood for by a weighted sample, with equal room for each of those classes,
    for the rows `near` them and for all others. A wanted row outside it counts if it lies within
    the margin, as only a support vector does.
    """
    asked = np.concatenate(wanted)
    far = np.delete(np.arange(len(points)), np.r_[asked, near])
    rows, weights = _sample([*wanted, np.setdiff1d(near, asked), far], rng)
    basis = points[rows].coordinates(None)
    gamma, middle = _natural_gamma(basis), 0 if sparse.issparse(basis) else basis.mean(axis=0)
    basis = basis - middle  # an offset would cancel the digits that matter
    norms = squared_norms(basis)

    def kernel(X: Matrix, start: int = 0) -> np.ndarray:
        products = (2 * gamma * X) @ basis[start:].T
        exponents = products.toarray() if sparse.issparse(products) else products
        exponents -= gamma * norms[start:]
        exponents -= gamma * squared_norms(X)[:, None]
        return np.exp(np.minimum(exponents, 0, out=exponents), out=exponents)

    def fill(part: slice) -> None:
        matrix[part, part.start :] = block = kernel(basis[part], part.start)
        matrix[part.start :, part] = block.T

    def within_margin(some: np.ndarray) -> np.ndarray:
        similarities = kernel(points[some].coordinates(None) - middle)
        scores = model.decision_function(similarities).reshape(len(some), -1)
        first, second = np.array(list(combinations(model.classes_, 2))).T
        scores *= -1 if len(first) == 1 else 1  # now positive for the first of each pair
        own = classes[some, None]
        return some[((own == first) & (scores < 1) | (own == second) & (scores > -1)).any(axis=1)]

    matrix, unseen = np.empty((len(rows), len(rows))), np.setdiff1d(asked, rows)
    with serial_blas():
        thread_map(fill, spans(len(rows), ROWS_PER_TASK), n_jobs)
        model = SVC(kernel="precomputed", decision_function_shape="ovo", random_state=0)
        model.fit(matrix, classes[rows], weights / weights.min())
        parts = [unseen[part] for part in spans(len(unseen), ROWS_PER_TASK)]
        return np.concatenate([rows[model.support_], *thread_map(within_margin, parts, n_jobs)])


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
