"""The sampler contract on generated tables of every dtype."""

import datetime as dt
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rareclass import combine, over_sampling, under_sampling

# A sampler for each way in which output rows are made: blends, votes, offsets, copies, selection.
SAMPLERS = [
    over_sampling.SMOTE(random_state=0),
    over_sampling.SVMSMOTE(random_state=0),
    over_sampling.SMOTENC(random_state=0),
    over_sampling.SMOTEN(random_state=0),
    over_sampling.RandomOverSampler(random_state=0),
    over_sampling.RandomOverSampler(shrinkage=1, random_state=0),
    under_sampling.ClusterCentroids(random_state=0),
    under_sampling.NearMiss(),
    combine.RBNR(random_state=0),
]
INTEGERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
TEXT = ["", "a", "南", "nan"]
DAYS = [dt.datetime(1969, 12, 31), dt.datetime(2021, 3, 28, 1, 30), dt.datetime(2200, 1, 1)]
DATES, TIMES = [day.date() for day in DAYS], [dt.time(0), dt.time(12), dt.time(23, 59, 59)]
WAITS = [dt.timedelta(seconds=n) for n in (-5, 0, 10**8)]
REALS, MONEY = [-0.5, 0.0, 2.0, 1000.0], [Decimal("-0.50"), Decimal("1.25"), Decimal("9.00")]


def extremes(name):
    return [np.iinfo(name).min, 1, 2, np.iinfo(name).max]


def arrow(kind, values):
    return pd.ArrowDtype(kind), [*values, None]


NUMPY = [
    *((name, extremes(name)) for name in [*INTEGERS, ">i4"]),
    *((name, [*REALS, np.nan]) for name in ("f2", "f4", "f8", ">f8", np.longdouble)),
    *((name, [*DAYS, None]) for name in ("M8[D]", "M8[s]", "M8[ns]", "M8[M]")),
    *((name, [*WAITS, None]) for name in ("m8[s]", "m8[ns]")),
    (bool, [False, True]),
    ("U3", TEXT),
    ("S3", [b"", b"a", b"bc"]),
    (np.dtypes.StringDType(), TEXT),
    *((object, [*values, None]) for values in (TEXT, REALS, MONEY, DATES, [1, "a"], [1, 2**70])),
]
PANDAS = [
    *((name, extremes(name)) for name in INTEGERS),
    *((name.title().replace("Ui", "UI"), [*extremes(name), None]) for name in INTEGERS),
    *(arrow(pa.type_for_alias(name), extremes(name)) for name in INTEGERS),
    *((name, [*REALS, None]) for name in ("f2", "f4", "f8", "Float32", "Float64", "Sparse[float]")),
    *((name, [*TEXT, None]) for name in ("str", "string[python]", "category")),
    *((name, [*DAYS, None]) for name in ("M8[s]", "M8[ns]", "M8[us, Asia/Tokyo]", "period[D]")),
    *((object, [*values, None]) for values in (TEXT, REALS, MONEY, DAYS, TIMES, [[1], {}, 2])),
    *((name, [False, True]) for name in (bool, "Sparse[bool]")),
    *(arrow(kind, REALS) for kind in (pa.float16(), pa.float32(), pa.float64())),
    *(arrow(kind, TEXT) for kind in (pa.string(), pa.dictionary(pa.int8(), pa.string()))),
    *(arrow(kind, DAYS) for kind in (pa.timestamp("ms"), pa.timestamp("us", "Asia/Tokyo"))),
    *(arrow(kind, DATES) for kind in (pa.date32(), pa.date64())),
    arrow(pa.time64("us"), TIMES),
    arrow(pa.duration("s"), WAITS),
    arrow(pa.decimal128(9, 2), MONEY),
    arrow(pa.bool_(), [False, True]),
    arrow(pa.binary(), [b"", b"a"]),
    arrow(pa.list_(pa.int8()), [[], [1, 2]]),
    arrow(pa.struct({"a": pa.int8()}), [{"a": 1}, {"a": 2}]),
    arrow(pa.null(), []),
    ("boolean", [False, True, None]),
    ("m8[ms]", [*WAITS, None]),
    ("Sparse[int]", [0, 1, 7]),
    (pd.SparseDtype(float, 0.0), [*REALS, np.nan]),
    (pd.SparseDtype(object), [*TEXT, np.nan]),
    (pd.CategoricalDtype([3, 1, 2, 9], ordered=True), [1, 2, 3, None]),
    ("interval[float64, right]", [pd.Interval(0.0, 1.0), pd.Interval(1.0, 5.0), None]),
]
POLARS = [
    *((getattr(pl, name.title().replace("Ui", "UI")), extremes(name)) for name in INTEGERS),
    *((kind, [0, 1, 2**100]) for kind in (pl.Int128, pl.UInt128)),
    *((kind, [*REALS, np.nan]) for kind in (pl.Float16, pl.Float32, pl.Float64)),
    *((kind, TEXT) for kind in (pl.String, pl.Categorical, pl.Enum(TEXT), pl.Object)),
    *((kind, DAYS) for kind in (pl.Datetime("ns"), pl.Datetime("ms", "Asia/Tokyo"))),
    *((kind, [[1, 2], [3, None]]) for kind in (pl.List(pl.Int8), pl.Array(pl.Int8, 2))),
    (pl.Struct({"a": pl.Int8}), [{"a": 1}, {"a": None}]),
    (pl.Boolean, [False, True]),
    (pl.Decimal(9, 2), MONEY),
    (pl.Date, DATES),
    (pl.Time, TIMES),
    (pl.Duration("us"), WAITS),
    (pl.Binary, [b"", b"a"]),
    (pl.Null, []),
]


