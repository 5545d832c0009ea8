"""The tree learner on arrays, against hand calculation and a slow recursive C4.5."""

import numpy as np
import pytest
from scipy.special import xlogy
from scipy.stats import norm

from rareclass.classifiers.c45 import growth
from rareclass.classifiers.c45.growth import Grower, Rules

UNPRUNED = Rules(confidence=None)


def grow(X, y, n_levels=None, weights=None, rules=UNPRUNED, n_jobs=1):
    X, y = np.asarray(X, float).reshape(len(y), -1), np.asarray(y)
    n_levels = np.zeros(X.shape[1], int) if n_levels is None else np.asarray(n_levels)
    weights = np.ones(len(y)) if weights is None else np.asarray(weights, float)
    return Grower(X, n_levels, y, max(2, y.max() + 1), n_jobs).grow(weights, rules)


def outline(tree, node=0):
    """(column, children) for a test and the class weights for a leaf, without empty leaves."""
    if tree.columns[node] < 0:
        return tree.counts[node].round(6).tolist()
    children = tree.first_child[node] + np.arange(tree.n_children[node])
    return tree.columns[node], [outline(tree, child) for child in children if tree.totals[child]]


class SlowC45:
    """Tries every cut and recounts everything. A node is None or (column, edges, children)."""

    def __init__(self, X, y, n_levels):
        self.X, self.y, self.n_levels = X, y, n_levels

    def count(self, w):
        return np.bincount(self.y, w, max(2, self.y.max() + 1))

    @staticmethod
    def info(parts):
        parts = np.maximum(parts, 0)
        return (xlogy(parts.sum(), parts.sum()) - xlogy(parts, parts).sum()) / np.log(2)

    def masks(self, column, edges):
        x = self.X[:, column]
        if not self.n_levels[column]:
            return [x <= edges[0], x > edges[0]]
        return [x == edge for edge in edges] + [~np.isin(x, edges) & ~np.isnan(x)]

    def branches(self, w, column, edges):
        known = [w * mask for mask in self.masks(column, edges)]
        gaps = w * np.isnan(self.X[:, column])
        return [part + gaps * part.sum() / np.sum(known) for part in known]

    def best_test(self, w, column):
        x = self.X[:, column]
        known = w * ~np.isnan(x)
        values = np.unique(x[known > 0])
        options, least = [values], 2
        if not self.n_levels[column]:
            least = np.clip(0.1 * known.sum() / len(self.count(w)), 2, 25)
            options = [[x[x <= middle].max()] for middle in (values[1:] + values[:-1]) / 2]
        tests = []
        for edges in options:
            table = np.array([self.count(w * mask) for mask in self.masks(column, edges)])
            if np.sum(table.sum(axis=1) >= least - 1e-6) >= 2:
                gain = self.info(self.count(known)) - sum(map(self.info, table))
                spread = self.info(np.r_[table.sum(axis=1), w.sum() - known.sum()])
                tests.append((gain, spread, edges))
        if not tests:
            return None
        gain, spread, edges = max(tests, key=lambda test: round(test[0], 8))
        gain -= np.log2(len(tests))
        if gain < 1e-6 and not self.n_levels[column]:
            return None
        return gain / w.sum(), gain / spread, column, edges

    def grow(self, w):
        tests = [test for c in range(self.X.shape[1]) if (test := self.best_test(w, c))]
        average = np.mean([test[0] for test in tests] or 0)
        tests = [test for test in tests if test[0] >= average - 1e-3 and test[1] > 1e-6]
        if not tests:
            return None
        _, _, column, edges = max(tests, key=lambda test: round(test[1], 8))
        return column, edges, [self.grow(part) for part in self.branches(w, column, edges)]

    def wrong(self, w):
        return w.sum() - self.count(w).max()

    def upper_limit(self, w):
        n, wrong, z = w.sum(), self.wrong(w), norm.ppf(0.75)

        def limit(e):
            if e + 0.5 >= n:
                return max(n, e)
            f = (e + 0.5) / n
            root = np.sqrt(f / n - f * f / n + z * z / (4 * n * n))
            return n * (f + z * z / (2 * n) + z * root) / (1 + z * z / n)

        if n == 0:
            return 0
        return (
            limit(wrong)
            if wrong >= 1
            else np.interp(wrong, [0, 1], [n - n / 4 ** (1 / n), limit(1)])
        )

    def below(self, node, w):
        return list(zip(node[2], self.branches(w, *node[:2]), strict=True))

    def total(self, node, w, errors):
        if node is None:
            return errors(w)
        return sum(self.total(child, part, errors) for child, part in self.below(node, w))

    def collapse(self, node, w):
        if self.total(node, w, self.wrong) >= self.wrong(w) - 1e-3:
            return None
        return *node[:2], [self.collapse(*child) for child in self.below(node, w)]

    def prune(self, node, w):
        if node is None:
            return None
        node = *node[:2], [self.prune(*child) for child in self.below(node, w)]
        largest, _ = max(reversed(self.below(node, w)), key=lambda child: child[1].sum())
        leaf, branch, tree = (self.total(n, w, self.upper_limit) for n in (None, largest, node))
        if leaf <= min(branch, tree) + 0.1:
            return None
        if branch <= tree + 0.1:
            self.raised = True
            return self.prune(largest, w)
        return node

    def outline(self, node, w):
        if node is None:
            return self.count(w).round(6).tolist()
        return node[0], [self.outline(*child) for child in self.below(node, w) if child[1].any()]


