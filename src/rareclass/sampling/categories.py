from typing import Any

import numpy as np
from scipy import sparse

from rareclass.geometry.points import Matrix, Points
from rareclass.sampling.neighborhoods import support
from rareclass.tables import Dataset


def commonest_donors(
    data: Dataset, voters: np.ndarray, seeds: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """For each seed and nominal column, one of `voters[seed]` that has their commonest level."""
    nominal = np.flatnonzero(data.n_levels)
    donors = np.empty((len(seeds), len(nominal)), np.intp, order="F")
    for position, column in enumerate(nominal):
        votes = support(_codes(data.matrix, column)[voters])
        leads = votes == votes.max(axis=1, keepdims=True)
        n_leading = leads.sum(axis=1)
        tie_breaks = (rng.random(len(seeds)) * n_leading[seeds]).astype(np.intp)
        donors[:, position] = voters[leads][(np.cumsum(n_leading) - n_leading)[seeds] + tie_breaks]
    return donors


def sparse_modes(matrix: Matrix, voters: np.ndarray) -> Matrix:
    """For each row of voters, their commonest value in every column; zero wins a tie."""
    votes, width = matrix[voters.ravel()].tocoo(), matrix.shape[1]
    cells = votes.row.astype(np.int64) // voters.shape[1] * width + votes.col
    cells, values, _, counts = _levels(cells, votes.data)
    order = np.lexsort((-counts, cells))
    _, firsts = np.unique(cells[order], return_index=True)
    best, non_zeros = order[firsts], np.add.reduceat(counts[order], firsts)
    best = best[counts[best] > voters.shape[1] - non_zeros]
    return sparse.csr_array((values[best], np.divmod(cells[best], width)), (len(voters), width))


def value_differences(data: Dataset, rows: np.ndarray) -> Points:
    """These rows with each cell replaced by the classes' shares among all rows that have it."""
    n_classes = len(data.labels)
    if not sparse.issparse(data.matrix):
        parts = []
        for column in range(data.matrix.shape[1]):
            _, level = np.unique(_codes(data.matrix, column), return_inverse=True)
            parts.append(_shares(_tally(level, data.classes, n_classes))[level[rows]])
        return Points.raw(np.hstack(parts))
    # Shares are taken relative to those of the level zero, so that zeros stay zeros.
    cells = data.matrix.tocoo()
    columns, _, level, _ = _levels(cells.col, cells.data)
    classes = data.classes[cells.row]
    zeros = data.counts - _tally(cells.col, classes, n_classes)
    shares = _shares(_tally(level, classes, n_classes)) - _shares(zeros)[columns]
    layers = [sparse.csr_array((s[level], cells.coords), cells.shape)[rows] for s in shares.T]
    return Points.raw(sparse.hstack(layers, format="csr"))


def _codes(matrix: Matrix, column: Any) -> np.ndarray:
    values = matrix[:, [column]].toarray().ravel() if sparse.issparse(matrix) else matrix[:, column]
    return np.where(np.isnan(values), -1, values)


def _levels(places: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, ...]:
    """The distinct pairs of place and value, each entry's pair, and how often each occurs."""
    distinct, codes = np.unique(values, return_inverse=True)
    size = max(1, len(distinct))
    keys = places.astype(np.int64) * size + codes
    keys, level, counts = np.unique(keys, return_inverse=True, return_counts=True)
    return keys // size, distinct[keys % size], level, counts


def _tally(levels: np.ndarray, classes: np.ndarray, n_classes: int) -> np.ndarray:
    cells = levels.astype(np.intp) * n_classes + classes
    size = (int(levels.max(initial=0)) + 1) * n_classes
    return np.bincount(cells, minlength=size).reshape(-1, n_classes)


def _shares(tally: np.ndarray) -> np.ndarray:
    """With two classes, one share says all."""
    shares = tally / np.maximum(1, tally.sum(axis=1, keepdims=True))
    return shares[:, 1:] if tally.shape[1] == 2 else shares
