"""Encoded rows as one byte for each cell, which is what the trees split."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from rareclass.classifiers.regression import spread_over_classes
from rareclass.geometry.points import Matrix, take_rows
from rareclass.tables import Dataset

N_BINS = 256
SAMPLE_ROWS = 20_000
MOST_SPARSE_COLUMNS = 500


@dataclass(frozen=True)
class Binner:
    """Bin 0 holds gaps, and levels too rare for a bin of their own."""

    columns: np.ndarray
    nominal: np.ndarray
    marks: np.ndarray  # a row per column, padded with infinity: its bins' edges, or its levels

    @classmethod
    def fit(cls, data: Dataset) -> Self:
        columns = np.arange(len(data.n_levels))
        if sparse.issparse(data.matrix):
            filled = np.bincount(data.matrix.indices, minlength=len(columns))
            columns = np.sort(np.argsort(-filled, kind="stable")[:MOST_SPARSE_COLUMNS])
        # Even classes give fine bins to the tails, where rare rows tend to lie.
        rows = spread_over_classes(data.classes, SAMPLE_ROWS, np.random.default_rng(0))
        sample = take_rows(data.matrix, rows)
        nominal, marks = data.n_levels[columns] > 0, np.full((len(columns), N_BINS - 1), np.inf)
        for at, cells in enumerate(_each_column(sample, columns)):
            if nominal[at]:
                found = _commonest(*_each_column(data.matrix, columns[[at]]))
            else:
                found = _edges(cells)
            marks[at, : len(found)] = found
        return cls(columns, nominal, marks)

    def __call__(self, matrix: Matrix) -> np.ndarray:
        """The bins, shaped (column, row)."""
        bins = np.empty((len(self.columns), matrix.shape[0]), np.uint8)
        for at, cells in enumerate(_each_column(matrix, self.columns)):
            places = self.marks[at, :-1].searchsorted(cells)
            known = self.marks[at, places] == cells if self.nominal[at] else ~np.isnan(cells)
            bins[at] = (places + 1) * known
        return bins


def _commonest(codes: np.ndarray) -> np.ndarray:
    """The levels that get a bin. Equally common ones get it all or none, since their order is
    that of the rows, which may be sorted by class.
    """
    counts = np.bincount(codes[~np.isnan(codes)].astype(np.intp), minlength=N_BINS)
    return np.flatnonzero(counts > max(1, np.sort(counts)[1 - N_BINS]))


def _edges(cells: np.ndarray) -> np.ndarray:
    """Midpoints between distinct values: all of them, or those nearest to even quantiles."""
    values, counts = np.unique(cells[~np.isnan(cells)], return_counts=True)
    edges = values[:-1] / 2 + values[1:] / 2
    if len(edges) <= N_BINS - 2:
        return edges
    # A value that fills many bins would leave few for the others.
    below = np.cumsum(np.minimum(counts, counts.sum() / N_BINS))[:-1]
    return edges[np.unique(below.searchsorted(np.linspace(0, below[-1], N_BINS)[1:-1]))]


def _each_column(matrix: Matrix, columns: np.ndarray) -> Iterator[np.ndarray]:
    if sparse.issparse(matrix):
        chosen = matrix[:, columns].tocsc()
        cells = (chosen[:, at : at + 1].toarray()[:, 0] for at in range(len(columns)))
    else:
        cells = (matrix[:, column] for column in columns)
    return (column.astype(np.float64) for column in cells)
