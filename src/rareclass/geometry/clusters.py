"""k-means on the neighbour search, so that thousands of clusters stay cheap."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from rareclass.geometry.density import largest
from rareclass.geometry.index import Index
from rareclass.geometry.points import Points
from rareclass.runtime.compiled import kernel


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
        found = Index(centers, rows.n_jobs, like=rows).search(rows, 1)
        labels, distances = found.indices[:, 0], found.distances[:, 0]
        inertia = (sizes * distances**2).sum()
        empty = np.flatnonzero(np.bincount(labels, minlength=k) == 0)
        if not remaining or (inertia >= previous * (1 - tol) and len(empty) == 0):
            break
        labels[largest(distances, len(empty))] = empty
        centers, previous = cluster_centers(rows.points, firsts, sizes, labels, k), inertia
    return Clusters(labels[groups], centers, distances[groups])


def cluster_centers(
    points: Points, firsts: np.ndarray, sizes: np.ndarray, labels: np.ndarray, k: int
) -> Points:
    """The centre of each cluster of the rows at `firsts`, each of which counts `sizes` times."""
    shares = sizes / np.bincount(labels, sizes, k)[labels]
    if points.is_sparse:
        averaging = sparse.csr_array((shares, (labels, firsts)), (k, len(points)))
        return points.with_values((averaging @ points.values).sorted_indices())
    centers = np.zeros((k, points.values.shape[1]))
    _add_shares(points.values, firsts, labels, shares, centers)
    for column in np.flatnonzero(points.nominal):
        codes = points.values[firsts, column].astype(np.intp) + 1  # a gap has code -1
        centers[:, column] = (
            sparse.csr_array((sizes, (labels, codes)), (k, codes.max() + 1)).argmax(axis=1) - 1
        )
    return points.with_values(centers)


@kernel(_nrt=False)
def _add_shares(
    values: np.ndarray, rows: np.ndarray, labels: np.ndarray, shares: np.ndarray, sums: np.ndarray
) -> None:
    for position in range(len(rows)):
        row, label, share = np.uintp(rows[position]), np.uintp(labels[position]), shares[position]
        for column in range(values.shape[1]):
            sums[label, column] += share * values[row, column]
