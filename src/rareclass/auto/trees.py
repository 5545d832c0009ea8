"""Trees on binned rows: one grower for the forests and for boosting.

Each row brings a pull g and a weight h for each output. A leaf's value is Σg / (Σh + penalty),
and a split maximises the sum of (Σg)² / (Σh + penalty). With class indicators for g, that is the
Gini criterion; with gradients and curvatures, a Newton step.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rareclass.auto.bins import N_BINS
from rareclass.runtime.compiled import as_input, kernel

LEAF = -1
BLOCK_ROWS = 4096


class Growth(NamedTuple):
    depth: int
    least_rows: int  # of a node that is split
    n_columns: int  # tried at each node
    random_cuts: bool  # one cut at random in each column, and not its best
    penalty: float


class Trees(NamedTuple):
    """A node is (column, low, high, child): bins from low to high go to child, the rest to the
    node after it. In a leaf the column is `LEAF`, and child is a row of `values`.
    """

    nodes: np.ndarray
    values: np.ndarray
    starts: np.ndarray  # each tree's first node and first value, from which its children count

    @classmethod
    def grow(
        cls,
        bins: np.ndarray,
        nominal: np.ndarray,
        rows: np.ndarray,
        pulls: np.ndarray,
        weights: np.ndarray,
        growth: Growth,
        rng: np.random.Generator,
        gains: np.ndarray | None = None,
    ) -> "Trees":
        """One tree. `pulls` and `weights` have a row for each of `rows`.

        What each column's splits gain is added to `gains`.
        """
        leaves = max(1, min(len(rows), 2**growth.depth))
        nodes = np.zeros((2 * leaves, 4), np.int32)
        values = np.zeros((leaves, pulls.shape[1]), np.float32)
        sums = np.ascontiguousarray(np.concatenate([pulls, weights], axis=1), np.float64)
        seed = int(rng.random() * 2**31)
        gains, rows = np.zeros(len(bins)) if gains is None else gains, rows.astype(np.uint32)
        leaves = _grow(bins, nominal, rows, sums, *growth, seed, nodes, values, gains)
        return cls(nodes[: 2 * leaves - 1].copy(), values[:leaves].copy(), np.zeros((1, 2), int))

    @classmethod
    def join(cls, singles: Sequence["Trees"]) -> "Trees":
        sizes = np.array([(len(tree.nodes), len(tree.values)) for tree in singles])
        return cls(
            np.concatenate([tree.nodes for tree in singles]),
            np.concatenate([tree.values for tree in singles]),
            np.cumsum(sizes, axis=0) - sizes,
        )

    def total(self, bins: np.ndarray) -> np.ndarray:
        """For each row, the sum of its leaves' values."""
        totals = np.zeros((bins.shape[1], self.values.shape[1]))
        _add_leaves(bins, *map(as_input, self), totals)
        return totals


def compile_kernels() -> None:
    """Grow and walk a tree of one row."""
    bins, ones, rng = np.zeros((1, 1), np.uint8), np.ones((1, 1)), np.random.default_rng(0)
    growth = Growth(1, 2, 1, True, 1.0)
    Trees.grow(bins, np.zeros(1, bool), np.arange(1), ones, ones, growth, rng).total(bins)


@kernel(_nrt=False)
def _add_leaves(
    bins: np.ndarray, nodes: np.ndarray, values: np.ndarray, starts: np.ndarray, totals: np.ndarray
) -> None:
    for first in range(0, len(totals), BLOCK_ROWS):
        for tree in range(len(starts)):
            root = starts[tree, 0]
            for row in range(first, min(first + BLOCK_ROWS, len(totals))):
                node = np.uintp(root)
                while nodes[node, 0] != LEAF:
                    cell = bins[np.uintp(nodes[node, 0]), np.uintp(row)]
                    outside = (cell < nodes[node, 1]) | (cell > nodes[node, 2])
                    node = np.uintp(root + nodes[node, 3] + outside)
                leaf = np.uintp(starts[tree, 1] + nodes[node, 3])
                for output in range(totals.shape[1]):
                    totals[row, output] += values[leaf, output]


