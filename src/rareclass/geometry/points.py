"""Rows together with the distance between them."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import sparse

Matrix = Any  # a two-dimensional NumPy array or a SciPy CSR array
LARGEST_VALUE = 1e150  # beyond it, squares overflow
MOST_INDICATORS = 64  # dense ones for one column: its levels, "missing" and "unseen"


@dataclass(frozen=True)
class Points:
    """Rows without gaps, and how far apart they are.

    The squared distance is the sum over columns of `((a - b) * weight) ** 2`, or, in a nominal
    column, of 1 where the codes differ. Weighing after subtracting needs no scaled copy of the
    table, and keeps equal steps exactly equal. Sparse points have no weights or nominal columns.
    """

    values: Matrix
    weights: np.ndarray
    center: np.ndarray
    n_levels: np.ndarray  # 0 for a numeric column; codes run from -1 (missing) to this (unseen)

    @classmethod
    def raw(cls, values: Matrix) -> Self:
        """Points under plain Euclidean distance."""
        width = values.shape[1]
        return cls(values, np.ones(width), np.zeros(width), np.zeros(width, np.intp))

    def __len__(self) -> int:
        return self.values.shape[0]

    def __getitem__(self, rows: np.ndarray | slice) -> Self:
        return self.with_values(take_rows(self.values, rows))

    def with_values(self, values: Matrix) -> Self:
        """Other rows under the same distance."""
        return type(self)(values, self.weights, self.center, self.n_levels)

    @property
    def is_sparse(self) -> bool:
        return sparse.issparse(self.values)

    @property
    def nominal(self) -> np.ndarray:
        return self.n_levels > 0

    def numbers(self) -> Matrix:
        """The numeric columns, centred and weighted, in float64."""
        if self.is_sparse:
            return self.values.astype(np.float64, copy=False)
        numeric = ~self.nominal if self.n_levels.any() else slice(None)
        numbers = self.values[:, numeric] - self.center[numeric]
        numbers *= self.weights[numeric]
        return numbers

    def coordinates(self, max_levels: int | None = MOST_INDICATORS) -> Matrix:
        """Euclidean coordinates, for models that need plain vectors.

        A nominal column becomes at most `max_levels` indicator columns, and levels which have to
        share one count as equal. With None, none do, and many levels make the result sparse.
        """
        numbers = self.numbers()
        if not self.n_levels.any():
            return numbers
        widths = np.minimum(self.n_levels[self.nominal] + 2, max_levels or np.iinfo(np.intp).max)
        codes = self.values[:, self.nominal].astype(np.intp)
        columns = np.cumsum(widths) - widths + codes % widths
        if max_levels is None and widths.max() > MOST_INDICATORS:
            rows = np.repeat(np.arange(len(self), dtype=np.int32), len(widths))
            cells = np.full(codes.size, np.sqrt(0.5)), (rows, columns.ravel().astype(np.int32))
            indicators = sparse.csr_array(cells, (len(self), widths.sum()))
            return sparse.hstack([sparse.csr_array(numbers), indicators], format="csr")
        result = np.zeros((len(self), numbers.shape[1] + widths.sum()))
        result[:, : numbers.shape[1]] = numbers
        np.put_along_axis(result, numbers.shape[1] + columns, np.sqrt(0.5), axis=1)
        return result


def take_rows(matrix: Matrix, rows: np.ndarray | slice) -> Matrix:
    """`matrix[rows]`, by the quickest way for its layout."""
    if isinstance(rows, slice) or rows.dtype == bool or sparse.issparse(matrix):
        return matrix[rows]
    if matrix.flags.c_contiguous:
        return matrix.take(rows, axis=0)
    return matrix.T.take(rows, axis=-1).T if matrix.flags.f_contiguous else matrix[rows]


def with_short_indices(matrix: Matrix) -> Matrix:
    """The matrix with 32-bit indices if it is sparse, as scikit-learn needs them."""
    if not sparse.issparse(matrix):
        return matrix
    return sparse.csr_array((matrix.data, *sparse.safely_cast_index_arrays(matrix)), matrix.shape)


def squared_norms(matrix: Matrix) -> np.ndarray:
    if sparse.issparse(matrix):
        return matrix.power(2).sum(axis=1)
    return np.einsum("ij,ij->i", matrix, matrix)


def squared_distances(rows: Points, columns: Points) -> np.ndarray:
    """Every squared distance, by a matrix product: for kernels, not for ranking neighbours."""
    left, right = rows.numbers(), columns.numbers()
    if rows.is_sparse:
        result = (left @ (-2 * right).T).toarray()
    else:
        middle = right.mean(axis=0)  # an offset would cancel the digits that matter
        left -= middle
        right -= middle
        result = left @ (-2 * right).T
    result += squared_norms(left)[:, None]
    result += squared_norms(right)
    np.maximum(result, 0, out=result)
    for column in np.flatnonzero(rows.nominal):
        result += rows.values[:, column, None] != columns.values[:, column]
    return result
