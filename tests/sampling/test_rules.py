"""Each sampler's own rule, and what sets it apart from its nearest relative."""

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans
from sklearn.neighbors import NearestNeighbors

import rareclass as rc
from rareclass.geometry import mixed


def line(rare, common):
    """Rows on a line: the rare ones first."""
    return np.array([*rare, *common], float)[:, None], np.repeat([1, 0], [len(rare), len(common)])


def blobs(*sizes, shift=1.0):
    y = np.random.default_rng(0).permutation(np.repeat(np.arange(len(sizes)), sizes))
    return np.random.default_rng(1).normal(size=(len(y), 3)) + shift * y[:, None], y


def nearest(X, k, metric="euclidean"):
    table = cdist(X, X, metric)
    np.fill_diagonal(table, np.inf)
    return table.argsort(axis=1, kind="stable")[:, :k]


def dropped(sampler, X, y):
    return np.setdiff1d(np.arange(len(y)), sampler.fit(X, y).plan_.kept).tolist()


def pairs(sampler):
    return set(map(tuple, sampler.plan_.parents.tolist()))


TWO_GROUPS = line([0, 1, 100, 101], range(200, 500))


def test_duplication_only_repeats_rows():
    X, y = TWO_GROUPS
    assert set(rc.RandomOverSampler().fit_resample(X, y)[0][304:, 0]) == {0, 1, 100, 101}


def test_shrinkage_follows_silvermans_rule():
    X, y = line([0, 10], range(20_000))
    sampler = rc.RandomOverSampler(shrinkage=2, random_state=0).fit(X, y)
    assert sampler.plan_.offsets.std() == pytest.approx(2 * 5 * (4 / 3 / 20_002) ** 0.2, rel=0.02)


def test_random_interpolation_crosses_gaps_that_smote_respects():
    assert pairs(rc.SMOTE(k_neighbors=1).fit(*TWO_GROUPS)) == {(0, 1), (1, 0), (2, 3), (3, 2)}
    everyone = {(a, b) for a in range(4) for b in range(4) if a != b}
    assert pairs(rc.RandomInterpolation(random_state=0).fit(*TWO_GROUPS)) == everyone


@pytest.mark.parametrize("seed", range(5))
def test_distance_under_sampling_keeps_each_rings_share(seed):
    X, y = line(range(5), [-1, 1] * 30 + [-6, 6] * 10 + [-9, 9] * 10)
    X_out, _ = rc.DistanceUnderSampler(random_state=seed).fit_resample(X, y)
    assert sorted(abs(X_out[5:, 0])) == [1, 1, 1, 6, 9]


@pytest.mark.parametrize("estimator", [None, KMeans()])
@pytest.mark.parametrize(("voting", "expected"), [("soft", [2, 102]), ("hard", [1, 101])])
def test_cluster_centroids(estimator, voting, expected):
    X, y = line([50, 51], [0, 1, 5, 100, 101, 105])
    sampler = rc.ClusterCentroids(estimator=estimator, voting=voting, random_state=0)
    assert sorted(sampler.fit_resample(X, y)[0][2:, 0]) == pytest.approx(expected)


def test_a_centroid_takes_the_commonest_category():
    X = pd.DataFrame({"load": [90.0, 0, 4, 8], "site": ["z", "a", "b", "a"]})
    X_out, _ = rc.ClusterCentroids(scale=False).fit_resample(X, [1, 0, 0, 0])
    assert X_out.iloc[1].tolist() == [4, "a"]


def test_rusmote_thins_everywhere_unlike_rbnr():
    X, y = line([100, 101], [0, 1, 3, 6, 13, 25])
    lost = {row for seed in range(20) for row in dropped(rc.RUSMOTE(random_state=seed), X, y)}
    assert lost == set(range(2, 8))


def test_smote_clustering_keeps_one_row_of_each_clump():
    X, y = line([50, 51], [0, 0, 10, 10, 20, 30])
    X_out, y_out = rc.SMOTEClustering(random_state=0).fit_resample(X, y)
    assert X_out[y_out == 0, 0].tolist() == [0, 10, 20, 30]


def test_bms_breeds_at_the_boundary_and_thins_inside():
    # Density is even within each run, and varies only around the stragglers.
    X, y = line([0, 1, 2, 3, 6, 12], [*range(100, 118), 121, 127])
    samplers = [rc.BMS(k_neighbors=1, scale=False, random_state=seed) for seed in range(30)]
    lost = {row for sampler in samplers for row in dropped(sampler, X, y)}
    assert lost == set(range(6, 24))
    assert set.union(*map(pairs, samplers)) == {(4, 3), (5, 4)}


@pytest.mark.parametrize("few_rows", [0, 10_000])
@pytest.mark.parametrize("decimals", [0, 1, 9])
@pytest.mark.parametrize("sizes", [(1500, 60), (700, 700), (600, 500, 90)])
def test_editing_and_links_equal_brute_force(monkeypatch, few_rows, decimals, sizes):
    monkeypatch.setattr(mixed, "FEW_ROWS", few_rows)
    X, y = blobs(*sizes, shift=2)
    X = X.round(decimals) + 0.0
    near, settings = nearest(X, 3), {"sampling_strategy": "all", "scale": False}
    disputed = (y[near] != y[:, None]).any(axis=1)
    assert (
        dropped(rc.EditedNearestNeighbours(**settings), X, y) == np.flatnonzero(disputed).tolist()
    )
    first = near[:, 0]
    linked = (first[first] == np.arange(len(y))) & (y[first] != y)
    assert dropped(rc.TomekLinks(**settings), X, y) == np.flatnonzero(linked).tolist()


def test_a_neighbour_estimator_brings_its_own_metric():
    X, y = blobs(150, 50)
    finder = NearestNeighbors(n_neighbors=4, metric="cosine")
    disputed = (y == 0) & y[nearest(X, 3, "cosine")].any(axis=1)
    sampler = rc.EditedNearestNeighbours(n_neighbors=finder, scale=False)
    assert dropped(sampler, X, y) == np.flatnonzero(disputed).tolist()


def test_neighbourhood_cleaning_adds_the_outvoters_to_editing():
    X, y = blobs(300, 60)
    near = nearest(X, 3)
    edited = np.flatnonzero((y == 0) & (y[near].sum(axis=1) >= 2))
    voters = near[(y == 1) & (y[near].sum(axis=1) < 2)].ravel()
    expected = np.union1d(edited, voters[y[voters] == 0])
    assert len(expected) > len(edited)
    assert dropped(rc.NeighbourhoodCleaningRule(scale=False), X, y) == expected.tolist()


def test_one_sided_selection_drops_redundant_rows_and_then_links():
    # A far seed speaks for the far rows. Of the near ones, that at 10.4 is linked to that at 10.
    X, y = line([0, 10], [10.4, 13, *range(1000, 1200)])
    kept = rc.OneSidedSelection(random_state=0).fit(X, y).sample_indices_
    assert kept[:3].tolist() == [0, 1, 3]
    assert len(kept) == 4
