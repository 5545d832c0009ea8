"""Exact nearest neighbours."""

from typing import Any

import numpy as np
from scipy import sparse

from rareclass.geometry.index import FEW_ROWS, Index, Neighbors, check_neighbors
from rareclass.geometry.points import LARGEST_VALUE, Points, squared_distances
from rareclass.runtime.blas import serial_blas
from rareclass.runtime.checks import check_count
from rareclass.runtime.compiled import kernel
from rareclass.runtime.threads import spans, thread_map

QUERIES_AT_ONCE, CELLS_AT_ONCE = 8192, 1 << 19


def nearest_neighbors(
    X: Any, k: int, *, queries: Any = None, n_jobs: int | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Find each row's k nearest other rows, by Euclidean distance.

    The result is that of a float64 brute-force search, with ties broken by row position.

    Parameters
    ----------
    X : array-like or sparse matrix of shape (n_rows, n_columns)
        Finite numbers. They are not scaled.
    k : int
        The number of neighbours, at most 5,000.
    queries : array-like or sparse matrix of shape (n_queries, n_columns), optional
        Find the rows of `X` nearest to these points instead.
    n_jobs : int, optional
        The number of threads; all cores by default.

    Returns
    -------
    distances, indices : ndarray of shape (n_rows or n_queries, k)
        Nearest first.
    """
    as_sparse = sparse.issparse(X) or sparse.issparse(queries)
    points = _as_points(X, "X", as_sparse)
    available = len(points) - (queries is None)
    if check_count(k, "k") > available:
        raise ValueError(
            f"k is {k}, but X offers only {max(available, 0)} neighbours. Ask for fewer."
        )
    if queries is None:
        return neighbors_among(points, k, n_jobs)[:2]
    asking = _as_points(queries, "queries", as_sparse)
    if len(asking.weights) != len(points.weights):
        raise ValueError(
            f"X has {len(points.weights)} columns but queries has {len(asking.weights)}. "
            "They must have the same columns."
        )
    if len(asking) == 0:
        return np.empty((0, k)), np.empty((0, k), np.intp)
    return neighbors_of(asking, points, k, n_jobs)[:2]


def neighbors_among(
    points: Points | Index,
    k: int,
    n_jobs: int | None = None,
    *,
    rows: np.ndarray | None = None,
) -> Neighbors:
    """The k nearest other rows of each row, or of `rows`; all of them if there are fewer."""
    count = len(points.points if isinstance(points, Index) else points)
    k, meets = min(k, count - 1), None if rows is None else len(rows)
    check_neighbors(meets or count, k + 1)
    index = points if isinstance(points, Index) else Index(points, n_jobs, meets=meets)
    if rows is None:
        rows, queries = np.arange(len(index.points)), index
    else:
        queries = Index(index.points[rows], n_jobs, like=index)
    return own_lists(index.search(queries, k + 1), queries.duplicates.groups, rows)


def own_lists(found: Neighbors, groups: np.ndarray, rows: np.ndarray) -> Neighbors:
    """Turn the k + 1 nearest of each group of duplicates into the k nearest others of rows."""
    shape = len(rows), found.indices.shape[1] - 1
    distances, indices = np.empty(shape), np.empty(shape, np.intp)
    _without_self(found.distances, found.indices, groups, rows, distances, indices)
    return Neighbors(distances, indices, found.ties[groups])


def neighbors_of(queries: Points, points: Points, k: int, n_jobs: int | None = None) -> Neighbors:
    """The k rows of `points` nearest to each query; all of them if there are fewer."""
    k = min(k, len(points))
    check_neighbors(len(queries), k)
    index = Index(points, n_jobs, meets=len(queries))

    def ask(part: slice) -> Neighbors:
        asking = Index(queries[part], n_jobs, like=index, meets=len(points))
        found = index.search(asking, k)
        return Neighbors(*(array.take(asking.duplicates.groups, axis=0) for array in found))

    # Queries gain nothing from each other against a few rows, so they need not all be in memory.
    step = len(queries)
    if len(points) <= FEW_ROWS and not points.is_sparse:
        step = min(QUERIES_AT_ONCE, max(64, CELLS_AT_ONCE // index.sketcher.width))
    parts = thread_map(ask, spans(len(queries), step), n_jobs)
    return Neighbors(*map(np.concatenate, zip(*parts, strict=True)))


def farthest_distances(
    queries: Points, points: Points, k: int, n_jobs: int | None = None
) -> np.ndarray:
    """The distances from each query to its k farthest rows, in no order and to within rounding."""
    k = min(k, len(points))
    check_neighbors(len(queries), k)

    def measure(part: slice) -> np.ndarray:
        squares = squared_distances(queries[part], points)
        squares.partition(-k, axis=1)
        return np.sqrt(squares[:, -k:])

    with serial_blas():
        parts = spans(len(queries), max(64, (1 << 18) // len(points)))
        return np.vstack(thread_map(measure, parts, n_jobs))


def _as_points(X: Any, name: str, as_sparse: bool) -> Points:
    try:
        values = X if sparse.issparse(X) else np.asarray(X)
        if values.dtype != np.float32:
            values = values.astype(
                np.float64, casting="unsafe" if values.dtype == object else "same_kind", copy=False
            )
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must hold only real numbers: {error}") from None
    if values.ndim != 2 or values.shape[1] == 0:
        raise ValueError(f"{name} must have rows and columns, but its shape is {values.shape}.")
    if as_sparse:
        values = sparse.csr_array(values, copy=True)
        values.sum_duplicates()
    cells: Any = values.data if as_sparse else values
    if not max(-float(cells.min(initial=0)), float(cells.max(initial=0))) <= LARGEST_VALUE:
        raise ValueError(
            f"{name} holds NaN, an infinity or a value beyond {LARGEST_VALUE:g}. "
            "Replace those by numbers, or drop their rows."
        )
    return Points.raw(values)


@kernel(_nrt=False)
def _without_self(
    listed_distances: np.ndarray,
    listed: np.ndarray,
    groups: np.ndarray,
    rows: np.ndarray,
    distances: np.ndarray,
    indices: np.ndarray,
) -> None:
    """Give each row the list of its group, less the row itself or else the last entry."""
    for position in range(len(rows)):
        group, skip = groups[position], 0
        for rank in range(indices.shape[1]):
            skip |= listed[group, rank] == rows[position]
            distances[position, rank] = listed_distances[group, rank + skip]
            indices[position, rank] = listed[group, rank + skip]
