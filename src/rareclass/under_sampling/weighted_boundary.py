from collections.abc import Iterator
from itertools import repeat
from typing import NamedTuple

import numpy as np

from rareclass.geometry.clusters import kmeans
from rareclass.geometry.density import density_variation, largest, local_density
from rareclass.geometry.index import Index
from rareclass.geometry.neighbors import neighbors_among
from rareclass.runtime.checks import Seed, check_choice, check_count, check_number
from rareclass.sampling import Plan, UnderSampler
from rareclass.sampling.targets import Targets, resolve_targets
from rareclass.tables import Dataset


class WeightedBoundaryUnderSampler(UnderSampler):
    """Drop a large class's small clusters but keep its weighty boundary points: CWBUSC's sampler.

    Parameters
    ----------
    sampling_strategy : str, float, dict, callable or None, default="auto"
        None stops where the paper does, which usually leaves far more rows than the smallest
        class has. Anything else adds a draw to reach exact counts.
    k_neighbors : int, default=10
        The neighbours that define density and the boundary.
    boundary : {"variation", "reverse_knn"}, default="variation"
        Boundary points are the rows around which density varies most, or the rows that the
        fewest others have as a neighbour.
    boundary_share : float, default=0.2
        The share of the class's rows that are boundary points.
    random_state, scale, n_jobs
        See `rareclass.sampling.Sampler`, also for more fitted attributes.

    Attributes
    ----------
    clusters_ : ndarray of shape (n_rows,)
        Each input row's cluster within its class; -1 in a class that was left alone.
    is_boundary_ : ndarray of shape (n_rows,)
    boundary_weights_ : ndarray of shape (n_rows,)
        The weight of each boundary point, and 0 for other rows.
    """

    random_state: Seed = None
    k_neighbors: int = 10
    boundary: str = "variation"
    boundary_share: float = 0.2

    def _targets(self, data: Dataset) -> Targets:
        strategy = "auto" if self.sampling_strategy is None else self.sampling_strategy
        return resolve_targets(strategy, data, share=0)

    def _plans(self, data: Dataset, targets: Targets, rng: np.random.Generator) -> Iterator[Plan]:
        check_choice(self.boundary, "boundary", ("variation", "reverse_knn"))
        self.clusters_ = np.full(len(data), -1)
        self.is_boundary_ = np.zeros(len(data), bool)
        self.boundary_weights_ = np.zeros(len(data))
        return super()._plans(data, targets, rng)

    def _shrink(
        self, data: Dataset, code: int, size: int, rng: np.random.Generator
    ) -> Iterator[Plan]:
        members = data.members(code)
        index = Index(self._points(data, members), self.n_jobs)
        clusters = kmeans(index, data.counts[data.minority], rng).labels
        weights = self._boundary_weights(index)
        is_boundary = weights > 0
        self.clusters_[members] = clusters
        self.is_boundary_[members], self.boundary_weights_[members] = is_boundary, weights

        survival = Survival(np.bincount(clusters))
        if is_boundary.any():
            weighty = weights[is_boundary]
            survival = Survival(survival.sizes, np.median(weighty), weighty.mean())
        survives, scores = survival.judge(clusters, weights)
        if self.sampling_strategy is None:
            self.sampling_strategy_[data.labels.tolist()[code]] = int(survives.sum())
            yield from repeat(Plan.reducing(data, code, members[survives]))
        # Dropped rows are drawn only if there are too few survivors.
        pool = np.flatnonzero(survives if survives.sum() >= size else ~survives)
        certain = np.flatnonzero(survives & (survives.sum() < size))
        totals = np.bincount(clusters[pool], scores[pool])
        while True:
            waits = rng.exponential(size=len(pool)) / scores[pool]
            drawn = pool[draw_by_cluster(clusters[pool], waits, totals, size - len(certain), rng)]
            yield Plan.reducing(data, code, members[np.concatenate([certain, drawn])])

    def _boundary_weights(self, index: Index) -> np.ndarray:
        """Relative density times nearness to inner rows for boundary points, and 0 for the rest."""
        found = neighbors_among(index, check_count(self.k_neighbors, "k_neighbors"))
        nearest, density = found.indices, local_density(found)
        if self.boundary == "variation":
            outwardness = density_variation(density, density[nearest])
        else:
            # Identical rows share their count, which ties would give to the first of them.
            _, groups, copies, _ = index.duplicates
            outwardness = -(np.bincount(groups[nearest.ravel()], minlength=len(copies)) / copies)[
                groups
            ]
        share = check_number(self.boundary_share, "boundary_share", high=1)
        boundary = largest(outwardness, round(share * len(density)))
        is_inner = np.ones(len(density), bool)
        is_inner[boundary] = False
        weights = np.zeros(len(density))
        weights[boundary] = (
            density[boundary] / density.mean() * nearness(is_inner[nearest[boundary]])
        )
        return weights


class Survival(NamedTuple):
    """The size of each cluster, and the median and mean weight of the boundary points."""

    sizes: np.ndarray
    median: float = np.inf
    mean: float = 1.0

    def judge(self, clusters: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Which rows survive, and each row's score in a draw."""
        in_large = self.sizes[clusters] >= self.sizes.sum() / np.count_nonzero(self.sizes)
        return in_large | (weights >= self.median), 1 + weights / self.mean


def nearness(is_inner: np.ndarray) -> np.ndarray:
    """The smoothed share of inner rows in each row of neighbours."""
    return (1 + is_inner.sum(axis=1)) / (1 + is_inner.shape[1])


def draw_by_cluster(
    clusters: np.ndarray, waits: np.ndarray, totals: np.ndarray, size: int, rng: np.random.Generator
) -> np.ndarray:
    """Take the shortest waits of each cluster, in proportion to its total score.

    Exponential waits, divided by the scores, make that a draw by score without replacement.
    """
    order = np.argsort(clusters + waits / (1 + waits))
    ordered, sizes = clusters[order], np.bincount(clusters)
    ranks = np.arange(len(order)) - (np.cumsum(sizes) - sizes)[ordered]
    turns = (ranks + rng.random(len(totals))[ordered]) / totals[ordered]
    return order[largest(-turns, size)]
