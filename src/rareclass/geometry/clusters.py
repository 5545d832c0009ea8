"""k-means on the neighbour search, so that thousands of clusters stay cheap."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from rareclass.geometry.density import largest
from rareclass.geometry.index import Index
from rareclass.geometry.neighbors import neighbors_of
from rareclass.geometry.points import Points, squared_distances
from rareclass.runtime.blas import serial_blas
from rareclass.runtime.compiled import as_input, kernel
from rareclass.runtime.threads import spans, thread_map

FEW_CENTERS = 32
CELLS_PER_TASK = 1 << 16


class Clusters(NamedTuple):
    labels: np.ndarray  # each row's nearest centre
    centers: Points
    distances: np.ndarray  # from each row to that centre


def kmeans(
    rows: Index,
    k: int,
    rng: np.random.Generator,
    *,
    max_iter: int = 100,
    tol: float = 2e-3,
) -> Clusters:
    """Lloyd's algorithm from k random distinct rows, or from all of them if there are fewer.

    A centre has its rows' mean in a numeric column and their mode in a nominal one. The
    iteration ends when the sum of squared distances falls by no more than the share `tol`.
    """
    firsts, groups, sizes, _ = rows.duplicates
    k = min(k, len(firsts))
    # Drawing rows and skipping repeats picks distinct rows in proportion to their copies.
    start = rows.points[firsts[largest(sizes / rng.exponential(size=len(sizes)), k)]]
    centers, previous = start.with_values(start.values.astype(np.float64)), np.inf
    for remaining in reversed(range(max_iter + 1)):
        if _are_long(centers):
            labels, distances = _by_products(rows.points[firsts], centers, rows.n_jobs)
        else:
            found = Index(centers, rows.n_jobs, like=rows).search(rows, 1)
            labels, distances = found.indices[:, 0], found.distances[:, 0]
        inertia = (sizes * distances**2).sum()
        empty = np.flatnonzero(np.bincount(labels, minlength=k) == 0)
        if not remaining or (inertia >= previous * (1 - tol) and len(empty) == 0):
            break
        labels[largest(distances, len(empty))] = empty
        centers, previous = cluster_centers(rows.points, firsts, sizes, labels, k), inertia
    return Clusters(labels[groups], centers, distances[groups])


def nearest_centers(points: Points, centers: Points, n_jobs: int | None) -> np.ndarray:
    if _are_long(centers):
        return _by_products(points, centers, n_jobs)[0]
    return neighbors_of(points, centers, 1, n_jobs).indices[:, 0]


def distances_from_center(points: Points, n_jobs: int | None) -> np.ndarray:
    """How far each row is from the centre of them all."""
    rows, ones = np.arange(len(points), dtype=np.int32), np.ones(len(points), np.int32)
    center = cluster_centers(points, rows, ones, np.zeros(len(points), np.intp), 1)
    return _by_products(points, center, n_jobs)[1]


def _are_long(centers: Points) -> bool:
    """A few centres of sparse rows have most columns filled, which slows an exact search."""
    return centers.is_sparse and len(centers) <= FEW_CENTERS


def _by_products(
    points: Points, centers: Points, n_jobs: int | None
) -> tuple[np.ndarray, np.ndarray]:
    """Each row's nearest centre and its distance, to within rounding."""

    def measure(part: slice) -> tuple[np.ndarray, np.ndarray]:
        squares = squared_distances(points[part], centers)
        return squares.argmin(axis=1), np.sqrt(squares.min(axis=1))

    step = CELLS_PER_TASK // (1 if points.is_sparse else len(points.weights))
    with serial_blas():
        labels, distances = zip(*thread_map(measure, spans(len(points), step), n_jobs), strict=True)
    return np.concatenate(labels), np.concatenate(distances)


def cluster_centers(
    points: Points, firsts: np.ndarray, sizes: np.ndarray, labels: np.ndarray, k: int
) -> Points:
    """The centre of each cluster of the rows at `firsts`, each of which counts `sizes` times."""
    shares = sizes / np.bincount(labels, sizes, k)[labels]
    if points.is_sparse:
        averaging = sparse.csr_array((shares, (labels, firsts)), (k, len(points)))
        return points.with_values((averaging @ points.values).sorted_indices())
    centers = np.zeros((k, points.values.shape[1]))
    _add_shares(as_input(points.values), firsts, labels, shares, centers)
    for column in np.flatnonzero(points.nominal):
        codes = points.values[firsts, column].astype(np.intp) + 1  # a gap has code -1
        centers[:, column] = commonest_codes(labels, codes, sizes, k) - 1
    return points.with_values(centers)


def commonest_codes(labels: np.ndarray, codes: np.ndarray, sizes: np.ndarray, k: int) -> np.ndarray:
    """Each cluster's commonest code, the lowest of equally common ones; 0 for an empty cluster."""
    n_codes = int(codes.max()) + 1
    tally = sparse.csr_array((sizes.astype(np.int64), (labels, codes)), (k, n_codes))
    used, commonest = np.flatnonzero(np.diff(tally.indptr)), np.zeros(k, np.intp)
    best = np.maximum.reduceat(tally.data * n_codes - tally.indices, tally.indptr[used])
    commonest[used] = -best % n_codes
    return commonest


@kernel(_nrt=False)
def _add_shares(
    values: np.ndarray, rows: np.ndarray, labels: np.ndarray, shares: np.ndarray, sums: np.ndarray
) -> None:
    for position in range(len(rows)):
        row, label, share = np.uintp(rows[position]), np.uintp(labels[position]), shares[position]
        for column in range(values.shape[1]):
            sums[label, column] += share * values[row, column]
