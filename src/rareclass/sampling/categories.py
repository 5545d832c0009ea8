from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from rareclass.geometry.points import Points
from rareclass.sampling.neighborhoods import support
from rareclass.sampling.plan import Plan
from rareclass.tables import Dataset
from rareclass.tables.votes import find_levels, only_columns


def _commonest_donors(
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


def with_votes(
    plan: Plan, data: Dataset, voters: np.ndarray, voted: np.ndarray, rng: np.random.Generator
) -> Plan:
    """The plan with each category the commonest among the seed's voters, a row for each member."""
    seeds = (np.cumsum(data.classes == data.classes[plan.parents[0, 0]]) - 1)[plan.parents[:, 0]]
    if not sparse.issparse(data.matrix):
        return replace(plan, donors=_commonest_donors(data, voters, seeds, rng))
    starts = np.arange(0, voters.size + 1, voters.shape[1])
    marks = np.ones(voters.size, bool), voters.ravel(), starts
    return replace(
        plan, voters=sparse.csr_array(marks, (len(voters), len(data)))[seeds], voted=voted
    )


def sparse_points(points: Points, nominal: np.ndarray) -> Points:
    """Sparse points in which any two values of a nominal column are 1 apart.

    A level has half of its squared length in an indicator of its own, and half in one that it
    shares with the column's other levels, so that zeros stay zeros.
    """
    cells = only_columns(points.values, nominal).tocoo()
    levels, halves = find_levels(cells.col, cells.data), np.full(cells.nnz, np.sqrt(0.5))
    shared = sparse.csr_array((halves, cells.coords), cells.shape)
    own = sparse.csr_array(
        (halves, (cells.row, levels.of_entry)), (len(points), len(levels.counts))
    )
    numbers = only_columns(points.values, ~nominal)
    return Points.raw(sparse.hstack([numbers + shared, own], format="csr"))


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
    columns, _, _, level = find_levels(cells.col, cells.data)
    classes = data.classes[cells.row]
    zeros = data.counts - _tally(cells.col, classes, n_classes)
    shares = _shares(_tally(level, classes, n_classes)) - _shares(zeros)[columns]
    layers = [sparse.csr_array((s[level], cells.coords), cells.shape)[rows] for s in shares.T]
    return Points.raw(sparse.hstack(layers, format="csr"))


def _codes(matrix: np.ndarray, column: Any) -> np.ndarray:
    return np.where(np.isnan(matrix[:, column]), -1, matrix[:, column])


def _tally(levels: np.ndarray, classes: np.ndarray, n_classes: int) -> np.ndarray:
    cells = levels.astype(np.intp) * n_classes + classes
    size = (int(levels.max(initial=0)) + 1) * n_classes
    return np.bincount(cells, minlength=size).reshape(-1, n_classes)


def _shares(tally: np.ndarray) -> np.ndarray:
    """With two classes, one share says all."""
    shares = tally / np.maximum(1, tally.sum(axis=1, keepdims=True))
    return shares[:, 1:] if tally.shape[1] == 2 else shares
