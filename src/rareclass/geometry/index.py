"""Distinct rows laid out for searching, as the rows searched or as the queries."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from rareclass.geometry.duplicates import find_duplicates, no_duplicates
from rareclass.geometry.flat import build_flat, row_blocks, search_flat
from rareclass.geometry.kernels import (
    GROUP,
    LEAF,
    Ranking,
    SparseRows,
    search_leaves,
    search_sparse,
)
from rareclass.geometry.points import Matrix, Points, squared_norms
from rareclass.geometry.sketch import Sketcher
from rareclass.geometry.tree import build_leaves
from rareclass.runtime.blas import serial_blas
from rareclass.runtime.compiled import as_input
from rareclass.runtime.limits import check_memory
from rareclass.runtime.threads import spans, thread_map

SKIP = -1.0  # as a query's `within`, leaves it out
FEW_ROWS = 1000
WIDEST_TREE = 128  # columns, unless they were turned onto their principal axes
MOST_NEIGHBORS = 5000  # a list is kept by insertion, in time quadratic in its length
BYTES_PER_NEIGHBOR = 48  # a distance and a position, and the copies that callers make
PARTY = 16  # query leaves that walk together through a tree too large for the processor's cache
CACHE_BYTES = 1 << 21
WORK_PER_THREAD = 1 << 27  # pairs of rows times columns, below which a thread costs more
WORK_PER_TASK = 1 << 33  # a fraction of a second, so that Ctrl-C is noticed


class Neighbors(NamedTuple):
    distances: np.ndarray
    indices: np.ndarray
    ties: np.ndarray  # how many more rows are exactly as far as the last neighbour


class Index:
    """Points with duplicates collapsed. Two can search each other if one is `like` the other.

    `meets` is the number of rows on the other side, if known. Many rows that meet only a few
    are left as they come, since arranging them would take longer than measuring every pair.
    """

    def __init__(
        self,
        points: Points,
        n_jobs: int | None = None,
        like: "Index | None" = None,
        meets: int | None = None,
    ) -> None:
        self.n_jobs = n_jobs
        if not points.is_sparse:
            points = points.with_values(as_input(points.values))
        self.points = points
        arrange = meets is None or meets > min(FEW_ROWS, len(points))
        self.duplicates = find_duplicates(points.values) if arrange else no_duplicates(len(points))
        self.is_tree = False
        if points.is_sparse:
            return
        firsts = self.duplicates.firsts
        self.sketcher: Sketcher = like.sketcher if like else Sketcher(points, firsts, arrange)
        self.is_tree = self.sketcher.width <= WIDEST_TREE or self.sketcher.axes is not None
        if self.is_tree:
            self.leaves = build_leaves(points, firsts, self.sketcher, arrange, n_jobs)
        else:
            self.flat = build_flat(points, firsts, self.sketcher, n_jobs)

    def search(
        self,
        queries: "Index",
        k: int,
        within: np.ndarray | float = np.inf,
        enough: np.ndarray | float = 0.0,
    ) -> Neighbors:
        """The k nearest rows to each distinct query, by distance and then by position.

        Rows farther than `within` are not looked for; their places hold that distance and the
        index `len(points)`. A query may stop with any k rows that are all nearer than `enough`.
        """
        count = len(queries.duplicates.firsts)
        check_neighbors(count, k)
        ranking = Ranking(
            distances=np.empty((count, k)),
            indices=np.full((count, k), len(self.points)),
            ties=np.zeros(count, np.intp),
            enough=as_input(np.broadcast_to(enough, count), np.float64),
            next_twin=self.duplicates.next_twin,
            sizes=self.duplicates.sizes,
        )
        ranking.distances.T[:] = within
        if self.points.is_sparse:
            self._search_sparse(queries, ranking)
        else:
            (self._search_leaves if self.is_tree else self._search_flat)(queries, ranking)
        return Neighbors(ranking.distances, ranking.indices, ranking.ties)

    @cached_property
    def _metric(self) -> tuple[np.ndarray, np.ndarray, float]:
        caps = np.where(self.points.nominal, 1.0, np.inf)
        return as_input(self.points.weights), caps, self.sketcher.magnification

    def _search_flat(self, queries: "Index", ranking: Ranking) -> None:
        def search(part: slice) -> None:
            search_flat(self.flat, queries.flat, part, self._metric, ranking)

        work = self.flat.sketches.size + _listing_work(ranking)
        with serial_blas():
            parts = spans(len(ranking.ties), min(512, max(16, WORK_PER_TASK // work)))
            thread_map(search, parts, self.n_jobs)

    def _search_leaves(self, queries: "Index", ranking: Ranking) -> None:
        party = PARTY if self.leaves.blocks.nbytes > CACHE_BYTES else 1

        def search(part: slice) -> None:
            limits, keys = np.empty(party * LEAF, np.float32), np.empty((GROUP, LEAF), np.uint32)
            active, stack = np.empty(party * LEAF + GROUP, np.intp), np.empty((64, 2), np.intp)
            scratch = (limits, keys, active, stack)
            search_leaves(
                self.leaves, queries.leaves, part.start, part.stop, *self._metric, ranking, *scratch
            )

        work = LEAF * (self.leaves.blocks.size + _listing_work(ranking))
        thread_map(search, _tasks(len(queries.leaves.blocks), work), self.n_jobs)

    def _search_sparse(self, queries: "Index", ranking: Ranking) -> None:
        asking, count = np.flatnonzero(ranking.distances[:, -1] >= 0), len(self.duplicates.firsts)
        for block in row_blocks(count, count, ranking.enough):
            self._search_sparse_block(block, _arrays(queries._distinct), asking, ranking)
            asking = asking[ranking.distances[asking, -1] >= ranking.enough[asking]]
            if len(asking) == 0:
                return

    def _search_sparse_block(
        self, block: slice, queries: SparseRows, asking: np.ndarray, ranking: Ranking
    ) -> None:
        firsts, sizes = self.duplicates.firsts[block], self.duplicates.sizes[block]
        rows = self._distinct if len(firsts) == self._distinct.shape[0] else self._distinct[block]
        ours = (_arrays(rows), _arrays(rows.T.tocsr()), squared_norms(rows), firsts, sizes)

        def search(part: slice) -> None:
            scratch = np.zeros(len(firsts)), np.empty(ranking.indices.shape[1])
            search_sparse(*ours, queries, asking[part], ranking, *scratch)

        work = 32 * (len(firsts) + rows.nnz // 8) + _listing_work(ranking)
        thread_map(search, _tasks(len(asking), work), self.n_jobs)

    @cached_property
    def _distinct(self) -> Matrix:
        distinct, firsts = self.points.values, self.duplicates.firsts
        if len(firsts) < len(self.points):
            distinct = distinct[firsts]
        distinct = distinct.astype(np.float64, copy=False)
        return distinct if distinct.has_sorted_indices else distinct.sorted_indices()


def check_neighbors(n_rows: int, k: int) -> None:
    """Refuse lists of neighbours that are too long or too many."""
    if k > MOST_NEIGHBORS + 1:  # a row may be listed itself
        raise ValueError(
            f"A search finds at most {MOST_NEIGHBORS:,} neighbours of each row. Ask for fewer."
        )
    what = f"The neighbours of {n_rows:,} rows"
    check_memory(int(n_rows) * int(k) * BYTES_PER_NEIGHBOR, what, "Ask for fewer.")


def _listing_work(ranking: Ranking) -> int:
    k = ranking.indices.shape[1]
    return k * ((1 << 13) + 8 * k)


def _tasks(count: int, work_each: int) -> list[slice]:
    """Up to 64 tasks, or more if each would take long."""
    return spans(
        count, min(max(count // 64, WORK_PER_THREAD // work_each), WORK_PER_TASK // work_each)
    )


def _arrays(matrix: Matrix) -> SparseRows:
    return SparseRows(
        as_input(matrix.indptr, np.intp), as_input(matrix.indices, np.int32), as_input(matrix.data)
    )
