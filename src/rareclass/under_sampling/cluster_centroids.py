from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from rareclass.geometry.clusters import Clusters, commonest_codes, kmeans
from rareclass.geometry.index import Index
from rareclass.geometry.neighbors import neighbors_of
from rareclass.geometry.points import Matrix, Points
from rareclass.runtime.checks import Seed, check_choice
from rareclass.sampling import Plan, UnderSampler
from rareclass.sampling.estimators import fit_clusterer, model_input
from rareclass.sampling.targets import Targets
from rareclass.tables import Dataset


class ClusterCentroids(UnderSampler):
    """Let k-means clusters stand for each large class (Lin et al., 2017).

    Parameters
    ----------
    estimator : clusterer, optional
        One with `n_clusters` and `cluster_centers_`, in place of the built-in k-means. Each row
        belongs to the nearest of its centres.
    voting : {"auto", "soft", "hard"}, default="auto"
        "soft" gives the centres as new rows, and "hard" keeps each cluster's most central row.
        "auto" is "hard" for sparse input, and else "soft".
    sampling_strategy, random_state, scale, n_jobs
        See `rareclass.sampling.Sampler`, also for the fitted attributes.

    Attributes
    ----------
    voting_ : str
    """

    random_state: Seed = None
    estimator: Any = None
    voting: str = "auto"

    def _plans(self, data: Dataset, targets: Targets, rng: np.random.Generator) -> Iterator[Plan]:
        self.voting_ = check_choice(self.voting, "voting", ("auto", "soft", "hard"))
        if self.voting == "auto":
            self.voting_ = "hard" if sparse.issparse(data.matrix) else "soft"
        return super()._plans(data, targets, rng)

    def _shrink(
        self, data: Dataset, code: int, size: int, rng: np.random.Generator
    ) -> Iterator[Plan]:
        members = data.members(code)
        points = self._points(data, members)
        is_soft = self.voting_ == "soft"
        # A centre is an offset from a row, whose gaps it has: so that row should have few.
        gaps = np.zeros(len(members))
        if is_soft and not points.is_sparse:
            gaps = np.isnan(data.matrix).sum(axis=1)[members]
        while True:
            if self.estimator is None:
                clusters = kmeans(Index(points, self.n_jobs), size, rng)
            else:
                clusters = self._users_clusters(points, size, rng)
            used, central = _most_central(clusters, gaps)
            # With fewer distinct rows than clusters, real rows make up the count.
            extra = rng.choice(np.delete(members, central), size - len(central), replace=False)
            if not is_soft:
                yield Plan.reducing(data, code, np.r_[members[central], extra])
                continue
            yield replace(
                Plan.repeating(data, members[central]),
                kept=Plan.reducing(data, code, extra).kept,
                dithers=rng.random(len(central)),
                offsets=_mean_offsets(
                    data.matrix, members, used.searchsorted(clusters.labels), central
                ),
                donors=members[_rows_with_levels(points, clusters.labels, used)],
            )

    def _users_clusters(self, points: Points, size: int, rng: np.random.Generator) -> Clusters:
        model = fit_clusterer(self.estimator, points, rng, n_clusters=size)
        if not hasattr(model, "cluster_centers_"):
            raise ValueError(f"estimator must have cluster_centers_ like KMeans, not {model!r}.")
        rows, centers = Points.raw(model_input(points)), model.cluster_centers_
        centers = Points.raw(sparse.csr_array(centers) if rows.is_sparse else centers)
        found = neighbors_of(rows, centers, 1, self.n_jobs)
        return Clusters(found.indices[:, 0], centers, found.distances[:, 0])


def _most_central(clusters: Clusters, gaps: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The clusters that have rows, and in each the most central of those with the fewest gaps."""
    labels, _, distances = clusters
    remoteness = distances + gaps * (2 * distances.max() + 1)
    least = np.full(labels.max() + 1, np.inf)
    np.minimum.at(least, labels, remoteness)
    # The two rows of a pair are equally central, and rounding must not choose between them.
    candidates = np.flatnonzero(remoteness <= least[labels] * (1 + 1e-9))
    used, firsts = np.unique(labels[candidates], return_index=True)
    return used, candidates[firsts]


def _mean_offsets(
    matrix: Matrix, members: np.ndarray, labels: np.ndarray, central: np.ndarray
) -> Matrix:
    """From each cluster's central row to the mean of the cluster's known values."""
    if sparse.issparse(matrix):
        averaging = 1 / np.bincount(labels)[labels], (labels, members)
        means = sparse.csr_array(averaging, (len(central), matrix.shape[0])) @ matrix
        return means - matrix[members[central]]
    offsets = np.empty((len(central), matrix.shape[1]))
    for column in range(matrix.shape[1]):
        values = matrix[members, column].astype(np.float64)
        steps = values - values[central][labels]
        known = np.bincount(labels, ~np.isnan(steps))
        offsets[:, column] = np.bincount(labels, np.nan_to_num(steps)) / np.maximum(known, 1)
    return offsets


def _rows_with_levels(points: Points, labels: np.ndarray, used: np.ndarray) -> np.ndarray:
    """For each cluster in use and nominal column, a row that has the cluster's commonest level."""
    nominal = np.flatnonzero(points.nominal)
    rows = np.empty((len(used), len(nominal)), np.intp)
    for position, column in enumerate(nominal):
        _, firsts, level = np.unique(
            points.values[:, column], return_index=True, return_inverse=True
        )
        commonest = commonest_codes(labels, level, np.ones_like(labels), used[-1] + 1)
        rows[:, position] = firsts[commonest[used]]
    return rows