def random_table(seed, gaps, n=90):
    """Continuous, tied and nominal columns, two or three classes, and uneven weights."""
    rng = np.random.default_rng(seed)
    X = np.column_stack(
        [rng.normal(size=(n, 2)), rng.integers(8, size=(n, 2)), rng.integers(4, size=n)]
    )
    signal = X[:, 0] + (X[:, 1] > 0) * (X[:, 2] - 3) / 2 + (X[:, 4] == 1) + rng.normal(size=n)
    y = np.digitize(signal, [-0.5, 1.2] if seed % 2 else [0.7])
    X[rng.random(X.shape) < gaps] = np.nan
    return X, y, np.array([0, 0, 0, 0, 4]), 0.2 + rng.exponential(1 + seed % 3, size=n)


@pytest.mark.parametrize("gaps", [0, 0.1])
@pytest.mark.parametrize("seed", range(8))
def test_growth_equals_trying_every_cut(seed, gaps):
    X, y, n_levels, w = random_table(seed, gaps)
    slow = SlowC45(X, y, n_levels)
    assert outline(grow(X, y, n_levels, w)) == slow.outline(slow.grow(w), w)


def test_pruning_equals_recounting_everything():
    raisings = 0
    for seed in range(12):
        X, y, n_levels, w = random_table(seed, gaps=0, n=200)
        X, n_levels, w = X[:, :4].round() // [1, 1, 2, 2], n_levels[:4], w + 1
        slow = SlowC45(X, y, n_levels)
        expected = slow.outline(slow.prune(slow.collapse(slow.grow(w), w), w), w)
        assert outline(grow(X, y, n_levels, w, Rules())) == expected
        raisings += hasattr(slow, "raised")
    assert raisings >= 3


def test_quinlans_golf_table():
    outlook = [0, 0, 1, 2, 2, 2, 1, 0, 0, 2, 0, 1, 1, 2]
    temperature = [85, 80, 83, 70, 68, 65, 64, 72, 69, 75, 75, 72, 81, 71]
    humidity = [85, 90, 86, 96, 80, 70, 65, 95, 70, 80, 70, 90, 75, 91]
    windy = [0, 1, 0, 0, 0, 1, 1, 0, 0, 0, 1, 1, 0, 1]
    play = [0, 0, 1, 1, 1, 0, 1, 0, 1, 1, 1, 1, 1, 0]
    X = np.column_stack([outlook, temperature, humidity, windy])
    tree = grow(X, play, [3, 0, 0, 2], rules=Rules())
    assert outline(tree) == (0, [(2, [[0, 2], [3, 0]]), [0, 4], (3, [[0, 3], [2, 0]])])
    assert (tree.n_leaves, tree.depth) == (5, 2)
    # The midpoint of 70 and 85 is lowered to 75, the nearest value in the table.
    assert tree.votes(np.array([[0, 70, 75, 0], [0, 70, 76, 0]])).tolist() == [1, 0]
    # An unseen outlook gets the root's shares; a missing one blends 5 sunny, 4 overcast, 5 rainy.
    shares = tree.shares(np.array([[3, 70, 90, 1], [np.nan, 70, 90, 1]]))
    np.testing.assert_allclose(shares, [[5 / 14, 9 / 14], [10 / 14, 4 / 14]])


