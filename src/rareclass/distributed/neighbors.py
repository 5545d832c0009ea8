"""Neighbours in a partitioned table: exact for a few rows, or within a sample for all of them."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from rareclass.distributed.rows import Rows
from rareclass.distributed.tall import Tall
from rareclass.geometry.index import Index, Neighbors
from rareclass.geometry.neighbors import neighbors_of, own_lists
from rareclass.geometry.points import Points

NOWHERE = np.iinfo(np.intp).max  # the position in a list's empty places


class Lists(NamedTuple):
    """For each query, the nearest rows so far, by distance and then by position."""

    distances: np.ndarray
    positions: np.ndarray

    @classmethod
    def merge(cls, parts: "list[Lists]", k: int) -> "Lists":
        distances, positions = map(np.hstack, zip(*parts, strict=True))
        order = np.lexsort((positions, distances))[:, :k]
        return cls(*(np.take_along_axis(side, order, axis=1) for side in (distances, positions)))


def nearest_others(
    table: Tall, known: Rows, queries: Rows, k: int, only_near_known: bool = False
) -> tuple[Rows, np.ndarray]:
    """The queries, which are rows of the table, and the positions of their k nearest others.

    `known` is all the rows of some classes. They are searched here and the other classes in their
    partitions, in rounds, each of which narrows the search of the next. With `only_near_known`,
    a query drops out as soon as none of the known rows is among its nearest.
    """
    k, points = min(k + 1, len(table)), queries.points
    if len(queries) == 0:
        return queries, np.empty((0, k - 1), np.intp)
    found = neighbors_of(points, known.points, k)
    empty = Lists(np.full((len(queries), k), np.inf), np.full((len(queries), k), NOWHERE))
    lists = Lists.merge([Lists(found.distances, known.positions[found.indices]), empty], k)
    others = np.setdiff1d(np.arange(len(table.labels)), known.classes)
    asking = np.arange(len(queries))
    for partitions in _rounds(np.flatnonzero(table.sizes[:, others].sum(axis=1))):
        parts = table.rows[partitions].map(
            _search, codes=others, queries=points[asking], within=lists.distances[:, -1], k=k
        )
        lists = Lists.merge([lists, *parts.fold(Lists.merge, k=k).compute()], k)
        if only_near_known:
            near = (known.locate(lists.positions) >= 0).any(axis=1)
            asking, lists = asking[near], Lists(lists.distances[near], lists.positions[near])
            if len(asking) == 0:
                break
    queries, numbers = queries.take(asking), np.arange(len(asking))
    return queries, own_lists(Neighbors(*lists, numbers), numbers, queries.positions).indices


def with_neighbors(table: Tall, known: Rows, queries: Rows, k: int) -> Rows:
    """The known rows, the queries and their k nearest.

    Among these, a query has the neighbours that it has in the table, so a single-machine method
    gives it the same answer.
    """
    nearest = nearest_others(table, known, queries, k)[1]
    return Rows.join([known, queries, table.fetch(nearest[known.locate(nearest) < 0])])


def _rounds(partitions: np.ndarray) -> Iterator[list[int]]:
    """Ever more partitions, in an order that mixes a sorted table."""
    order, start = np.random.default_rng(0).permutation(partitions).tolist(), 0
    while start < len(order):
        yield order[start : (start := 4 * max(start, 1))]


def _search(rows: Rows, codes: np.ndarray, queries: Points, within: np.ndarray, k: int) -> Lists:
    members = np.flatnonzero(np.isin(rows.classes, codes))
    index = Index(rows.points[members], meets=len(queries))
    asking = Index(queries, like=index, meets=len(members))
    firsts, groups, *_ = asking.duplicates
    found = index.search(asking, min(k, len(members)), within[firsts])
    positions = np.append(rows.positions[members], NOWHERE)[found.indices]
    return Lists(found.distances[groups], positions[groups])


class Reference:
    """A sample of a class, laid out for searching, which stands in for the whole class."""

    def __init__(self, sample: Rows, k: int) -> None:
        self.sample, self.index = sample, Index(sample.points)
        self.k = min(k, len(sample) - 1)

    def neighbors(self, queries: Index, positions: np.ndarray, enough: float = 0) -> Neighbors:
        """The k nearest others in the sample. `queries` must be `like` its index."""
        found, groups = (
            self.index.search(queries, self.k + 1, enough=enough),
            queries.duplicates.groups,
        )
        own = self.sample.locate(positions)
        lists = own_lists(found, groups, own)
        # A row outside the sample lost its last neighbour, and with it the ties or one more.
        still_tied = lists.distances[:, -1:].sum(axis=1) == found.distances[groups, -1]
        return lists._replace(ties=np.where(own >= 0, lists.ties, still_tied * (lists.ties + 1)))

    def own_neighbors(self) -> Neighbors:
        return self.neighbors(self.index, self.sample.positions)
