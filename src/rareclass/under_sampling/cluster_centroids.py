from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from rareclass.geometry.clusters import kmeans
from rareclass.geometry.index import Index
from rareclass.geometry.neighbors import neighbors_of
from rareclass.geometry.points import Points
from rareclass.runtime.checks import Seed, check_choice
from rareclass.sampling import Plan, UnderSampler
from rareclass.sampling.estimators import fit_clusterer
from rareclass.sampling.targets import Targets
from rareclass.tables import Dataset


class ClusterCentroids(UnderSampler):
    """Let k-means clusters stand for each large class (Lin et al., 2017).

    Parameters
    ----------
    estimator : clusterer, optional
        One with `n_clusters` and `cluster_centers_`, in place of the built-in k-means.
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
        while True:
            if self.estimator is None:
                central, centers = _own_clusters(Index(points, self.n_jobs), size, rng)
            else:
                central, centers = self._users_clusters(points, size, rng)
            # With fewer distinct rows than clusters, real rows make up the count.
            others = np.delete(members, central)
            extra = rng.choice(others, size - len(central), replace=False)
            if self.voting_ == "hard":
                yield Plan.reducing(data, code, np.r_[members[central], extra])
                continue
            yield replace(
                Plan.repeating(data, members[central]),
                kept=Plan.reducing(data, code, extra).kept,
                dithers=rng.random(len(central)),
                offsets=centers.values - points[central].values,
                donors=members[_rows_with_levels(points, centers)],
            )

    def _users_clusters(
        self, points: Points, size: int, rng: np.random.Generator
    ) -> tuple[np.ndarray, Points]:
        model = fit_clusterer(self.estimator, points, rng, n_clusters=size)
        if not hasattr(model, "cluster_centers_"):
            raise ValueError(f"estimator must have cluster_centers_ like KMeans, not {model!r}.")
        coordinates, centers = Points.raw(points.coordinates(None)), model.cluster_centers_
        queries = Points.raw(sparse.csr_array(centers) if coordinates.is_sparse else centers)
        central = neighbors_of(queries, coordinates, 1, self.n_jobs).indices[:, 0]
        if points.is_sparse:
            return central, queries
        # Undo the scaling; nominal and constant columns stay those of the central row.
        numeric = np.flatnonzero(~points.nominal)
        steps = centers[:, : len(numeric)] - points[central].numbers()
        weights, values = points.weights[numeric], points.values[central].astype(np.float64)
        values[:, numeric] += steps / np.where(weights > 0, weights, np.inf)
        return central, points.with_values(values)


def _own_clusters(index: Index, size: int, rng: np.random.Generator) -> tuple[np.ndarray, Points]:
    """Each cluster's most central row, and its centre."""
    labels, centers, distances = kmeans(index, size, rng)
    least = np.full(len(centers), np.inf)
    np.minimum.at(least, labels, distances)
    # The two rows of a pair are equally central, and rounding must not choose between them.
    candidates = np.flatnonzero(distances <= least[labels] * (1 + 1e-9))
    clusters, firsts = np.unique(labels[candidates], return_index=True)
    return candidates[firsts], centers[clusters]


def _rows_with_levels(points: Points, centers: Points) -> np.ndarray:
    """For each centre and nominal column, a row that has the centre's level."""
    nominal = np.flatnonzero(points.nominal)
    rows = np.empty((len(centers), len(nominal)), np.intp)
    for position, column in enumerate(nominal):
        levels, firsts = np.unique(points.values[:, column], return_index=True)
        rows[:, position] = firsts[levels.searchsorted(centers.values[:, column])]
    return rows
