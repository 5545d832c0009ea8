"""A fitted tree as plain arrays, and the kernels that walk and prune it."""

import math
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np
from numba import types
from numba.extending import overload
from scipy import sparse

from rareclass.geometry.points import Matrix
from rareclass.runtime.compiled import as_input, kernel

# Weights and gains closer than this count as equal, as in J48. Values are compared exactly.
TINY = 1e-6
# A row is not divided into pieces smaller than this on average, but follows the heaviest branch.
# That bounds the work on tables with many gaps or thousands of levels.
FINEST_PIECE = 1 / 256


class Tree(NamedTuple):
    """Node 0 is the root, and a node's children are consecutive.

    `columns` holds the column that a node tests, or -1 for a leaf. `edges` holds what leads to a
    node: the upper limit of a number, or the code of a level. A node's last child has the edge
    infinity and takes every other value. `counts` is the training weight of each class in each
    node, `totals` their sum, and `nominal` flags the nominal columns.
    """

    columns: np.ndarray
    first_child: np.ndarray
    n_children: np.ndarray
    edges: np.ndarray
    counts: np.ndarray
    totals: np.ndarray
    nominal: np.ndarray

    @classmethod
    def of(
        cls,
        columns: np.ndarray,
        n_children: np.ndarray,
        edges: np.ndarray,
        counts: np.ndarray,
        nominal: np.ndarray,
    ) -> "Tree":
        first_child = 1 + n_children.cumsum() - n_children
        return cls(columns, first_child, n_children, edges, counts, counts.sum(1), nominal)

    @property
    def n_leaves(self) -> int:
        """Leaves that training rows reached."""
        return int(np.count_nonzero((self.columns < 0) & (self.totals > 0)))

    @property
    def depth(self) -> int:
        depth, end = 0, 1
        ends = 1 + np.cumsum(self.n_children)  # Nodes are numbered depth by depth.
        while end < len(ends):
            depth, end = depth + 1, ends[end - 1]
        return depth

    def shares(self, matrix: Matrix) -> np.ndarray:
        """Each row's class shares: its leaf's, or a blend of leaves where values are missing."""
        table = self._node_shares()
        rows, leaves, fractions = self._leaves(matrix)
        if len(rows) == matrix.shape[0]:
            return table.take(leaves, axis=0)
        return self._blend(table, matrix.shape[0], rows, leaves, fractions)

    def votes(self, matrix: Matrix) -> np.ndarray:
        """The class with the largest share, for each row."""
        table = self._node_shares()
        rows, leaves, fractions = self._leaves(matrix)
        if len(rows) == matrix.shape[0]:
            return table.argmax(axis=1).take(leaves)
        return self._blend(table, matrix.shape[0], rows, leaves, fractions).argmax(axis=1)

    def _node_shares(self) -> np.ndarray:
        """An empty leaf answers as its parent does."""
        if self.totals.all():
            return self.counts / self.totals[:, None]
        nodes = np.arange(len(self.columns))
        nodes[1:] = np.where(self.totals[1:] > 0, nodes[1:], nodes.repeat(self.n_children))
        return self.counts[nodes] / self.totals[nodes, None]

    def _leaves(self, matrix: Matrix) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        room, cells = matrix.shape[0], _cells(matrix)
        while True:
            rows, nodes, fractions = np.arange(room), np.zeros(room, np.int64), np.ones(room)
            count = _descend(self, cells, rows, nodes, fractions, matrix.shape[0])
            if count >= 0:
                return rows[:count], nodes[:count], fractions[:count]
            room *= 3

    @staticmethod
    def _blend(
        table: np.ndarray, n_rows: int, rows: np.ndarray, leaves: np.ndarray, fractions: np.ndarray
    ) -> np.ndarray:
        return np.column_stack(
            [np.bincount(rows, shares.take(leaves) * fractions, n_rows) for shares in table.T]
        )


class Pieces(NamedTuple):
    """Node v was grown on the rows, and fractions of them, from `starts[v]` to `stops[v]`."""

    starts: np.ndarray
    stops: np.ndarray
    rows: np.ndarray
    fractions: np.ndarray