@kernel
def _grow(
    bins: np.ndarray,
    nominal: np.ndarray,
    rows: np.ndarray,
    sums: np.ndarray,
    depth: int,
    least_rows: int,
    n_columns: int,
    random_cuts: bool,
    penalty: float,
    seed: int,
    nodes: np.ndarray,
    values: np.ndarray,
    gains: np.ndarray,
) -> int:
    """Fill `nodes` and `values` level by level, and count the leaves. Reorders rows and sums."""
    np.random.seed(seed)  # Numba's own generator, of which each thread has one
    width, n_outputs = sums.shape[1], values.shape[1]
    extents = np.zeros((len(nodes), 3), np.intp)  # each node's first row, end and level
    histogram, total, left = np.zeros((N_BINS, width)), np.zeros(width), np.zeros(width)
    columns, flat = np.arange(len(bins)), histogram.reshape(-1)
    extents[0, 1] = len(rows)
    node, n_nodes, n_leaves = 0, 1, 0
    while node < n_nodes:
        start, stop, level = extents[node, 0], extents[node, 1], extents[node, 2]
        own_rows, own_sums = rows[start:stop], sums[start:stop]
        for k in range(width):
            running = 0.0
            for at in range(len(own_rows)):
                running += own_sums[at, k]
            total[k] = running
        best, column, low, high, tried = -1e-12, LEAF, 0, 0, 0
        for k in range(n_outputs):
            best += total[k] ** 2 / (total[n_outputs + k] + penalty) * (1 - 1e-12)
        unsplit = best
        splits = level < depth and len(own_rows) >= least_rows and not _is_pure(own_sums)
        for drawn in range(len(columns) if splits else 0):
            other = drawn + int(np.random.random() * (len(columns) - drawn))
            columns[drawn], columns[other] = columns[other], columns[drawn]
            candidate = columns[drawn]
            first, last = _tally(bins[candidate], own_rows, own_sums, histogram)
            if first < last:
                tried += 1
                only = -1
                if random_cuts and nominal[candidate]:
                    only = bins[candidate, own_rows[int(np.random.random() * len(own_rows))]]
                elif random_cuts:
                    only = first + int(np.random.random() * (last - first))
                gain, cut = _best_cut(
                    histogram, first, last, only, nominal[candidate], total, left, penalty
                )
                if gain > best:
                    best, column, low, high = gain, candidate, cut * nominal[candidate], cut
            if len(own_rows) * width < (last - first) * (width - 2):  # few rows of many classes
                for row in own_rows:
                    for k in range(width):
                        histogram[bins[candidate, row], k] = 0.0
            else:
                cells = flat[first * width : (last + 1) * width]
                for at in range(len(cells)):
                    cells[at] = 0.0
            if tried == n_columns:
                break
        nodes[node, 0], nodes[node, 1], nodes[node, 2] = column, low, high
        if column == LEAF:
            for k in range(n_outputs):
                values[n_leaves, k] = total[k] / (total[n_outputs + k] + penalty)
            nodes[node, 3] = n_leaves
            n_leaves += 1
        else:
            gains[column] += best - unsplit
            middle = start + _partition(bins[column], low, high, own_rows, own_sums)
            nodes[node, 3] = n_nodes
            for begin, end in ((start, middle), (middle, stop)):
                extents[n_nodes, 0], extents[n_nodes, 1] = begin, end
                extents[n_nodes, 2] = level + 1
                n_nodes += 1
        node += 1
    return n_leaves


@kernel(_nrt=False)
def _is_pure(sums: np.ndarray) -> bool:
    """Whether every row on its own would give a leaf the same values."""
    n_outputs = sums.shape[1] // 2
    for at in range(1, len(sums)):
        for k in range(n_outputs):
            if sums[at, k] * sums[0, n_outputs + k] != sums[0, k] * sums[at, n_outputs + k]:
                return False
    return True


@kernel(_nrt=False)
def _tally(
    cells: np.ndarray, rows: np.ndarray, sums: np.ndarray, histogram: np.ndarray
) -> tuple[int, int]:
    """Add the rows to their bins, and give the first and last bin that has any."""
    first, last = N_BINS, 0
    for at in range(len(rows)):
        cell = cells[rows[at]]
        first, last = min(first, int(cell)), max(last, int(cell))
        histogram[cell, 0] += sums[at, 0]
        histogram[cell, 1] += sums[at, 1]
    if sums.shape[1] > 2:  # apart, which keeps the loop for two classes tight
        for at in range(len(rows)):
            cell = cells[rows[at]]
            for k in range(sums.shape[1] - 2):
                histogram[cell, k + 2] += sums[at, k + 2]
    return first, last


@kernel(_nrt=False)
def _best_cut(
    histogram: np.ndarray,
    first: int,
    last: int,
    only: int,
    nominal: bool,
    total: np.ndarray,
    left: np.ndarray,
    penalty: float,
) -> tuple[float, int]:
    """The gain and last bin of the best left side, or of that at `only` unless it is -1.

    A nominal column's left side is one bin.
    """
    n_outputs = len(total) // 2
    for k in range(len(left)):
        left[k] = 0.0
    if only >= 0 and not nominal and n_outputs > 1:
        for cell in range(first, only):
            for k in range(len(left) if histogram[np.uintp(cell), n_outputs] else 0):
                left[k] += histogram[np.uintp(cell), k]
    elif only >= 0 and not nominal:  # two sums are quicker in registers
        for k in range(len(left)):
            running = 0.0
            for cell in range(first, only):
                running += histogram[np.uintp(cell), k]
            left[k] = running
    best, cut = -np.inf, 0
    for cell in range(max(first, only), only + 1 if only >= 0 else last + nominal):
        at = np.uintp(cell)
        if only < 0 and histogram[at, n_outputs] == 0:
            continue
        gain = 0.0
        for k in range(n_outputs):
            j = n_outputs + k
            pull, weight = left[k] + histogram[at, k], left[j] + histogram[at, j]
            gain += pull**2 / (weight + penalty)
            gain += (total[k] - pull) ** 2 / (abs(total[j] - weight) + penalty)
            if not nominal:
                left[k], left[j] = pull, weight
        if gain > best:
            best, cut = gain, cell
    following = cut + 1
    while only < 0 and not nominal and following < last and histogram[following, n_outputs] == 0:
        following += 1
    return best, (cut + following - 1) // 2  # midway across empty bins


@kernel(_nrt=False)
def _partition(cells: np.ndarray, low: int, high: int, rows: np.ndarray, sums: np.ndarray) -> int:
    """Move the rows with bins from `low` to `high` to the front, and count them."""
    count = 0
    for at in range(len(rows)):
        row, front = rows[at], np.uintp(count)
        rows[at], rows[front] = rows[front], row
        for k in range(sums.shape[1]):
            sums[at, k], sums[front, k] = sums[front, k], sums[at, k]
        count += (low <= cells[row]) & (cells[row] <= high)
    return count
