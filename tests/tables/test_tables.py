import datetime as dt
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays, integer_dtypes, unsigned_integer_dtypes
from scipy import sparse

from rareclass import SMOTE
from rareclass.geometry.points import squared_distances
from rareclass.tables import Labels, Scaler, Schema, as_table, scaling
from rareclass.tables.recipe import Recipe

DAYS = [dt.datetime(2021, 3, day) for day in (1, 5, 9)]


def squares(X, new=None):
    schema = Schema.of(as_table(X))
    matrix = schema.encode(as_table(X))
    scaler = Scaler.fit(matrix, schema.n_levels)
    other = matrix if new is None else schema.encode(as_table(new))
    return squared_distances(scaler.points(other), scaler.points(matrix))[0]


def between(X, gap=0.5, dither=0.0):
    """The table with a row added between its first two, and a copy of its third."""
    recipe = Recipe(np.arange(3), np.array([[0, 1], [2, 2]]), np.full(2, gap), np.full(2, dither))
    table = as_table(X)
    return table.follow(recipe, Schema.of(table).n_levels > 0)


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([0, 30, 60], [0, 1.5, 6]),  # standard deviations
        ([5, 5, 5, 105], [0, 0, 0, 1]),  # two values: the range
        ([None, 0, 30, 60], [0, 1.5, 0, 1.5]),  # a gap: the median
        ([7, 7, 7], [0, 0, 0]),
        (["a", "b", "a", None], [0, 1, 0, 1]),
        ([True, False, True], [0, 1, 0]),
        (DAYS, [0, 1.5, 6]),
        ([day.date() for day in DAYS], [0, 1.5, 6]),
        ([Decimal("0.5"), Decimal("1.0"), Decimal("1.5")], [0, 1.5, 6]),
    ],
)
@pytest.mark.parametrize(
    "container",
    [pd.DataFrame, pl.DataFrame, lambda columns: np.array(columns["x"], object)[:, None]],
)
def test_distances(container, values, expected):
    np.testing.assert_allclose(squares(container({"x": values})), expected, atol=1e-9)


def test_new_rows_are_encoded_like_the_training_rows():
    X = pd.DataFrame({"site": ["a", "b", "c"], "day": pd.Series(DAYS, dtype="M8[ns]")})
    assert squares(X, pl.DataFrame({"site": ["c"], "day": [DAYS[2].date()]})) == pytest.approx(
        [7, 2.5, 0]
    )
    assert squares(X, pl.DataFrame({"site": ["z"], "day": [None]})) == pytest.approx([2.5, 1, 2.5])


@pytest.mark.parametrize(
    ("new", "message"),
    [
        ({"b": [1], "a": [1]}, "another order"),
        ({"a": [1], "c": [1]}, r"missing \['b'\], unexpected \['c'\]"),
        ({"a": [1], "b": ["x"]}, "'b' held numbers"),
    ],
)
def test_other_columns_are_refused(new, message):
    with pytest.raises(ValueError, match=message):
        squares(pd.DataFrame({"a": [1, 2], "b": [3, 4]}), pd.DataFrame(new))


@pytest.mark.parametrize(
    ("then", "now"), [(["3", "7"], [3, 7]), (DAYS[:2], [3, 7]), ([3, 7], DAYS[:2])]
)
def test_a_column_that_changes_kind_is_refused(then, now):
    with pytest.raises(ValueError, match=r"'x' held .* at fit time, but now holds"):
        squares(pd.DataFrame({"x": then}), pd.DataFrame({"x": now}))


def test_numbers_may_come_back_as_categories_or_all_missing():
    X = pd.DataFrame({"x": [0, 30, 60], "site": ["a", "b", "c"]})
    new = pd.DataFrame({"x": pd.Categorical([60]), "site": [np.nan]})
    assert squares(X, new) == pytest.approx([7, 2.5, 1])


