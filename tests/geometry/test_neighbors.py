import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy import sparse
from scipy.spatial.distance import cdist

from rareclass.geometry import flat, index, mixed, nearest_neighbors
from rareclass.geometry.growing import GrowingSet
from rareclass.geometry.neighbors import neighbors_among
from rareclass.geometry.points import Points, squared_distances

rng = np.random.default_rng(0)
TABLES = {
    "normal": rng.normal(size=(1500, 9)),
    "one column": rng.normal(size=(700, 1)),
    "wide": rng.normal(size=(200, 600)),
    "float32": rng.normal(size=(900, 5)).astype(np.float32),
    "ties": rng.integers(0, 9, size=(1500, 4)).astype(float),
    "mostly duplicates": rng.integers(0, 3, size=(1200, 2)).astype(float),
    "all the same": np.ones((200, 3)),
    "offset": rng.normal(size=(900, 20)) + 1e9,
    "ties at an offset": rng.integers(0, 9, size=(900, 4)) + 1e9,
    "two far groups": rng.normal(size=(900, 4)) + 1e9 * rng.integers(0, 2, size=(900, 1)),
    "one huge outlier": np.r_[rng.normal(size=(700, 3)), [[1e140, 0, 0]]],
    "tiny": rng.normal(size=(700, 3)) * 1e-140,
    "all magnitudes": rng.normal(size=(900, 3)) * 10.0 ** rng.integers(-30, 30, size=(900, 1)),
    "near ties": rng.integers(0, 5, size=(900, 6)) + rng.normal(size=(900, 6)) * 1e-10,
    "wide ties": rng.integers(0, 2, size=(300, 130)).astype(float).repeat(2, axis=0),
    "wide far groups": rng.normal(size=(200, 130)) + 1e9 * rng.integers(0, 2, size=(200, 1)),
    "wide magnitudes": rng.normal(size=(200, 130)) * 10.0 ** rng.integers(-99, 99, size=(200, 1)),
    "column order": np.asfortranarray(rng.normal(size=(300, 5))),
}


def ranked(table, k):
    indices = np.argsort(table, axis=1, kind="stable")[:, :k]
    return np.take_along_axis(table, indices, axis=1), indices


def to_others(table):
    np.fill_diagonal(table, np.inf)
    return table


def assert_same(found, expected):
    np.testing.assert_array_equal(found[1], expected[1])
    np.testing.assert_allclose(found[0], expected[0], rtol=1e-14)


@pytest.mark.parametrize("k", [1, 5, 70])
@pytest.mark.parametrize("name", TABLES)
def test_equals_brute_force(name, k):
    X = TABLES[name]
    assert_same(nearest_neighbors(X, k), ranked(to_others(cdist(X, X)), k))


@pytest.mark.parametrize("name", TABLES)
def test_queries_equal_brute_force(name):
    X, queries = TABLES[name][::2], TABLES[name][::3]
    assert_same(nearest_neighbors(X, 4, queries=queries), ranked(cdist(queries, X), 4))


@pytest.mark.parametrize("name", ["normal", "ties", "mostly duplicates", "offset"])
def test_sparse_equals_brute_force(name):
    X = TABLES[name][:400] * (np.random.default_rng(1).random(TABLES[name][:400].shape) < 0.4)
    assert_same(nearest_neighbors(sparse.coo_array(X), 5), ranked(to_others(cdist(X, X)), 5))


def test_leaves_that_walk_together_and_threads_change_nothing(monkeypatch):
    X = TABLES["ties"]
    monkeypatch.setattr(index, "CACHE_BYTES", 0)
    monkeypatch.setattr(index, "PARTY", 5)
    assert_same(nearest_neighbors(X, 5, n_jobs=3), ranked(to_others(cdist(X, X)), 5))


@pytest.mark.parametrize("name", ["wide", "wide ties"])
def test_blocks_of_wide_rows_change_nothing(monkeypatch, name):
    X = TABLES[name]
    monkeypatch.setattr(flat, "LARGEST_BLOCK", 7)
    assert_same(nearest_neighbors(X, 9, n_jobs=3), ranked(to_others(cdist(X, X)), 9))


