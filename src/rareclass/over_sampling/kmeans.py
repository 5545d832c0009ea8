from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.special import softmax

from rareclass.geometry.clusters import kmeans, nearest_centers
from rareclass.geometry.index import Index
from rareclass.geometry.points import Points, squared_distances
from rareclass.over_sampling.smote import SMOTE
from rareclass.runtime.checks import check_count, check_number
from rareclass.sampling import Plan
from rareclass.sampling.draws import Couples, apportion
from rareclass.sampling.estimators import fit_clusterer
from rareclass.sampling.kinds import side_by_side
from rareclass.sampling.neighborhoods import NeighborCount
from rareclass.sampling.targets import Targets
from rareclass.tables import Dataset

ROWS_PER_CENTER = 500  # enough to place a centre
ROWS_PER_SPARSITY = 1000  # enough for a mean of all pairs' distances


class KMeansSMOTE(SMOTE):
    """SMOTE in the clusters where a class is strong, most in the sparsest (Last et al., 2017).

    If no cluster qualifies, the whole class counts as one.

    Parameters
    ----------
    k_neighbors : int, default=2
        A seed's partner is one of this many nearest rows of its class and cluster.
    kmeans_estimator : int or clusterer, optional
        The number of clusters, 8 by default, or an estimator with `n_clusters`.
    cluster_balance_threshold : "auto" or float, default="auto"
        The least share of a cluster that the class must have. "auto" is half the class's share
        of all new rows.
    density_exponent : "auto" or float, default="auto"
        A cluster's sparsity is its mean distance to this power, over its number of rows.
    sampling_strategy, random_state, scale, n_jobs
        See `rareclass.sampling.Sampler`, also for the fitted attributes.
    """

    k_neighbors: NeighborCount = 2
    kmeans_estimator: Any = None
    cluster_balance_threshold: float | str = "auto"
    density_exponent: float | str = "auto"

    def _plans(self, data: Dataset, targets: Targets, rng: np.random.Generator) -> Iterator[Plan]:
        for name in ("cluster_balance_threshold", "density_exponent"):
            if getattr(self, name) != "auto":
                check_number(getattr(self, name), name)
        self.cluster_balance_threshold_ = self.cluster_balance_threshold
        clusters, lacking = self._clusters(data, rng), self._lacking(data, targets)
        runs: list[Iterator[Plan]] = []
        for code, n_new in lacking.items():
            least = self.cluster_balance_threshold
            least = n_new / sum(lacking.values()) / 2 if least == "auto" else least
            members = data.members(code)
            sizes = np.bincount(clusters[members])
            strong = sizes >= float(least) * np.bincount(clusters)[: len(sizes)]
            strong &= sizes > self._finder("k_neighbors").k
            groups = [members[clusters[members] == c] for c in np.flatnonzero(strong)]
            runs += self._grow_groups(data, groups or [members], n_new, rng)
        return side_by_side(data, runs)

    def _clusters(self, data: Dataset, rng: np.random.Generator) -> np.ndarray:
        points, wanted = self._points(data), self.kmeans_estimator
        if hasattr(wanted, "fit"):
            return fit_clusterer(wanted, points, rng).labels_
        count = check_count(8 if wanted is None else wanted, "kmeans_estimator")
        sample = rng.choice(len(data), min(len(data), count * ROWS_PER_CENTER), replace=False)
        centers = kmeans(Index(points[sample], self.n_jobs), count, rng).centers
        return nearest_centers(points, centers, self.n_jobs)

    def _grow_groups(
        self, data: Dataset, groups: list[np.ndarray], n_new: int, rng: np.random.Generator
    ) -> Iterator[Iterator[Plan]]:
        weights = np.ones(1)
        if len(groups) > 1:
            weights = softmax([self._log_sparsity(self._points(data, rows)) for rows in groups])
        for rows, count in zip(groups, apportion(weights, n_new, rng), strict=True):
            partners = rows[self._finder("k_neighbors").among(self._points(data, rows))]
            yield Couples.of(rows, partners).breed(data, count, rng)

    def _log_sparsity(self, points: Points) -> float:
        some = points[:: -(-len(points) // ROWS_PER_SPARSITY)]
        mean = np.sqrt(squared_distances(some, some)).sum() / (len(some) * (len(some) - 1))
        exponent = self.density_exponent
        if exponent == "auto":
            exponent = 0.16 * (np.log(len(points)) / np.log(1.6)) ** 1.8
        return float(exponent) * np.log(max(mean, 1e-300)) - np.log(len(points))
