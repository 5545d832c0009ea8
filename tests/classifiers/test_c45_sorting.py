import numpy as np
import pytest
from scipy.stats import rankdata

from rareclass.classifiers.c45.sorting import Head, sort_columns
from rareclass.classifiers.c45.splits import MISSING, PIECE


@pytest.mark.parametrize("n", [1, 2, 255, 256, 3000])
@pytest.mark.parametrize("sorted_share", [0, 0.4, 1])
def test_items_equal_a_stable_sort(n, sorted_share):
    rng = np.random.default_rng(n)
    awkward = [0.0, -0.0, np.nan, -np.nan, 5e-324, -5e-324, 1e150, -1e150, -1, 1]
    last_bits = 1 + rng.integers(50, size=n) * np.finfo(float).eps
    values = np.array([rng.normal(size=n), rng.choice(awkward, n), last_bits, -last_bits])
    head, tail = np.hsplit(values, [int(n * sorted_share)])
    items = np.empty(values.shape, np.int64)
    sort_columns(tail.copy().view(np.int64), Head.of(head.T), items)
    order = values.argsort(axis=1, kind="stable")
    np.testing.assert_array_equal(items & PIECE, order)
    ranks = rankdata(np.sort(values), "dense", axis=1, nan_policy="omit")
    np.testing.assert_array_equal(items >> 32, np.nan_to_num(ranks, nan=MISSING))