LAYOUTS = {
    "tree": TABLES["ties"][:500],
    "wide": TABLES["wide ties"],
    "sparse": sparse.csr_array(TABLES["wide ties"]),
}


def all_distances(X):
    return cdist(*[X.toarray() if sparse.issparse(X) else X] * 2)


@pytest.mark.parametrize("X", LAYOUTS.values(), ids=LAYOUTS)
def test_resting_early_misses_no_row_with_a_stranger(monkeypatch, X):
    monkeypatch.setattr(mixed, "FEW_ROWS", 0)
    monkeypatch.setattr(flat, "FIRST_BLOCK", 8)
    classes = (np.random.default_rng(3).random(X.shape[0]) < 0.1).astype(int)
    nearest = ranked(to_others(all_distances(X)), 3)[1]
    expected = np.flatnonzero((classes == 0) & classes[nearest].any(axis=1))
    rows, listed = mixed.mixed_neighborhoods(index.Index(Points.raw(X)), classes, [0], 3)
    np.testing.assert_array_equal(rows, expected)
    np.testing.assert_array_equal(listed, nearest[expected])


@pytest.mark.parametrize("X", LAYOUTS.values(), ids=LAYOUTS)
def test_a_growing_set_reports_every_change(X):
    table, growing = all_distances(X), GrowingSet(Points.raw(X), 3, 1)
    turns, known = np.random.default_rng(4).permutation(len(table)), {}
    for size in (2, 3, 40, 41, 200):
        members = np.flatnonzero(turns < size)
        rows, nearest = growing.grow_to(turns < size)
        known |= dict(zip(rows.tolist(), nearest.tolist(), strict=True))
        assert list(known.values()) == members[ranked(table[:, members], 3)[1]].tolist()


cells = st.one_of(st.integers(-2, 2).map(float), st.floats(-1e12, 1e12))


@settings(max_examples=20)
@given(arrays(float, array_shapes(min_dims=2, max_dims=2, min_side=2, max_side=90), elements=cells))
def test_any_table_equals_brute_force(X):
    k = min(3, len(X) - 1)
    assert_same(nearest_neighbors(X, k), ranked(to_others(cdist(X, X)), k))


def test_ties_count_the_rows_left_out():
    X = TABLES["ties"] // 2
    table, found = to_others(cdist(X, X)), neighbors_among(Points.raw(X), 5)
    np.testing.assert_array_equal(found.ties, (table <= found.distances[:, -1:]).sum(axis=1) - 5)


def test_a_mismatch_of_categories_costs_one():
    draw = np.random.default_rng(2)
    values = np.c_[draw.normal(size=900), draw.integers(-1, 3, 900), draw.integers(0, 300, 900)]
    points = Points(values, np.array([20.0, 1, 1]), np.zeros(3), np.array([0, 3, 300]))
    squares = ((values[:, None, 0] - values[:, 0]) * 20) ** 2
    for column in (1, 2):
        squares += values[:, None, column] != values[:, column]
    np.testing.assert_allclose(squared_distances(points, points), squares, atol=1e-9)
    assert_same(neighbors_among(points, 5), ranked(to_others(np.sqrt(squares)), 5))


@pytest.mark.parametrize(
    ("X", "settings", "message"),
    [
        ([[0.0], [np.nan], [1.0]], {}, "NaN"),
        ([[0.0], [np.inf], [1.0]], {}, "infinity"),
        ([["a"], ["b"], ["c"]], {}, "real numbers"),
        ([0.0, 1.0, 2.0], {}, "rows and columns"),
        ([[0.0], [1.0]], {}, "only 1 neighbours"),
        ([[0.0], [1.0]], {"queries": [[0.0, 1.0]]}, "same columns"),
        ([[0.0], [1.0], [2.0]], {"n_jobs": 0}, "n_jobs"),
    ],
)
def test_bad_input_is_named(X, settings, message):
    with pytest.raises(ValueError, match=message):
        nearest_neighbors(X, 2, **settings)
