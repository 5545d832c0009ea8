"""The single-machine samplers, which have oracles of their own, are the oracle here."""

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal, assert_series_equal
from sklearn.base import clone
from sklearn.neighbors import NearestNeighbors

import rareclass
from rareclass import distributed
from rareclass.distributed import cleaning, survey, tall
from rareclass.distributed.pieces import read_pieces
from rareclass.geometry.density import sparsest
from rareclass.tables import Scaler

SAMPLERS = [name for name in distributed.__all__ if "Classifier" not in name]


def apart(table):
    return table.drop(columns="label"), table["label"]


def resample(sampler, frames):
    return dask.compute(*sampler.fit_resample(*frames))


def seeded(name, module=distributed, **settings):
    sampler = getattr(module, name)(**settings)
    return sampler.set_params(random_state=0) if hasattr(sampler, "random_state") else sampler


@pytest.mark.parametrize("name", SAMPLERS)
def test_counts_dtypes_and_real_rows_are_those_of_one_machine(name, table, partitioned):
    ours, theirs = seeded(name), seeded(name, rareclass)
    (X, y), (_, expected) = resample(ours, partitioned(table)), theirs.fit_resample(*apart(table))
    assert y.value_counts().to_dict() == expected.value_counts().to_dict()
    assert ours.sampling_strategy_ == theirs.sampling_strategy_
    assert X.index.is_unique
    real = X.index[X.index < len(table)]
    assert_frame_equal(X.assign(label=y).loc[real], table.loc[real], check_index_type=False)
    assert_frame_equal(X, resample(clone(ours), partitioned(table))[0])


@pytest.mark.parametrize("strategy", ["auto", "all"])
@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("TomekLinks", {}),
        ("EditedNearestNeighbours", {}),
        ("EditedNearestNeighbours", {"kind_sel": "mode", "n_neighbors": 4, "scale": False}),
    ],
)
def test_cleaners_keep_the_same_rows(name, settings, strategy, table, partitioned, monkeypatch):
    monkeypatch.setattr(cleaning, "SUSPECT_CELLS", 600)
    ours, theirs = (
        seeded(name, m, sampling_strategy=strategy, **settings) for m in (distributed, rareclass)
    )
    kept = resample(ours, partitioned(table, range(0, 1500, 150)))[0].index
    assert kept.tolist() == theirs.fit(*apart(table)).sample_indices_.tolist()
    assert len(kept) < len(table)


def test_a_class_that_would_be_erased_is_left_whole(partitioned):
    table = pd.DataFrame({"a": np.arange(9.0), "label": [0, 0, 1, 0, 0, 0, 1, 0, 0]})
    cleaner = distributed.EditedNearestNeighbours(sampling_strategy="all", n_neighbors=1)
    assert resample(cleaner, partitioned(table, [4]))[0].index.tolist() == [0, 1, 2, 4, 5, 6, 8]


def test_safe_levels_are_exact(table, partitioned):
    ours = distributed.RBNR().fit(*partitioned(table)).safe_levels_
    theirs = pd.Series(rareclass.RBNR().fit(*apart(table)).safe_levels_)
    assert_series_equal(ours, theirs[theirs >= 0])


def test_new_rows_lie_between_neighbours(make_table, partitioned):
    table = make_table()
    X, _ = resample(distributed.SMOTE(k_neighbors=2, scale=False), partitioned(table))
    rare = apart(table[table.label == "fault"])[0].to_numpy()
    mates = rare[NearestNeighbors(n_neighbors=2).fit(rare).kneighbors()[1]]
    new = X.to_numpy()[len(table) :: 10, None, None]
    legs = [np.linalg.norm(a - b, axis=-1) for a, b in [(new, rare[:, None]), (new, mates)]]
    detour = sum(legs) - np.linalg.norm(rare[:, None] - mates, axis=-1)
    assert detour.min(axis=(1, 2)).max() < 1e-9


@pytest.mark.parametrize("share", [0.5, 0.1])
def test_thinning_spares_the_sparsest_rows(share, make_table, partitioned):
    table = make_table()
    X, y = apart(table)
    points = Scaler.fit(X.to_numpy(), np.zeros(4, int)).points(X.to_numpy())
    large = np.flatnonzero(y == "ok")
    spared = large[sparsest(points[large], 5, 40)]
    kept = resample(distributed.RBNR(oversample_share=share), partitioned(table))[0].index
    assert np.isin(spared, kept).all()
    estimating = seeded("RBNR", oversample_share=share, sample_size=300)
    assert np.isin(spared, resample(estimating, partitioned(table))[0].index).mean() > 0.9


def test_boundary_weights_are_exact_where_the_sample_is_the_class(table, partitioned):
    whole = tall.Tall.of(read_pieces(*partitioned(table)))
    sampler, rng = distributed.WeightedBoundaryUnderSampler(), np.random.default_rng(0)
    clusters, weights = sampler._measure(whole, len(whole.labels) - 1, rng)
    theirs = rareclass.WeightedBoundaryUnderSampler(sampling_strategy="majority").fit(*apart(table))
    np.testing.assert_allclose(np.concatenate(weights.compute()), theirs.boundary_weights_, 1e-6)
    assert ((np.concatenate(clusters.compute()) >= 0) == (table.label == "ok")).all()


