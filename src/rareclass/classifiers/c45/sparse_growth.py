"""Grow the trees of `growth` on a sparse table without gaps, touching only its stored cells."""

import numpy as np
from scipy import sparse

from rareclass.classifiers.c45 import splits
from rareclass.classifiers.c45.growth import Rules
from rareclass.classifiers.c45.tree import TINY, Pieces, Tree, pruned
from rareclass.geometry.points import Matrix


class SparseGrower:
    """The cells are sorted once, by column and value. Each is a column and an item of `splits`.

    Such trees are deep and thin, so they grow node by node. A node owns a run of the rows and a
    run of the cells, which it deals out to its children in place.
    """

    def __init__(self, matrix: Matrix, classes: np.ndarray, n_classes: int) -> None:
        self.matrix, self.n_classes = matrix, n_classes
        # Behind the rows comes one stand-in for each class, to carry the weight of its zeros.
        self.classes = np.r_[classes, np.arange(n_classes)].astype(np.uint32)
        stored = sparse.coo_array(matrix, copy=True)
        stored.eliminate_zeros()
        self.values, ranks = np.unique(np.r_[0.0, stored.data], return_inverse=True)
        self.zero, columns = int(ranks[0]), stored.col.astype(np.int64)
        order = np.argsort(columns << 32 | ranks[1:])
        self.columns, self.items = columns[order], (ranks[1:] << 32 | stored.row)[order]

    def grow(self, weights: np.ndarray, rules: Rules) -> Tree:
        """One tree; a weight of 1 stands for one row."""
        (height, width), n_classes = self.matrix.shape, self.n_classes
        rows, above = np.arange(height), np.empty(height, bool)
        cells = np.column_stack([self.columns, self.items])
        spare, tests = np.empty_like(cells), np.empty((width, 5))
        weights = np.r_[weights, np.zeros(n_classes)]
        work = np.empty(height + n_classes, np.int64), np.empty((3, n_classes))
        # Each node's depth, run of rows, cells and edge. Children join the list as it is read.
        nodes = [(0, 0, height, cells, np.inf)]
        tested, counts = [], []
        for depth, start, stop, own, _ in nodes:
            members = rows[start:stop]
            counts.append(np.bincount(self.classes[members], weights[members], n_classes))
            tested.append(-1)
            if depth == rules.max_depth:
                continue
            n_tests, n_cells = splits.score_cells(
                own, self.zero, len(members), counts[-1], self.classes, weights, rules.min_leaf,
                tests, *work,
            )  # fmt: skip
            if (test := _best(tests[:n_tests])) is None:
                continue
            tested[-1], low, _ = test
            own = own[:n_cells]
            above[members] = self.zero > low
            n_left = splits.deal_cells(own, tested[-1], low, above, spare)
            sides = above[members]
            middle = stop - np.count_nonzero(sides)
            members[:] = np.concatenate([members[~sides], members[sides]])
            nodes.append((depth + 1, start, middle, own[:n_left], self._edge(*test)))
            nodes.append((depth + 1, middle, stop, own[n_left:], np.inf))

        _, starts, stops, _, edges = zip(*nodes, strict=True)
        n_children = 2 * (np.array(tested) >= 0)
        tree = Tree.of(
            np.array(tested), n_children, np.array(edges), np.array(counts), np.zeros(width, bool)
        )
        if rules.confidence is None:
            return tree
        pieces = Pieces(np.array(starts), np.array(stops), rows, np.ones(height))
        return pruned(tree, pieces, self.matrix, self.classes, weights, rules.confidence)

    def _edge(self, column: int, low: int, high: int) -> float:
        """The midpoint between two ranks, lowered to a value that the column holds."""
        start, stop = self.columns.searchsorted([column, column + 1])
        held = self.values[self.items[start:stop] >> 32]
        if len(held) < self.matrix.shape[0]:
            held = np.append(held, 0)
        lower, upper = self.values[low], self.values[high]
        middle = lower + (upper / 2 - lower / 2) * splits.PAST_MIDDLE
        return held[(held <= middle) & (held < upper)].max()


def _best(tests: np.ndarray) -> tuple[int, int, int] | None:
    """The column and the two ranks of the test that `splits.choose_tests` would pick."""
    if not len(tests):
        return None
    gains = tests[:, 0]
    ratios = tests[:, 1] * (gains >= gains.mean() - splits.GAIN_SLACK)
    if (top := ratios.max()) <= TINY:
        return None
    column, low, high = tests[np.argmax(ratios >= top - TINY), 2:].tolist()
    return int(column), int(low), int(high)
