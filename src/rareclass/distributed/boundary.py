"""CWBUSC's sampler, with a sample standing in for each row's neighbours."""

from typing import NamedTuple

import numpy as np

from rareclass import under_sampling
from rareclass.distributed.neighbors import Reference
from rareclass.distributed.ranks import largest, quantiles
from rareclass.distributed.rows import Rows
from rareclass.distributed.sampler import Changes, PartitionSampler, surplus
from rareclass.distributed.spread import Spread, compute
from rareclass.distributed.tall import Tall, seeds
from rareclass.geometry import density
from rareclass.geometry.clusters import cluster_centers, kmeans
from rareclass.geometry.index import Index
from rareclass.geometry.points import Points
from rareclass.runtime.checks import check_choice, check_count, check_number
from rareclass.sampling.targets import Targets
from rareclass.under_sampling.weighted_boundary import Survival, draw_by_cluster, nearness

SAMPLE_ROWS_PER_CLUSTER = 5


class WeightedBoundaryUnderSampler(PartitionSampler, under_sampling.WeightedBoundaryUnderSampler):
    """`rareclass.WeightedBoundaryUnderSampler` for a Dask DataFrame.

    Density and the boundary are measured against a sample. k-means starts on that sample, with
    at most one cluster for every five of its rows, and takes its last step on all rows.

    Parameters
    ----------
    sample_size : int, default=10_000
        The rows of a large class that are sent to every worker to stand for it.
    sampling_strategy, k_neighbors, boundary_share, random_state, scale, n_jobs
        See `rareclass.WeightedBoundaryUnderSampler`.
    boundary : {"variation"}, default="variation"
        "reverse_knn" needs every row's true neighbours, and so a table in memory.
    """

    sample_size: int = 10_000

    def _changes(self, table: Tall, targets: Targets, rng: np.random.Generator) -> Changes:
        check_choice(self.boundary, "boundary, for a Dask DataFrame,", ("variation",))
        shrinking = surplus(table, targets).items()
        return Changes([self._shrink_class(table, code, size, rng) for code, size in shrinking])

    def _shrink_class(self, table: Tall, code: int, size: int, rng: np.random.Generator) -> Spread:
        if size == 0:
            return table.members([code]).map(np.logical_not)
        clusters, weights = self._measure(table, code, rng)
        [sizes], masses = compute([clusters.map(_sizes).fold(_add), weights.map(_mass)])
        total, n_boundary = np.sum(masses, axis=0)
        survival = Survival(sizes)
        if n_boundary:
            [median] = quantiles([weights.map(_positive)], [0.5])
            survival = Survival(sizes, median, total / n_boundary)
        verdicts = clusters.map(_judge, weights, survival=survival)
        n_survivors = sum(verdicts.map(_count_survivors).compute())
        if self.sampling_strategy is None:
            self.sampling_strategy_[table.labels.tolist()[code]] = size = n_survivors
        return _settle(verdicts, n_survivors, size, len(sizes), rng)

    def _measure(self, table: Tall, code: int, rng: np.random.Generator) -> tuple[Spread, Spread]:
        """Each row's cluster, which is -1 in other classes, and its weight as a boundary point."""
        k, count = self._count("k_neighbors"), int(table.counts[code])
        sample_size = check_count(self.sample_size, "sample_size", least=k + 1)
        share = check_number(self.boundary_share, "boundary_share", high=1)
        sample = table.sample(table.members([code]), table.sizes[:, code], sample_size, rng)
        reference, n_clusters = Reference(sample, k), table.counts[table.minority]
        if len(sample) < count:
            n_clusters = min(n_clusters, max(1, sample_size // SAMPLE_ROWS_PER_CLUSTER))
        centers = kmeans(reference.index, n_clusters, rng).centers
        means = table.rows.map(_means, code=code, centers=centers)
        [(centers, _, _)] = means.fold(_Means.merge).compute()
        measures = table.rows.map(
            _measure_rows, code=code, centers=centers, frontier=_Frontier(reference, share)
        ).persist()
        is_boundary = largest(measures.map(lambda own: own[1]), round(share * count))
        weights = measures.map(lambda own, mask: own[2] * mask, is_boundary)
        return measures.map(lambda own: own[0]), weights


class _Frontier:
    """The density and the boundary of the sample, by which other rows are judged."""

    def __init__(self, reference: Reference, share: float) -> None:
        found = reference.own_neighbors()
        self.reference, self.density = reference, density.local_density(found)
        outwardness = density.density_variation(self.density, self.density[found.indices])
        self.is_inner = np.ones(len(outwardness), bool)
        self.is_inner[density.largest(outwardness, round(share * len(outwardness)))] = False

    def measure(self, queries: Index, positions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each row's outwardness, and the weight that it would have as a boundary point."""
        found = self.reference.neighbors(queries, positions)
        own = density.local_density(found, highest=self.density.max())
        outwardness = density.density_variation(own, self.density[found.indices])
        return outwardness, own / self.density.mean() * nearness(self.is_inner[found.indices])


class _Means(NamedTuple):
    """The centres of the clusters that have any of some rows."""

    centers: Points
    labels: np.ndarray
    sizes: np.ndarray

    @classmethod
    def of(cls, points: Points, labels: np.ndarray, sizes: np.ndarray) -> "_Means":
        if len(labels) == 0:
            return cls(points, labels, sizes)
        present, inverse = np.unique(labels, return_inverse=True)
        centers = cluster_centers(points, np.arange(len(points)), sizes, inverse, len(present))
        return cls(centers, present, np.bincount(inverse, sizes))

    @classmethod
    def merge(cls, parts: "list[_Means]") -> "_Means":
        centers, labels, sizes = zip(*parts, strict=True)
        points = centers[0].with_values(np.vstack([part.values for part in centers]))
        return cls.of(points, np.concatenate(labels), np.concatenate(sizes))


def _nearest_center(queries: Index, centers: Index) -> np.ndarray:
    return centers.search(queries, 1).indices[queries.duplicates.groups, 0]


def _means(rows: Rows, code: int, centers: Points) -> _Means:
    points, labels = rows.points[np.flatnonzero(rows.classes == code)], np.empty(0, np.intp)
    if len(points):
        queries = Index(points, like=(index := Index(centers)))
        points, labels = queries.points, _nearest_center(queries, index)
    return _Means.of(points, labels, np.ones(len(labels)))


def _measure_rows(
    rows: Rows, code: int, centers: Points, frontier: _Frontier
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    members, like = np.flatnonzero(rows.classes == code), frontier.reference.index
    clusters = np.full(len(rows), -1, np.int32)
    outwardness, weights = np.full(len(rows), np.nan), np.zeros(len(rows), np.float32)
    if len(members):
        queries = Index(rows.points[members], like=like)
        clusters[members] = _nearest_center(queries, Index(centers, like=like))
        outwardness[members], weights[members] = frontier.measure(queries, rows.positions[members])
    return clusters, outwardness, weights


def _sizes(clusters: np.ndarray) -> np.ndarray:
    return np.bincount(clusters[clusters >= 0])


def _add(tallies: list[np.ndarray]) -> np.ndarray:
    length = max(map(len, tallies))
    return np.sum([np.pad(tally, (0, length - len(tally))) for tally in tallies], axis=0)


def _mass(weights: np.ndarray) -> tuple[float, int]:
    return float(weights.sum(dtype=np.float64)), int(np.count_nonzero(weights))


def _positive(weights: np.ndarray) -> np.ndarray:
    return weights[weights > 0]


class _Verdicts(NamedTuple):
    clusters: np.ndarray
    survives: np.ndarray
    scores: np.ndarray

    def pool(self, of_survivors: bool) -> np.ndarray:
        return (self.clusters >= 0) & (self.survives == of_survivors)


def _judge(clusters: np.ndarray, weights: np.ndarray, survival: Survival) -> _Verdicts:
    return _Verdicts(clusters, *survival.judge(clusters, weights.astype(np.float64)))


def _count_survivors(verdicts: _Verdicts) -> int:
    return int(verdicts.pool(True).sum())


def _settle(
    verdicts: Spread, n_survivors: int, size: int, n_clusters: int, rng: np.random.Generator
) -> Spread:
    """Masks of the rows that stay: a draw of the survivors, or all and a draw of the others."""
    of_survivors = n_survivors > size
    n_drawn = size if of_survivors else size - n_survivors
    bids = verdicts.map(_Bids.of, seeds(len(verdicts), rng), of_survivors=of_survivors)
    [totals], pools = compute([bids.map(_Bids.totals).fold(_add), bids.map(lambda b: len(b.rows))])
    # Enough of the shortest waits that each cluster's share is among them.
    count = min(sum(pools), 4 * n_drawn + 20 * n_clusters) if n_drawn else 0
    parts = bids.map(_Bids.take, largest(bids.map(lambda b: -b.waits), count)).compute()
    rows, clusters, waits, _ = map(np.concatenate, zip(*parts, strict=True))
    drawn = np.sort(draw_by_cluster(clusters, waits, totals, n_drawn, rng))
    ends = np.cumsum([len(part.rows) for part in parts])
    chosen = Spread.of(np.split(rows[drawn], drawn.searchsorted(ends[:-1])))
    return verdicts.map(_stays, chosen, of_survivors=of_survivors)


class _Bids(NamedTuple):
    """A partition's rows in a draw."""

    rows: np.ndarray
    clusters: np.ndarray
    waits: np.ndarray
    scores: np.ndarray

    @classmethod
    def of(cls, verdicts: _Verdicts, seed: int, of_survivors: bool) -> "_Bids":
        rows = np.flatnonzero(verdicts.pool(of_survivors))
        waits = np.random.default_rng(seed).exponential(size=len(rows)) / verdicts.scores[rows]
        return cls(rows, verdicts.clusters[rows], waits, verdicts.scores[rows])

    def totals(self) -> np.ndarray:
        return np.bincount(self.clusters, self.scores)

    def take(self, mask: np.ndarray) -> "_Bids":
        return _Bids._make(side[mask] for side in self)


def _stays(verdicts: _Verdicts, drawn: np.ndarray, of_survivors: bool) -> np.ndarray:
    stays = verdicts.clusters < 0 if of_survivors else ~verdicts.pool(False)
    stays[drawn] = True
    return stays