@pytest.mark.parametrize("strategy", [None, {"ok": 1300}, {"ok": 0}, 0.5])
def test_the_boundary_sampler_reaches_its_target(strategy, make_table, partitioned):
    sampler = seeded("WeightedBoundaryUnderSampler", sampling_strategy=strategy, sample_size=400)
    _, y = resample(sampler, partitioned(table := make_table()))
    assert (y == "ok").sum() == sampler.sampling_strategy_["ok"]
    assert (y == "fault").sum() == (table.label == "fault").sum()


def test_every_cluster_gives_its_share(partitioned):
    rng = np.random.default_rng(0)
    blobs = np.r_[rng.normal(0, 1, 600), rng.normal(100, 1, 600), 50, 51]
    table = pd.DataFrame({"a": blobs, "label": np.arange(1202) >= 1200})
    sampler = seeded("WeightedBoundaryUnderSampler", sampling_strategy={False: 100})
    X, _ = resample(sampler, partitioned(table))
    assert 42 <= (X.a < 40).sum() <= 58


def test_random_draws_are_even_and_may_repeat(make_table, partitioned):
    table = make_table()
    sampler = seeded("RandomUnderSampler", sampling_strategy={"ok": 1000}, replacement=True)
    _, y = resample(sampler, partitioned(table))
    drawn = y.index[y == "ok"]
    assert len(drawn) == 1000
    assert not drawn.is_unique
    assert np.mean(drawn) == pytest.approx(750, abs=40)


def test_a_table_in_memory_is_resampled_in_memory(make_table):
    X, y = apart(make_table())
    ours, theirs = (seeded("RBNR", m).fit_resample(X, y)[0] for m in (distributed, rareclass))
    assert_frame_equal(ours, theirs)


def test_objects_keep_their_types_and_the_outputs_line_up(partitioned):
    codes = pd.Series([1, "b"] * 10, dtype=object)
    table = pd.DataFrame({"code": codes, "a": np.arange(20.0), "label": np.arange(20) < 4})
    frames = partitioned(table, [7])
    with dask.config.set({"dataframe.convert-string": True}):
        X, y = distributed.SMOTE().fit_resample(*frames)
        whole = X.assign(label=y).compute()
    assert set(whole.code) == {1, "b"}
    assert whole.index.tolist() == list(range(32))


def test_a_folder_of_parquet_files(make_table, tmp_path):
    table = make_table("mixed")
    dd.from_pandas(table, npartitions=6).to_parquet(tmp_path)
    frame = dd.read_parquet(tmp_path)
    X, _ = resample(distributed.TomekLinks(), (frame.drop(columns="label"), frame["label"]))
    assert X.index.tolist() == rareclass.TomekLinks().fit(*apart(table)).sample_indices_.tolist()


@pytest.mark.parametrize(
    ("sampler", "message"),
    [
        (distributed.SMOTE(sampling_strategy=lambda y: {}), "Give a dict"),
        (distributed.SMOTE(sampling_strategy={"falt": 500}), "Did you mean 'fault'"),
        (distributed.RBNR(k_neighbors=NearestNeighbors()), "for a Dask DataFrame"),
        (distributed.RBNR(sample_size=2), "sample_size"),
        (distributed.WeightedBoundaryUnderSampler(boundary="reverse_knn"), "for a Dask"),
    ],
)
def test_settings_that_need_one_machine_are_refused(sampler, message, make_table, partitioned):
    with pytest.raises(ValueError, match=message):
        sampler.fit(*partitioned(make_table()))


def test_bad_tables_are_refused(make_table, partitioned, monkeypatch):
    table, smote = make_table("mixed"), distributed.SMOTE()
    X, y = partitioned(table)
    for message, frames in {
        "Dask Series with the same partitions": (X, table.label),
        "under another index": (X, y[y == "ok"]),
        "none of its partitions": partitioned(table[:0]),
        "only one class": partitioned(table.assign(label=1)),
        "partition 5: 1 of the 499 labels": partitioned(
            table.assign(label=table.label.mask(table.index == 500))
        ),
        "Column 'b' holds inf": partitioned(table.assign(b=np.inf)),
    }.items():
        with pytest.raises(ValueError, match=message):
            smote.fit(*frames)
    with pytest.raises(TypeError, match="Dask DataFrame is needed"):
        smote.fit(X.to_dask_array(), y)
    monkeypatch.setattr(tall, "MOST_GATHERED_CELLS", 100)
    with pytest.raises(ValueError, match="must fit on one machine"):
        smote.fit(X, y)
    monkeypatch.setattr(survey, "MOST_LEVELS", 2)
    with pytest.raises(ValueError, match=r"'site'.*If it is an id"):
        smote.fit(X, y)