def pruned(
    tree: Tree,
    pieces: Pieces,
    matrix: Matrix,
    classes: np.ndarray,
    weights: np.ndarray,
    confidence: float,
) -> Tree:
    """Error-based pruning with subtree raising."""
    z = NormalDist().inv_cdf(1 - confidence)
    n_nodes, room, cells = len(tree.columns), matrix.shape[0], _cells(matrix)
    while True:
        work = Tree(*[array.copy() for array in tree])
        links = np.zeros((5, n_nodes), np.int64)
        space = links, np.zeros(n_nodes), np.zeros(tree.counts.shape)
        piece_space = np.empty((4, room), np.int64), np.empty((2, room))
        if n := _prune(work, pieces, cells, classes, weights, confidence, z, *space, *piece_space):
            kept = links[0, :n]
            return Tree._make([*(array.take(kept, axis=0) for array in work[:-1]), tree.nominal])
        room *= 4


def _cells(matrix: Matrix) -> Any:
    """The matrix as the kernels read it: one array, or the three of its sparse rows."""
    if not sparse.issparse(matrix):
        return as_input(matrix, np.float64)
    matrix = matrix if matrix.has_sorted_indices else matrix.sorted_indices()
    starts, columns = as_input(matrix.indptr, np.int64), as_input(matrix.indices, np.int32)
    return starts, columns, as_input(matrix.data, np.float64)


def _cell(cells: Any, row: Any, column: Any) -> float:
    """One value of `_cells`. Only kernels call this, and get the version for their type."""
    raise NotImplementedError


@overload(_cell, jit_options={"_nrt": False})  # type: ignore[typeddict-unknown-key]
def _compile_cell(cells: Any, row: Any, column: Any) -> Any:
    def search(cells: Any, row: Any, column: Any) -> float:
        starts, columns, values = cells
        low, high = starts[row], starts[np.int64(row) + 1]
        while low < high:
            probe = (low + high) >> 1
            if columns[probe] == np.int64(column):
                return values[probe]
            low, high = (probe + 1, high) if columns[probe] < np.int64(column) else (low, probe)
        return 0.0

    def index(cells: Any, row: Any, column: Any) -> float:
        return cells[row, column]

    return index if isinstance(cells, types.Array) else search


@kernel(_nrt=False)
def _descend(
    tree: Tree,
    cells: Any,
    rows: np.ndarray,
    nodes: np.ndarray,
    fractions: np.ndarray,
    count: int,
) -> int:
    """Move the first `count` pieces from their nodes down to leaves.

    A piece that is divided adds more behind them. Returns the new count, or -1 if they don't fit.
    """
    columns, first_child, n_children, edges, _, totals, nominal = tree
    i = 0
    while i < count:
        row, node = np.uint64(rows[i]), np.uint64(nodes[i])
        while columns[node] >= 0:
            column = np.uint64(columns[node])
            value, child = _cell(cells, row, column), first_child[node]
            if value != value:
                heaviest, last = child, child + n_children[node]
                n_branches = n_children[node] - (totals[last - 1] == 0)
                divide = fractions[i] >= FINEST_PIECE * n_branches
                for other in range(child, last):
                    heaviest = other if totals[other] > totals[heaviest] + TINY else heaviest
                for other in range(child, last if divide else child):
                    if other != heaviest and totals[other] > 0:
                        if count == len(rows):
                            return -1
                        rows[count], nodes[count] = rows[i], other
                        fractions[count] = fractions[i] * totals[other] / totals[node]
                        count += 1
                if divide:
                    fractions[i] *= totals[heaviest] / totals[node]
                child = heaviest
            elif nominal[column]:
                high = last = child + n_children[node] - 1
                while child < high:
                    probe = (child + high) >> 1
                    child, high = (probe + 1, high) if edges[probe] < value else (child, probe)
                child = child if edges[child] == value else last
            else:
                child += value > edges[np.uint64(child)]
            node = np.uint64(child)
        nodes[i] = node
        i += 1
    return count


@kernel(_nrt=False)
def _leaf_errors(counts: np.ndarray, node: int, confidence: float, z: float) -> tuple[float, float]:
    """The errors of a node as a leaf: those seen, and their upper confidence limit."""
    n, right = 0.0, 0.0
    for c in range(counts.shape[1]):
        n += counts[node, c]
        right = counts[node, c] if counts[node, c] > right else right
    wrong = n - right
    if n < TINY:
        return 0.0, 0.0
    # The normal approximation holds from one error up; below that, blend with the exact limit.
    errors = wrong if wrong > 1 else 1.0
    if errors + 0.5 >= n:
        limit = n if n > errors else errors
    else:
        f = (errors + 0.5) / n
        root = math.sqrt(f * (1 - f) / n + z * z / (4 * n * n))
        limit = n * (f + z * z / (2 * n) + z * root) / (1 + z * z / n)
    if wrong < 1:
        limit = wrong * limit + (1 - wrong) * n * (1 - confidence ** (1 / n))
    return wrong, limit


