"""Local density: one over the mean distance to the nearest rows."""

import numpy as np

from rareclass.geometry.index import Index, Neighbors
from rareclass.geometry.points import Points


def local_density(found: Neighbors, highest: float | None = None) -> np.ndarray:
    """Each row's density over its neighbours and every row as near as the last of them.

    A row whose neighbours are all its duplicates gets `highest`, or else the highest finite one.
    """
    k = found.distances.shape[1]
    if k == 0:
        return np.ones(len(found.ties))
    mean = (found.distances.sum(axis=1) + found.ties * found.distances[:, -1]) / (k + found.ties)
    if highest is not None:
        return 1 / np.maximum(mean, 1 / highest)
    positive = mean[mean > 0]
    return 1 / np.maximum(mean, positive.min() if len(positive) else 1)


def density_variation(density: np.ndarray, nearby: np.ndarray) -> np.ndarray:
    """The coefficient of variation of density over each row and its row of neighbours."""
    around = np.vstack([density, nearby.T])
    around.sort(axis=0)  # so that rows with the same neighbourhood tie exactly
    around /= around.mean(axis=0)
    return around.std(axis=0)


def sparsest(points: Points, k: int, count: int, n_jobs: int | None = None) -> np.ndarray:
    """The `count` rows with the largest mean distance to their k nearest, earlier rows first."""
    if count == 0 or len(points) == 1:
        return np.arange(count)
    index = Index(points, n_jobs)

    def mean_distances(rows: np.ndarray | None, enough: float) -> np.ndarray:
        queries = index if rows is None else Index(index.points[rows], n_jobs, like=index)
        found = index.search(queries, min(k + 1, len(points)), enough=enough)
        # The nearest row is the row itself or its twin.
        return found.distances[:, 1:].mean(axis=1)[queries.duplicates.groups]

    if count * 8 > len(points):
        return largest(mean_distances(None, 0), count)
    # Any k rows bound a mean distance from above. The likeliest rows, measured exactly, set a
    # bar that the sparsest must reach, and every other row stops as soon as it falls below it.
    glance = mean_distances(None, np.inf)
    likely = mean_distances(largest(glance, 2 * count), 0)
    bar = np.sort(likely)[-count] * (1 - 1e-12)
    candidates = np.flatnonzero(glance >= bar)
    return candidates[largest(mean_distances(candidates, bar), count)]


def largest(scores: np.ndarray, count: int) -> np.ndarray:
    """The positions, ascending, of the `count` largest scores; of equal ones, the earliest."""
    if count == 0:
        return np.empty(0, np.intp)
    bar = np.partition(scores, -count)[-count]
    chosen = scores > bar
    chosen[np.flatnonzero(scores == bar)[: count - np.count_nonzero(chosen)]] = True
    return np.flatnonzero(chosen)
