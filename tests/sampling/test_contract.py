"""The contract that every sampler keeps. Exporting a sampler enrols it here."""

import copy
import pickle
from collections import Counter

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from joblib import parallel_config
from scipy import sparse
from sklearn.base import clone
from sklearn.tree import DecisionTreeClassifier

from rareclass import combine, over_sampling, under_sampling
from rareclass.combine.cleaning import GrowThenClean
from rareclass.sampling import Cleaner

SAMPLERS = [
    getattr(module, name)
    for module in (over_sampling, under_sampling, combine)
    for name in module.__all__
]


def build(kind):
    sampler = kind()
    if kind is under_sampling.InstanceHardnessThreshold:  # its own forest takes seconds
        sampler.estimator = DecisionTreeClassifier(max_depth=2)
    return sampler.set_params(random_state=0) if "random_state" in sampler.get_params() else sampler


@pytest.fixture(params=SAMPLERS, ids=lambda kind: kind.__name__)
def sampler(request):
    return build(request.param)


@pytest.fixture
def counter(sampler):
    """A sampler that aims for counts."""
    if cleans(sampler):
        pytest.skip("a cleaning rule decides the counts")
    return sampler


def cleans(sampler):
    return isinstance(sampler, Cleaner | GrowThenClean)


def assert_counts(sampler, X, y):
    before, after = counts(y), counts(sampler.fit_resample(X, y)[1])
    if cleans(sampler):
        assert after.keys() == before.keys()
    else:
        assert after == expected_counts(sampler, y)


def blobs(*sizes, seed=0):
    rng = np.random.default_rng(seed)
    y = rng.permutation(np.repeat(np.arange(len(sizes)), sizes))
    return rng.normal(size=(len(y), 3)) + y[:, None], y


def mixed_frame(y):
    rng, n = np.random.default_rng(0), len(y)
    gaps = rng.random((5, n)) < 0.15
    return pd.DataFrame(
        {
            "load": np.where(gaps[0], np.nan, rng.normal(size=n) + y),
            "heat": rng.normal(size=n).astype(np.float32),
            "pixel": rng.integers(250, 256, n).astype(np.uint8),
            "id": 2**60 + np.arange(n),
            "visits": pd.Series(rng.integers(1, 9, n), dtype="Int16").mask(gaps[1]),
            "flag": rng.random(n) < 0.3,
            "site": pd.Series(np.where(y, "east", rng.choice(["north", "南"], n))).mask(gaps[2]),
            "grade": pd.Categorical(rng.choice(["b", "a"], n), categories=["c", "b", "a"]),
            "day": pd.Series(pd.date_range("2021", periods=n, tz="Asia/Tokyo")).mask(gaps[3]),
            "wait": pd.to_timedelta(rng.integers(1, 99, n), unit="s"),
            "constant": 0.1,
            "empty": np.nan,
        }
    )


def counts(y):
    return dict(Counter(np.asarray(y).tolist()))


def expected_counts(sampler, y):
    sizes = sorted(counts(y).values())
    package = type(sampler).__module__.split(".")[1]
    share = {"over_sampling": 1, "under_sampling": 0, "combine": 0.5}[package]
    return dict.fromkeys(counts(y), sizes[0] + int(share * (sizes[-1] - sizes[0])))


def test_the_plan_explains_every_row(sampler):
    X, y = blobs(90, 12, 30)
    weights = np.arange(1.0, len(y) + 1)
    X_out, y_out, weights_out = sampler.fit_resample(X, y, sample_weight=weights)
    plan, n_kept = sampler.plan_, len(sampler.plan_.kept)
    assert (np.diff(plan.kept) > 0).all()
    np.testing.assert_array_equal(X_out[:n_kept], X[plan.kept])
    start, end = X[plan.parents.T]
    new = start + plan.gaps[:, None] * (end - start)
    if plan.donors is not None and plan.donors.size:
        new = np.take_along_axis(X, plan.donors, axis=0)
    np.testing.assert_allclose(X_out[n_kept:], new if plan.offsets is None else new + plan.offsets)
    origins = np.r_[plan.kept, plan.parents[:, 0]]
    np.testing.assert_array_equal(y_out, y[origins])
    np.testing.assert_array_equal(weights_out, weights[origins])
    if hasattr(sampler, "sample_indices_"):
        np.testing.assert_array_equal(X_out, X[sampler.sample_indices_])