def test_statistics_merge_over_blocks_and_count_weights_as_repeats(monkeypatch):
    monkeypatch.setattr(scaling, "CELLS_PER_BLOCK", 1)
    rng = np.random.default_rng(0)
    X = np.c_[rng.normal(size=300) + 1e9, np.arange(300) // 128, np.arange(300) // 256 * 5]
    X[:70, 0] = np.nan
    repeats = rng.integers(0, 4, 300)
    scaler = Scaler.fit(X, np.zeros(3, int), row_weights=repeats.astype(float))
    repeated = X.repeat(repeats, axis=0)
    np.testing.assert_allclose(1 / scaler.weights, [*np.nanstd(repeated, axis=0)[:2], 5], rtol=1e-6)
    np.testing.assert_array_equal(scaler.fills, np.nanmedian(repeated, axis=0))


@pytest.mark.parametrize(
    ("values", "middle", "dtype"),
    [
        *(([1, 5, None], 3, dtype) for dtype in ("Int8", "UInt64", "Float32", "int32[pyarrow]")),
        *(([1, 5, 0], 3, dtype) for dtype in ("float16", "uint8", "Sparse[int]", object)),
        ([1.0, 2.0, None], 1.5, object),
        ([True, False, None], True, "boolean"),
        *((["a", "b", None], "a", dtype) for dtype in ("str", "string", "category", object)),
        *(([*DAYS[::2], None], DAYS[1], dtype) for dtype in ("M8[s]", "M8[ns, Asia/Tokyo]")),
        *(
            ([*DAYS[::2], None], DAYS[1], f"timestamp[{unit}][pyarrow]")
            for unit in ("s", "ns, tz=Asia/Tokyo")
        ),
        ([1, 5, None], 3, "duration[ms][pyarrow]"),
        (["2021-01", "2021-03", None], "2021-01", "period[M]"),
        ([[1], [2], None], [1], object),
    ],
)
@pytest.mark.parametrize("beside", [{}, {"other": "text"}])
def test_pandas_dtypes(values, middle, dtype, beside):
    X = pd.DataFrame({"x": pd.Series(values, dtype=dtype)}).assign(**beside)
    expected = pd.DataFrame({"x": pd.Series([*values, middle, values[2]], dtype=dtype)})
    pd.testing.assert_frame_equal(between(X), expected.assign(**beside), check_exact=True)


@pytest.mark.parametrize(
    ("values", "middle", "dtype"),
    [
        *(([1, 5, None], 3, dtype) for dtype in (pl.Int8, pl.Float32, pl.Date, pl.Time)),
        ([1, 5, None], 3, pl.Datetime("ms", "Asia/Tokyo")),
        ([1, 5, None], 3, pl.Duration("ns")),
        ([1, 5, None], 1, pl.Decimal(9, 2)),
        ([True, False, None], True, pl.Boolean),
        *((["a", "b", None], "a", t) for t in (pl.String, pl.Categorical, pl.Enum(["b", "a"]))),
        ([[1], [2], None], [1], pl.List(pl.Int8)),
        ([None, None, None], None, pl.Null),
    ],
)
def test_polars_dtypes(values, middle, dtype):
    out = between(pl.Series("x", values).cast(dtype).to_frame())
    assert out.dtypes == [dtype]
    assert out.equals(pl.Series("x", [*values, middle, None]).cast(dtype).to_frame())


@given(
    arrays(integer_dtypes() | unsigned_integer_dtypes(), (3, 4)),
    st.floats(0, 1),
    st.floats(0, 0.999),
)
def test_integers_are_exact_and_never_wrap(X, gap, dither):
    for start, end, new in zip(*between(X, gap, dither)[[0, 1, 3]].tolist(), strict=True):
        assert abs((new - start) - gap * (end - start)) <= 1 + abs(end - start) * 1e-15


def test_extrapolation_stops_at_the_limits_of_the_dtype():
    X = np.array([[100, -100], [120, -120], [0, 0]], np.int8)
    assert between(X, gap=3)[3].tolist() == [127, -128]
    assert between(sparse.csr_array(X), gap=3).toarray()[3].tolist() == [127, -128]


def test_one_hot_columns_stay_one_hot():
    X = np.eye(4, dtype=int)[np.arange(60) % 4]
    assert (SMOTE(random_state=0).fit_resample(X, np.arange(60) < 8)[0].sum(axis=1) == 1).all()


@pytest.mark.parametrize(
    "index",
    [
        pd.RangeIndex(6),
        pd.Index([5, 5, 3, 2, 1, 0], name="id"),
        pd.Index(["synthetic-0", *"bcdef"]),
        pd.Index(np.iinfo(np.int64).max - np.arange(6)),
        pd.date_range("2021", periods=6, tz="UTC"),
        pd.period_range("2021-01", periods=6, freq="M"),
        pd.Index(pd.date_range("2021", periods=6).date),
        pd.CategoricalIndex([3, 1, 2, 3, 1, 2]),
        pd.Index(2**60 + np.arange(6)),
        pd.MultiIndex.from_product([["a", "b"], [1, 2, 3]], names=["site", "run"]),
    ],
)
def test_new_rows_get_new_index_labels(index):
    X, _ = SMOTE().fit_resample(pd.DataFrame({"x": range(6)}, index), [0, 0, 0, 0, 1, 1])
    assert (X.index[:6].tolist(), X.index.names) == (index.tolist(), index.names)
    assert len(set(X.index[6:]) - set(index)) == 2
    assert X.sort_index().index.is_monotonic_increasing


@pytest.mark.parametrize(
    "y",
    [
        [9, -4, 9],
        [True, False, True],
        [2.0**60, 1.0, 2.0**60],
        np.array(["b", "a", "b"]),
        pd.Series(["b", "a", "b"], dtype=pd.CategoricalDtype(["c", "b", "a"])),
        pd.Series([3, 1, 3], dtype="Int8"),
        pd.Categorical(["b", "a", "b"]),
        pd.DataFrame({"name": ["b", "a", "b"]}),
        pl.Series(["b", "a", "b"], dtype=pl.Categorical),
    ],
)
def test_labels_are_sorted_and_coded(y):
    labels = Labels.of(y, 3)
    assert labels.codes.tolist() == [1, 0, 1]
    assert labels.values[labels.codes].tolist() == np.ravel(y).tolist()
