"""Kernel values between points and a fixed set of centres."""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.metrics.pairwise import manhattan_distances

from rareclass.classifiers.levels import coordinates_and_codes, local_coordinates
from rareclass.geometry.points import Matrix, Points, with_short_indices
from rareclass.runtime.checks import check_number
from rareclass.runtime.threads import spans, thread_map

KERNELS = ("rbf", "laplacian", "poly", "linear")
LEAST_EXPONENT = -100  # products of anything smaller are subnormal, and slow


class Kernel(NamedTuple):
    name: str
    gamma: float
    degree: int
    coef0: float


class Basis:
    """Maps points to their kernel values at the centres, a column for each.

    Columns of many levels are compared code by code, with the result that indicators would give.
    """

    def __init__(self, kernel: Kernel, centres: Points) -> None:
        self.kernel, self.size = kernel, len(centres)
        self.centres, self.codes = coordinates_and_codes(centres)
        if kernel.name == "rbf":
            # An offset would cancel the digits that matter.
            self.origin = None if centres.is_sparse else np.median(self.centres, axis=0)
            shifted, norms = self._shifted(self.centres)
            # With these two more columns, one matrix product gives -gamma * distance ** 2.
            self.centres = kernel.gamma * _extended(2 * shifted, -np.ones(self.size), -norms)

    def __call__(self, points: Points, among: slice | np.ndarray | None = None) -> np.ndarray:
        """The values at all centres, or at those `among`."""
        return self.values(*self.prepared(points), among)

    def prepared(self, points: Points) -> tuple[Matrix, np.ndarray]:
        """The points as `values` takes them."""
        rows, codes = coordinates_and_codes(points)
        if self.kernel.name == "rbf":
            shifted, norms = self._shifted(rows)
            rows = _extended(shifted, norms, np.ones(len(norms)))
        return rows, codes

    def values(
        self, rows: Matrix, codes: np.ndarray, among: slice | np.ndarray | None
    ) -> np.ndarray:
        name, gamma, degree, coef0 = self.kernel
        centres, their_codes = self.centres, self.codes
        if among is not None:
            centres, their_codes = centres[among], their_codes[:, among]
        if name == "laplacian":
            values = _manhattan(rows, centres)
            values *= -gamma
        else:
            values = _products(rows, centres)
        match, mismatch = {"rbf": (0, -gamma), "laplacian": (0, -gamma * 2**0.5)}.get(
            name, (0.5, 0)
        )
        for ours, theirs in zip(codes, their_codes, strict=True):
            values += np.where(ours[:, None] == theirs, match, mismatch)
        if name == "linear":
            return values
        if name == "poly":
            return (gamma * values + coef0) ** degree
        np.clip(values, LEAST_EXPONENT, 0, out=values)
        return np.exp(values, out=values)

    def upper_triangle(self, centres: Points, n_jobs: int | None) -> np.ndarray:
        """The kernel matrix of the centres, with little but its upper triangle filled in."""
        matrix = np.zeros((self.size, self.size))

        def fill(rows: slice) -> None:
            matrix[rows, rows.start :] = self(centres[rows], slice(rows.start, None))

        thread_map(fill, spans(self.size, 128), n_jobs if self.size > 1000 else 1)
        return matrix

    def _shifted(self, rows: Matrix) -> tuple[Matrix, np.ndarray]:
        shifted = rows if self.origin is None else rows - self.origin
        return shifted, (shifted * shifted).sum(axis=1)


def check_gamma(gamma: float | str) -> float | None:
    """The number given, or None for "scale"."""
    if isinstance(gamma, str) and gamma == "scale":
        return None
    return check_number(gamma, 'gamma, if not "scale",', above=True)


def gamma_stride(n_rows: int) -> int:
    """`natural_gamma` looks at every so many rows."""
    return -(-n_rows // 5000)


def natural_gamma(name: str, points: Points, weights: np.ndarray) -> float:
    """1 / the rows' mean squared distance from their centre (Manhattan distance, if Laplacian)."""
    some = slice(None, None, gamma_stride(len(points)))
    rows, shares = local_coordinates(points[some]), weights[some] / weights[some].sum()
    power = 1 if name == "laplacian" else 2
    if sparse.issparse(rows):
        mean, cells = shares @ rows, rows.tocoo()
        at_zero = abs(mean) ** power
        beyond = abs(cells.data - mean[cells.col]) ** power - at_zero[cells.col]
        spread = at_zero.sum() + shares[cells.row] @ beyond
    else:
        spread = shares @ (abs(rows - shares @ rows) ** power).sum(axis=1)
    return float(1 / spread) if spread > 1e-300 else 1.0


def _extended(rows: Matrix, *columns: np.ndarray) -> Matrix:
    if sparse.issparse(rows):
        return sparse.hstack([rows, sparse.csr_array(np.column_stack(columns))], format="csr")
    return np.column_stack([rows, *columns])


def _products(rows: Matrix, centres: Matrix) -> np.ndarray:
    products = rows @ centres.T
    return products.toarray(order="C") if sparse.issparse(products) else products


def _manhattan(rows: Matrix, centres: Matrix) -> np.ndarray:
    if not sparse.issparse(rows):
        return cdist(rows, centres, "cityblock")
    return manhattan_distances(with_short_indices(rows), with_short_indices(centres))