@pytest.mark.parametrize("sizes", [(60, 13), (13, 70, 31), (20, 2), (20, 1), (9, 9), (1, 1)])
def test_counts_are_exact_and_no_class_is_lost(sampler, sizes):
    assert_counts(sampler, *blobs(*sizes))


@pytest.mark.parametrize("kind", SAMPLERS)
@settings(max_examples=5)
@given(sizes=st.lists(st.integers(1, 40), min_size=2, max_size=4))
def test_counts_are_exact_among_duplicates(kind, sizes):
    X, y = blobs(*sizes)
    assert_counts(build(kind), X.round() // 3, y)


def test_a_ratio_is_honoured(counter):
    X, y = blobs(100, 10)
    sizes = counts(counter.set_params(sampling_strategy=0.5).fit_resample(X, y)[1])
    assert abs(2 * sizes[1] - sizes[0]) <= 1


def test_counts_can_be_given_by_label(counter):
    sampler = counter
    X, y = blobs(60, 10, 30)
    y = np.array(["ok", "fault", "worn"])[y]
    wanted = {"ok": 60, "fault": 10, "worn": 30}
    for label, size in expected_counts(sampler, y).items():
        wanted[label] = (wanted[label] + size) // 2
    for strategy in (wanted, lambda labels: wanted):
        assert (
            counts(sampler.set_params(sampling_strategy=strategy).fit_resample(X, y)[1]) == wanted
        )


def test_pandas_keeps_dtypes_values_and_index(sampler):
    _, y = blobs(70, 20)
    X = mixed_frame(y).set_axis(3 * np.random.default_rng(0).permutation(90))
    labels = pd.Series(pd.Categorical(np.where(y, "fault", "ok")), X.index, name="state")
    before = copy.deepcopy((X, labels))
    X_out, y_out = sampler.fit_resample(X, labels)
    kept = sampler.plan_.kept
    pd.testing.assert_frame_equal(X_out.iloc[: len(kept)], X.iloc[kept], check_exact=True)
    pd.testing.assert_series_equal(y_out.iloc[: len(kept)], labels.iloc[kept])
    assert X_out.index.is_unique
    assert X_out.index.equals(y_out.index)
    assert not X_out.index[len(kept) :].isin(X.index).any()
    assert set(X_out["site"][y_out == "fault"].dropna()) == {"east"}
    assert X_out["pixel"].min() > 200
    assert (X_out["constant"] == 0.1).all()
    assert X_out["visits"].min() > 0 or sampler.plan_.offsets is not None
    pd.testing.assert_frame_equal(X, before[0])
    pd.testing.assert_series_equal(labels, before[1])


def test_polars_gives_what_pandas_gives(sampler):
    _, y = blobs(70, 20)
    frame = mixed_frame(y)
    X = pl.from_pandas(frame)
    X_out, y_out = sampler.fit_resample(X, pl.Series("fault", y))
    expected = clone(sampler).fit_resample(frame, y)
    assert X_out.schema == X.schema
    assert X_out.equals(pl.from_pandas(expected[0]))
    assert (y_out.name, y_out.to_list()) == ("fault", expected[1].tolist())


@pytest.mark.parametrize(
    "container", [np.asfortranarray, pd.DataFrame, pl.DataFrame, np.ndarray.tolist, np.object_]
)
def test_the_container_does_not_change_the_result(sampler, container):
    X, y = blobs(70, 20)
    X_out, _ = sampler.fit_resample(container(X), y)
    assert type(X_out) is type(container(X))
    np.testing.assert_array_equal(np.array(X_out, float), clone(sampler).fit_resample(X, y)[0])


@pytest.mark.parametrize("container", [sparse.csr_array, sparse.csc_matrix, sparse.coo_array])
def test_sparse_stays_sparse_and_is_not_scaled(sampler, container):
    X, y = blobs(70, 20)
    X[np.arange(90), np.arange(90) % 3] = 0
    same_for_both = {"voting": "soft"}
    sampler.set_params(**{k: v for k, v in same_for_both.items() if k in sampler.get_params()})
    X_out, y_out = sampler.fit_resample(container(X), y)
    expected = clone(sampler).set_params(scale=False).fit_resample(X, y)
    assert type(X_out) is container
    np.testing.assert_array_equal(y_out, expected[1])
    if not isinstance(sampler, over_sampling.SMOTEN):  # whose votes all tie on these values
        np.testing.assert_allclose(X_out.toarray(), expected[0], atol=1e-12)


def test_a_very_wide_sparse_table_is_never_made_dense(sampler):
    X, y = blobs(60, 15)
    rows = np.repeat(np.arange(75), 3)
    wide = sparse.csr_array((X.ravel(), (rows, np.arange(225) % 40 * 5000)), (75, 200_000))
    assert sampler.fit_resample(wide, y)[0].nnz < 5000


def test_threads_do_not_change_the_result(sampler):
    X, y = blobs(2500, 300)
    with parallel_config("threading"):  # starting processes would take seconds
        one, three = (clone(sampler).set_params(n_jobs=n).fit_resample(X, y)[0] for n in (1, 3))
    np.testing.assert_array_equal(one, three)


def test_units_do_not_change_the_plan(sampler):
    X, y = blobs(90, 25)
    plan, other = sampler.fit(X, y).plan_, clone(sampler).fit(X * [1000, 1, 0.01] + 5, y).plan_
    np.testing.assert_array_equal(plan.kept, other.kept)
    np.testing.assert_array_equal(plan.parents, other.parents)


def test_one_hot_labels_come_back_one_hot(sampler):
    X, y = blobs(50, 10, 20)
    expected = np.eye(3, dtype=bool)[clone(sampler).fit_resample(X, y)[1]]
    np.testing.assert_array_equal(sampler.fit_resample(X, np.eye(3, dtype=bool)[y])[1], expected)


def test_a_fitted_sampler_pickles_and_holds_no_rows(sampler):
    X, y = blobs(60, 20)
    blob = pickle.dumps(sampler.fit(X, y))
    assert not any(value.tobytes() in blob for value in X.ravel())
    np.testing.assert_array_equal(pickle.loads(blob).plan_.kept, sampler.plan_.kept)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda X, y: (X, y * 0), "only one class"),
        (lambda X, y: (X, y[:-1]), "40 rows but y has 39"),
        (lambda X, y: (X, np.where(np.arange(40) == 7, np.nan, y)), "missing.*row 7"),
        (lambda X, y: (X, X[:, 0]), "continuous"),
        (lambda X, y: (X, np.c_[y, y]), "not one-hot"),
        (lambda X, y: (X[:0], y[:0]), "empty"),
        (lambda X, y: (X[:, 0], y), "Reshape"),
        (lambda X, y: (X, y, -y), "not negative"),
    ],
)
def test_bad_input_is_named(sampler, change, message):
    with pytest.raises(ValueError, match=message):
        sampler.fit_resample(*change(*blobs(30, 10)))


def test_an_infinity_is_named_where_distances_need_it(sampler):
    X, y = blobs(30, 10)
    X[4, 1] = np.inf
    frame = pd.DataFrame(X, columns=["load", "heat", "wear"])
    if sampler._reads_values and not isinstance(sampler, over_sampling.SMOTEN):
        with pytest.raises(ValueError, match="'heat' holds inf at row 4"):
            sampler.fit_resample(frame, y)
    else:
        assert not sampler.fit_resample(frame, y)[0].isna().any(axis=None)


@pytest.mark.parametrize("strategy", ["atuo", 1.5, 0.01, {7: 10}, {0: -1}, object()])
def test_a_bad_strategy_is_named(sampler, strategy):
    with pytest.raises(ValueError, match="sampling_strategy"):
        sampler.set_params(sampling_strategy=strategy).fit_resample(*blobs(30, 10))