def test_a_gap_is_divided_as_the_known_rows_are():
    tree = grow([1, 1, 1, 1, 1, 1, 2, 2, np.nan], [0, 0, 0, 0, 0, 0, 1, 1, 1])
    assert outline(tree) == (0, [[6, 0.75], [0, 2.25]])


def test_a_threshold_must_pay_for_being_chosen():
    # The cut after three rows gains 8 - 5 H(1/5) = 4.39 bits, more than log2(5 cuts) = 2.32.
    assert grow(range(8), [0, 0, 0, 1, 1, 0, 1, 1]).depth == 1
    # Here the best, after four rows, gains only 8 - 8 H(1/4) = 1.51 bits.
    assert grow(range(8), [0, 1, 0, 0, 1, 1, 0, 1]).depth == 0


@pytest.mark.parametrize(("scale", "offset"), [(1e-12, 0), (0.1, 0), (1e300, 0), (1, 1e9)])
def test_units_do_not_matter(scale, offset):
    X, y, _, _ = random_table(1, gaps=0.05, n=400)
    X = (X[:, :4] * 20).round()
    tree, other = grow(X[:200], y[:200]), grow(X[:200] * scale + offset, y[:200])
    np.testing.assert_array_equal(tree.shares(X), other.shares(X * scale + offset))


def test_threads_do_not_change_the_tree(monkeypatch):
    X, y, n_levels, w = random_table(2, gaps=0.1, n=2000)
    alone = grow(X, y, n_levels, w, Rules())
    monkeypatch.setattr(growth, "THREADED_FROM", 100)
    np.testing.assert_equal(tuple(grow(X, y, n_levels, w, Rules(), n_jobs=3)), tuple(alone))


def test_weight_is_neither_lost_nor_made():
    X, y, n_levels, w = random_table(3, gaps=0.5, n=3000)
    for rules in (UNPRUNED, Rules()):
        tree = grow(X, y, n_levels, w, rules)
        np.testing.assert_allclose(tree.counts[tree.columns < 0].sum(axis=0), np.bincount(y, w))
        np.testing.assert_allclose(tree.shares(X).sum(axis=1), 1)


def test_a_tree_deeper_than_the_recursion_limit():
    x = np.arange(1500.0)
    tree = grow(x, np.arange(1500) % 2, weights=np.full(1500, 100), rules=Rules())
    assert tree.depth == 1499
    np.testing.assert_array_equal(tree.votes(x[:, None]), x % 2)


def test_ten_thousand_levels_with_gaps():
    levels = np.arange(60_000) % 10_000
    x = np.r_[levels, np.full(20_000, np.nan)]
    tree = grow(x, np.r_[levels % 2, np.zeros(20_000, int)], [10_000], rules=Rules())
    assert tree.n_leaves == 10_000
    np.testing.assert_array_equal(tree.votes(x[:, None])[1:10_000], levels[1:10_000] % 2)


@pytest.mark.parametrize("seed", range(60))
def test_awkward_tables_give_sound_trees(seed):
    """Constant and empty columns, many gaps and levels, and weights of any size."""
    rng = np.random.default_rng(seed)
    n, width = rng.integers(2, 400), rng.integers(1, 6)
    n_values = rng.choice([1, 2, 5, 300], width)
    X = rng.integers(n_values, size=(n, width)).astype(float)
    y = (X.sum(axis=1) // rng.integers(1, 40) + (rng.random(n) < 0.1)).astype(int) % 3
    X[rng.random(X.shape) < rng.choice([0, 0.1, 0.6, 1], width, p=[0.3, 0.3, 0.3, 0.1])] = np.nan
    w = np.exp(rng.normal(rng.choice([0, 3, 20]), rng.choice([0, 1, 10]), n))
    for rules in (UNPRUNED, Rules()):
        tree = grow(X, y, n_values * rng.integers(2, size=width), w, rules)
        np.testing.assert_allclose(tree.totals[tree.columns < 0].sum(), w.sum())
        np.testing.assert_allclose(tree.shares(np.r_[X, X + 1]).sum(axis=1), 1)
