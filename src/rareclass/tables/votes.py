"""Count the values of a sparse matrix as categories, without making it dense."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from rareclass.geometry.points import Matrix


class Levels(NamedTuple):
    """The distinct pairs of a place, such as a column, and a value."""

    places: np.ndarray
    values: np.ndarray
    counts: np.ndarray
    of_entry: np.ndarray  # which pair each entry is


def find_levels(places: np.ndarray, values: np.ndarray) -> Levels:
    distinct, codes = np.unique(values, return_inverse=True)
    size = max(1, len(distinct))
    keys = places.astype(np.int64) * size + codes
    keys, of_entry, counts = np.unique(keys, return_inverse=True, return_counts=True)
    return Levels(keys // size, distinct[keys % size], counts, of_entry)


def sparse_modes(matrix: Matrix, voters: Matrix) -> Matrix:
    """The commonest value in every column among the rows that each row of `voters` marks.

    Zero wins a tie.
    """
    n_voters, width = np.diff(voters.indptr), matrix.shape[1]
    votes = matrix[voters.indices].tocoo()
    polls = np.repeat(np.arange(len(n_voters)), n_voters)[votes.row]
    cells, values, counts, _ = find_levels(polls * width + votes.col, votes.data)
    order = np.lexsort((-counts, cells))
    _, firsts = np.unique(cells[order], return_index=True)
    best, non_zeros = order[firsts], np.add.reduceat(counts[order], firsts)
    best = best[counts[best] > n_voters[cells[best] // width] - non_zeros]
    return sparse.csr_array((values[best], np.divmod(cells[best], width)), (len(n_voters), width))


def only_columns(matrix: Matrix, mask: np.ndarray) -> Matrix:
    """A copy with zeros in all other columns."""
    matrix = matrix.copy()
    matrix.data[~mask[matrix.indices]] = 0
    matrix.eliminate_zeros()
    return matrix