def cells(values, n_rows, rng):
    """Drawn from some of the values, so that a column may be constant or all gaps."""
    some = rng.integers(len(values), size=rng.integers(1, 2 * len(values) + 1))
    return [values[at] for at in rng.choice(some, n_rows)]


def numpy_table(kinds, n_rows, rng):
    dtype, values = kinds[0]
    return np.array(cells(values, 2 * n_rows, rng), dtype).reshape(n_rows, 2)


def pandas_table(kinds, n_rows, rng):
    columns = (pd.Series(cells(values, n_rows, rng), dtype=dtype) for dtype, values in kinds)
    return pd.DataFrame(dict(enumerate(columns)))


def polars_table(kinds, n_rows, rng):
    return pl.DataFrame(
        pl.Series(f"x{at}", cells([*values, None], n_rows, rng), dtype)
        for at, (dtype, values) in enumerate(kinds)
    )


def contents(X):
    """The dtypes, and each row as text, in which a gap equals a gap."""
    if isinstance(X, np.ndarray):
        return X.dtype, list(map(repr, X.tolist()))
    if isinstance(X, pl.DataFrame):
        return X.schema, list(map(repr, X.rows()))
    columns = (column.tolist() for _, column in X.items())
    return X.dtypes.to_dict(), list(map(repr, zip(*columns, strict=True)))


def assert_contract(sampler, build, kinds, sizes, seed):
    rng = np.random.default_rng(seed)
    y = rng.permutation(np.repeat(np.arange(len(sizes)), sizes))
    X = build(kinds, len(y), rng)
    dtypes, rows = contents(X)
    X_out, y_out = sampler.fit_resample(X, y)
    dtypes_out, rows_out = contents(X_out)
    plan = sampler.plan_
    assert (type(X_out), dtypes_out, len(rows_out)) == (type(X), dtypes, len(y_out))
    assert rows_out[: len(plan.kept)] == [rows[at] for at in plan.kept]
    assert len(set(np.bincount(y_out, minlength=len(sizes)))) == 1
    assert contents(X) == (dtypes, rows)
    if plan.offsets is None and plan.donors is None and plan.voters is None:
        for row, (first, second) in zip(rows_out[len(plan.kept) :], plan.parents, strict=True):
            assert rows[first] != rows[second] or row == rows[first]


FAMILIES = {numpy_table: NUMPY, pandas_table: PANDAS, polars_table: POLARS}


@pytest.mark.parametrize("build", FAMILIES)
def test_each_dtype_alone(build):
    for seed, kind in enumerate(FAMILIES[build]):
        for sampler in (SAMPLERS[0], SAMPLERS[5]):
            assert_contract(sampler, build, [kind], [12, 5], seed)


@pytest.mark.parametrize("build", FAMILIES)
@settings(max_examples=50)
@given(
    sampler=st.sampled_from(SAMPLERS),
    sizes=st.lists(st.integers(1, 15), min_size=2, max_size=3),
    seed=st.integers(0, 999),
    data=st.data(),
)
def test_any_mix_of_dtypes(build, sampler, sizes, seed, data):
    kinds = data.draw(st.lists(st.sampled_from(FAMILIES[build]), min_size=1, max_size=6))
    assert_contract(sampler, build, kinds, sizes, seed)
