"""Grow C4.5 trees on one table under any number of weightings, sorting it once."""

from collections.abc import Callable, Hashable
from typing import NamedTuple

import numpy as np

from rareclass.classifiers.c45 import splits
from rareclass.classifiers.c45.sorting import Head, sort_columns
from rareclass.classifiers.c45.tree import Pieces, Tree, pruned
from rareclass.runtime.compiled import as_input
from rareclass.runtime.threads import spans, thread_count, thread_map
from rareclass.tables.recipe import CELLS_IN_CACHE

# Below this many values, starting threads costs more than they save.
THREADED_FROM = 200_000
# The allocator reuses smaller arrays by itself.
REUSED_FROM = 10_000


class Rules(NamedTuple):
    """When growth stops, and how hard pruning is; a `confidence` of None leaves it out."""

    max_depth: int | None = None
    min_leaf: float = 2.0
    confidence: float | None = 0.25


class Scratch:
    """Arrays that trees use one after another, as fresh memory costs as much as work on it."""

    def __init__(self) -> None:
        self._slots: dict[Hashable, np.ndarray] = {}

    def empty(self, slot: Hashable, size: int, dtype: type = np.int64) -> np.ndarray:
        """An array that lasts until its slot is asked for again."""
        if size < REUSED_FROM:
            return np.empty(size, dtype)
        if len(self._slots.get(slot, ())) < size:
            self._slots[slot] = np.empty(size + size // 4, dtype)
        return self._slots[slot][:size]


class _Depth(NamedTuple):
    """The nodes of one depth (the first three arrays) and their pieces; see `splits`."""

    starts: np.ndarray
    edges: np.ndarray
    counts: np.ndarray
    rows: np.ndarray
    fractions: np.ndarray
    weights: np.ndarray
    classes: np.ndarray

    @classmethod
    def blank(
        cls, n_nodes: int, n_classes: int, n_pieces: int, level: int, scratch: Scratch
    ) -> "_Depth":
        """Pruning needs every level's rows and fractions. With the rest, levels take turns."""
        return cls(
            np.zeros(n_nodes + 1, np.int64),
            np.empty(n_nodes),
            np.zeros((n_nodes, n_classes)),
            scratch.empty(("rows", level), n_pieces),
            scratch.empty(("fractions", level), n_pieces, float),
            scratch.empty(("weights", level % 2), n_pieces, float),
            scratch.empty(("classes", level % 2), n_pieces, np.uint32),
        )


class Grower:
    """A sorted table. `matrix` has NaN for gaps, and level codes where `n_levels` is not 0."""

    def __init__(
        self,
        matrix: np.ndarray,
        n_levels: np.ndarray,
        classes: np.ndarray,
        n_classes: int,
        n_jobs: int | None = None,
        scratch: Scratch | None = None,
        head: Head | None = None,
    ) -> None:
        self.matrix = as_input(matrix, np.float64)
        self.n_levels, self.nominal = n_levels, n_levels > 0
        self.classes, self.n_classes = classes.astype(np.uint32), n_classes
        self.threads = thread_count(n_jobs)
        self.scratch = scratch or Scratch()
        self.items: np.ndarray = self.scratch.empty("root", matrix.size).reshape(-1, len(matrix))
        self._rows, self._ones = np.arange(len(matrix)), np.ones(len(matrix))
        self._sort(head or Head.none(len(self.items)))

    def grow(self, weights: np.ndarray, rules: Rules) -> Tree:
        """One tree; a weight of 1 stands for one row."""
        counts = np.bincount(self.classes, weights, self.n_classes)[None]
        starts, edges = np.array([0, len(weights)]), np.full(1, np.inf)
        depth = _Depth(starts, edges, counts, self._rows, self._ones, weights, self.classes)
        # Columns with nearly a level per row would inflate the average gain.
        averaged = self.n_levels < 0.3 * counts.sum()
        if not averaged.any():
            averaged = ~averaged
        items, nodes, pieces = self.items, [], []
        scores = self._score(depth, items, rules)
        while True:
            columns, n_children = np.empty((2, len(scores)), np.int64)
            n_nodes, n_pieces = splits.choose_tests(
                scores, items, depth.starts, depth.fractions, self.nominal, averaged, columns,
                n_children,
            )  # fmt: skip
            nodes.append((columns, n_children, depth.edges, depth.counts))
            pieces.append((depth.starts[1:] - depth.starts[:-1], depth.rows, depth.fractions))
            if not n_nodes:
                break
            parents, level = depth, len(nodes)
            depth = _Depth.blank(n_nodes, self.n_classes, n_pieces, level, self.scratch)
            moves = self.scratch.empty("moves", len(parents.rows))
            splits.make_children(
                self.matrix, self.items, self.nominal, items, scores, columns, parents, depth, moves
            )
            if level == rules.max_depth:
                scores = np.zeros((n_nodes, len(items), 4))
            else:
                arrival = (items, parents.starts, n_children, moves)
                items = self.scratch.empty(("items", level % 2), len(items) * n_pieces)
                items = items.reshape(-1, n_pieces)
                scores = self._score(depth, items, rules, arrival)

        columns, n_children, edges, counts = map(np.concatenate, zip(*nodes, strict=True))
        tree = Tree.of(columns, n_children, edges, counts, self.nominal)
        if rules.confidence is None:
            return tree
        # The root's pieces are never moved, so they are left out.
        pieces[0] = (np.zeros(1, np.int64), self._rows[:0], self._ones[:0])
        sizes, rows, fractions = map(np.concatenate, zip(*pieces, strict=True))
        grown_on = Pieces(sizes.cumsum() - sizes, sizes.cumsum(), rows, fractions)
        return pruned(tree, grown_on, self.matrix, self.classes, weights, rules.confidence)

    def _sort(self, head: Head) -> None:
        rest, tail = self.matrix[head.items.shape[1] :], self.items
        if len(rest) < len(self.matrix):
            tail = self.scratch.empty("tail", rest.size).reshape(len(tail), len(rest))
        values = tail.view(np.float64)

        def transpose(rows: slice) -> None:
            values[:, rows] = rest[rows].T

        def sort(columns: slice) -> None:
            sort_columns(tail[columns], head.part(columns), self.items[columns])

        threads = self.threads if rest.size >= THREADED_FROM else 1
        thread_map(transpose, spans(len(rest), max(64, CELLS_IN_CACHE // len(tail))), threads)
        self._over_columns(sort, len(self.matrix))

    def _score(
        self, depth: _Depth, items: np.ndarray, rules: Rules, arrival: tuple | None = None
    ) -> np.ndarray:
        """Score every test, having filled `items` as `arrival` from the depth above says."""
        scores = np.zeros((len(depth.counts), len(items), 4))

        def work(span: slice) -> None:
            if arrival:
                cursors = np.empty(len(scores), np.int64)
                splits.move_items(span.start, span.stop, *arrival, depth.starts, items, cursors)
            splits.score_columns(
                span.start, span.stop, items, depth.starts, depth.counts, depth.classes,
                depth.weights, self.nominal, rules.min_leaf, scores, np.empty((4, self.n_classes)),
            )  # fmt: skip

        self._over_columns(work, len(depth.rows))
        return scores

    def _over_columns(self, work: Callable[[slice], None], n_pieces: int) -> None:
        n_columns = len(self.items)
        if n_pieces * n_columns < THREADED_FROM:
            work(slice(0, n_columns))
        else:
            thread_map(work, spans(n_columns, THREADED_FROM // (2 * n_pieces)), self.threads)