@kernel(_nrt=False)
def _prune(
    tree: Tree,
    pieces: Pieces,
    cells: Any,
    classes: np.ndarray,
    weights: np.ndarray,
    confidence: float,
    z: float,
    node_links: np.ndarray,
    errors: np.ndarray,
    trial: np.ndarray,
    piece_links: np.ndarray,
    piece_fractions: np.ndarray,
) -> int:
    """Prune in place. Returns how many nodes stay, or 0 if the piece arrays are too short.

    The arguments from `node_links` on are work space, whose first row ends up listing the nodes
    that stay. The pieces that raising brings to a node are its *guests*, a list linked from
    `last_guest` whose entry 0 marks the end.
    """
    columns, first_child, n_children, _, counts, totals, _ = tree
    stack, parents, settled = node_links[0], node_links[1], node_links[2]
    last_guest, tried = node_links[3], node_links[4]
    rows, leaves, fractions = piece_links[0], piece_links[1], piece_fractions[0]
    guest_rows, next_guest, guest_fractions = piece_links[2], piece_links[3], piece_fractions[1]

    # First undo the splits that correct no training error.
    for node in range(len(columns) - 1, -1, -1):
        wrong, below = _leaf_errors(counts, node, confidence, z)[0], 0.0
        for child in range(first_child[node], first_child[node] + n_children[node]):
            below += errors[child]
        if columns[node] < 0 or below >= wrong - 1e-3:
            columns[node], n_children[node], below = -1, 0, wrong
        errors[node] = below

    height, n_guests = 1, 1
    while height:
        node, before = stack[height - 1], height
        children = range(first_child[node], first_child[node] + n_children[node])
        as_tree, largest = 0.0, first_child[node]
        for child in children:
            parents[child] = node
            as_tree += errors[child]
            largest = child if totals[child] >= totals[largest] - TINY else largest
            if not settled[child]:
                stack[height] = child
                height += 1
        if height > before:
            continue
        as_leaf = as_branch = _leaf_errors(counts, node, confidence, z)[1]
        count = np.int64(0)
        if columns[node] >= 0 and columns[largest] >= 0:
            # Try the largest branch in this node's place, by sending it the other branches' rows.
            for child in children:
                if child == largest:
                    continue
                own, guest = pieces.starts[child], last_guest[child]
                while own < pieces.stops[child] or guest:
                    if count == len(rows):
                        return 0
                    if guest:
                        rows[count], fractions[count] = guest_rows[guest], guest_fractions[guest]
                        guest = next_guest[guest]
                    else:
                        rows[count], fractions[count] = pieces.rows[own], pieces.fractions[own]
                        own += 1
                    leaves[count] = largest
                    count += 1
            count = _descend(tree, cells, rows, leaves, fractions, count)
            if count < 0:
                return 0
            for i in range(count):
                if not tried[leaves[i]]:
                    tried[leaves[i]] = 1
                    for c in range(counts.shape[1]):
                        trial[leaves[i], c] = counts[leaves[i], c]
                trial[leaves[i], classes[rows[i]]] += weights[rows[i]] * fractions[i]
            as_branch = errors[largest]
            for leaf in leaves[:count]:
                if tried[leaf]:
                    tried[leaf] = 0
                    as_branch += _leaf_errors(trial, leaf, confidence, z)[1] - errors[leaf]
        slack = 0.1 + TINY
        if columns[node] < 0 or (as_leaf <= as_tree + slack and as_leaf <= as_branch + slack):
            columns[node], n_children[node], as_tree = -1, 0, as_leaf
        elif as_branch <= as_tree + slack:
            for i in range(count):
                host, weight = leaves[i], weights[rows[i]] * fractions[i]
                while host != largest:
                    if n_guests == len(rows):
                        return 0
                    guest_rows[n_guests], guest_fractions[n_guests] = rows[i], fractions[i]
                    next_guest[n_guests], last_guest[host] = last_guest[host], n_guests
                    n_guests += 1
                    counts[host, classes[rows[i]]] += weight
                    totals[host] += weight
                    settled[host] = 0
                    host = parents[host]
            columns[node], n_children[node] = columns[largest], n_children[largest]
            first_child[node] = first_child[largest]
            continue  # The raised subtree is pruned again, with its new rows.
        errors[node], settled[node] = as_tree, 1
        height -= 1

    i, n_kept = 0, 1
    while i < n_kept:
        node = stack[i]
        for b in range(n_children[node]):
            stack[n_kept + b] = first_child[node] + b
        first_child[node] = n_kept
        n_kept += n_children[node]
        i += 1
    return n_kept
