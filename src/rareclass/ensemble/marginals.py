"""New rows that follow given ones in each column, with no tie between columns."""

import numpy as np
from scipy import sparse

from rareclass.geometry.points import Matrix


class Marginals:
    """Numbers are normal. Levels, 0/1 flags, gaps and sparse zeros keep their frequencies."""

    def __init__(self, matrix: Matrix, nominal: np.ndarray) -> None:
        width = len(nominal)
        if sparse.issparse(matrix):
            self.matrix = sparse.coo_array(matrix)
            values, columns = self.matrix.data, self.matrix.col
        else:
            self.matrix = matrix
            values, columns = matrix.ravel(), np.tile(np.arange(width), matrix.shape[0])
        known = ~np.isnan(values)
        values, columns = values[known], columns[known]
        sizes = np.maximum(np.bincount(columns, minlength=width), 1)
        # Measured from one of its own values, a constant column stays exactly constant.
        self.means = np.zeros(width)
        self.means[columns] = values
        self.means += np.bincount(columns, values - self.means[columns], width) / sizes
        squares = np.bincount(columns, (values - self.means[columns]) ** 2, width)
        self.deviations = np.sqrt(squares / sizes)
        self.normal = ~nominal & (np.bincount(columns, (values != 0) & (values != 1), width) > 0)

    def draw(self, count: int, rng: np.random.Generator) -> Matrix:
        """`count` rows, at most as many as were given."""
        height, width = self.matrix.shape
        if not sparse.issparse(self.matrix):
            columns = np.arange(width)
            cells = self.matrix[rng.integers(height, size=(count, width)), columns]
            return self._redrawn(cells, columns, rng)
        # Rotating each column by its own amount mixes the rows and touches only stored cells.
        rows = (self.matrix.row + rng.integers(height, size=width)[self.matrix.col]) % height
        kept = rows < count
        columns = self.matrix.col[kept]
        cells = self._redrawn(self.matrix.data[kept], columns, rng)
        return sparse.csr_array(
            (cells, (rows[kept].astype(columns.dtype), columns)), (count, width)
        )

    def _redrawn(
        self, cells: np.ndarray, columns: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        numbers = self.means[columns] + self.deviations[columns] * rng.standard_normal(cells.shape)
        np.copyto(cells, numbers, where=self.normal[columns] & ~np.isnan(cells))
        return cells
