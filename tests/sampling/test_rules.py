"""Each sampler's own rule, and what sets it apart from its nearest relative."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans
from sklearn.naive_bayes import MultinomialNB
from sklearn.neighbors import KNeighborsClassifier, NearestNeighbors
from sklearn.svm import SVC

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


def test_borderline_2_stops_halfway_to_a_stranger_and_takes_no_category_from_it():
    X, y = blobs(400, 60)
    frame = pd.DataFrame(X).assign(site=np.where(y, "rare", "common"))
    sampler = rc.BorderlineSMOTE(kind="borderline-2", random_state=0)
    X_out, y_out = sampler.fit_resample(frame, y)
    crossing = y[sampler.plan_.parents[:, 1]] == 0
    assert sampler.plan_.gaps[crossing].max() < 0.5 < sampler.plan_.gaps[~crossing].max()
    assert set(X_out["site"][y_out == 1]) == {"rare"}


def test_adasyn_seeds_in_proportion_to_strangers():
    X, y = blobs(900, 40)
    strangers = (y[nearest(X, 5)] == 0).sum(axis=1) * y
    seeded = np.bincount(rc.ADASYN(scale=False).fit(X, y).plan_.parents[:, 0], minlength=940)
    np.testing.assert_allclose(seeded, 860 * strangers / strangers.sum(), atol=1)


@pytest.mark.parametrize("svm", [None, SVC()])
def test_svm_smote_breeds_inward_from_danger_and_outward_from_safety(svm):
    X, y = blobs(2000, 100, shift=1.5)
    plan = rc.SVMSMOTE(svm_estimator=svm, scale=False, random_state=0).fit(X, y).plan_
    strangers, support = (y[nearest(X, 10)] == 0).sum(axis=1), SVC().fit(X, y).support_
    support = support[(y[support] == 1) & (strangers[support] < 10)]
    assert set(plan.parents[plan.gaps > 0, 0]) == set(support[strangers[support] >= 5])
    assert set(plan.parents[plan.gaps < 0, 0]) == set(support[strangers[support] < 5])
    assert plan.gaps.min() > -0.5


@pytest.mark.parametrize("clusterer", [3, KMeans(3, n_init=3)])
def test_kmeans_smote_favours_the_sparser_of_the_clusters_it_holds(clusterer):
    # Mean distances are 4/3 and 4, and the third cluster belongs to the common class.
    X, y = line([0, 1, 2, 500, 503, 506, 1000, 1001, 1002], [1000] * 89)
    sampler = rc.KMeansSMOTE(kmeans_estimator=clusterer, density_exponent=1, random_state=1)
    clusters = sampler.fit(X, y).plan_.parents // 3
    assert (clusters[:, 0] == clusters[:, 1]).all()
    assert np.bincount(clusters[:, 0]).tolist() == [20, 60]


def test_prowsyn_breeds_within_layers_and_most_in_the_nearest():
    X, y = line([1, 2, 3, 4, 5, 6], [0] * 146)
    sampler = rc.ProWSyn(n_neighbors=2, n_layers=3, theta=np.log(2)).fit(X, y)
    assert pairs(sampler) == {(0, 1), (1, 0), (2, 3), (3, 2), (4, 5), (5, 4)}
    assert np.bincount(sampler.plan_.parents[:, 0] // 2).tolist() == [80, 40, 20]


@pytest.mark.parametrize(
    ("topology", "expected"), [("star", [1, 2, 3, 3, 7, 11]), ("bus", [0.75, 1.5, 2.25, 6, 9, 12])]
)
def test_polynom_fit_spaces_rows_evenly(topology, expected):
    X, y = line([0, 3, 15], range(20, 29))
    X_out, _ = rc.PolynomFitSMOTE(topology=topology).fit_resample(X, y)
    assert sorted(X_out[12:, 0]) == pytest.approx(expected)


@pytest.mark.parametrize("columns", [[1], [-1], [False, True], slice(1, 2)])
@pytest.mark.parametrize("container", [np.array, sparse.csr_array])
def test_smotenc_takes_the_commonest_category_of_the_neighbours(columns, container):
    X, y = line(range(6), range(100))
    X = container(np.c_[X, [7, 7, 7, 7, 0, 9] + [4] * 100])
    X_out, _ = rc.SMOTENC(columns).fit_resample(X, y)
    assert set(sparse.csr_array(X_out).toarray()[106:, 1]) == {7}


def test_smotenc_suggests_a_column():
    frame = pd.DataFrame({"load": range(9), "site": range(9)})
    with pytest.raises(ValueError, match="Did you mean 'site'"):
        rc.SMOTENC(["sites"]).fit(frame, np.arange(9) < 3)


@pytest.mark.parametrize("container", [np.array, sparse.csr_array])
def test_smoten_equals_brute_force(container):
    rng = np.random.default_rng(0)
    X, y = rng.integers(2, size=(300, 12)) * np.arange(1, 13), np.arange(300) < 40
    shares = np.column_stack([[y[column == v].mean() for v in column[:40]] for column in X.T])
    voters = np.c_[np.arange(40), nearest(shares, 4)]
    sampler = rc.SMOTEN(k_neighbors=4, random_state=0)
    X_out = sparse.csr_array(sampler.fit_resample(container(X), y)[0]).toarray()
    expected = np.median(X[voters], axis=1)[sampler.plan_.parents[:, 0]]
    np.testing.assert_array_equal(X_out[300:], expected)


@pytest.mark.parametrize("voters", [1, 3, KNeighborsClassifier(3, weights="distance")])
def test_a_condensed_set_gets_every_dropped_row_right_with_three_classes(voters):
    X, y = blobs(300, 200, 40, shift=2)
    sampler = rc.CondensedNearestNeighbour(n_neighbors=voters, scale=False, random_state=0)
    lost = dropped(sampler, X, y)
    model = KNeighborsClassifier(voters) if isinstance(voters, int) else voters
    assert len(lost) > 350
    assert (model.fit(*sampler.fit_resample(X, y)).predict(X[lost]) == y[lost]).all()


def test_near_miss_3_makes_up_a_short_list():
    X, y = line([0, 0.1, 0.2, 0.3], [1, 2, 9, 3, 8, 4])
    assert dropped(rc.NearMiss(version=3, n_neighbors_ver3=2), X, y) == [6, 8]


def test_instance_hardness_keeps_the_easy_rows_by_default():
    X, y = line(range(0, 20, 2), [*range(1, 20, 2), *range(100, 110)])
    assert dropped(rc.InstanceHardnessThreshold(cv=2, random_state=0), X, y) == list(range(10, 20))


@pytest.mark.parametrize(
    ("both", "cleaner"), [(rc.SMOTEENN, rc.EditedNearestNeighbours), (rc.SMOTETomek, rc.TomekLinks)]
)
def test_a_combined_sampler_is_one_after_the_other(both, cleaner):
    X, y = blobs(300, 40, 90)
    smote = rc.BorderlineSMOTE(random_state=3)
    expected = cleaner(sampling_strategy="all").fit_resample(*smote.fit_resample(X, y))
    np.testing.assert_array_equal(both(smote=smote).fit_resample(X, y)[0], expected[0])


def test_two_ratios_that_conflict_are_an_error():
    sampler = rc.SMOTETomek(sampling_strategy=0.5, smote=rc.SMOTE(sampling_strategy=0.6))
    with pytest.raises(ValueError, match="Set only one"):
        sampler.fit(*blobs(50, 10))


def test_a_users_estimator_tells_hundreds_of_levels_apart():
    X = pd.DataFrame({"site": np.arange(400).repeat(2).astype(str)})
    finder, y = NearestNeighbors(n_neighbors=2, metric="manhattan"), np.arange(800) < 100
    assert dropped(rc.EditedNearestNeighbours(n_neighbors=finder), X, y) == []
    centroids = rc.ClusterCentroids(estimator=KMeans(), random_state=0)
    assert centroids.fit_resample(X, y)[0]["site"].iloc[100:].astype(int).min() >= 50


@pytest.mark.parametrize("sampler", [rc.SMOTEN(), rc.SMOTENC(slice(1, None))])
def test_sparse_categories_are_copied_exactly_and_stay_sparse(sampler):
    rng = np.random.default_rng(0)
    X = sparse.random_array((600, 3000), density=0.002, rng=rng, format="csr").toarray().round()
    X[:, 1] = rng.choice([0, 0.1, 0.3, 0.7], 600)
    sampler.fit_resample(sparse.csr_array(X[:50]), np.arange(50) < 9)  # compiles
    tracemalloc.start()
    X_out, _ = sampler.fit_resample(sparse.csr_array(X), np.arange(600) % 5 // 2 + (X[:, 1] > 0.5))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert set(X_out.toarray()[:, 1]) == {0, 0.1, 0.3, 0.7}
    assert sampler.plan_.offsets is None
    assert peak < X.nbytes


def test_a_centroid_is_the_mean_of_known_values():
    X = np.array([[9.0, 9], [0, 2], [1, np.nan], [2, 6]])
    assert rc.ClusterCentroids().fit_resample(X, [1, 0, 0, 0])[0][1].tolist() == [1, 4]


def test_hard_voting_repeats_no_row_of_a_users_clusters():
    X, y = line(range(6), [50] * 10 + [60] * 10)
    with pytest.warns(UserWarning, match="distinct clusters"):
        sampler = rc.ClusterCentroids(estimator=KMeans(), voting="hard").fit(X, y)
    assert len(set(sampler.sample_indices_)) == 12


def test_users_estimators_get_labels_and_uncentred_columns():
    X, y = blobs(80, 20)
    X, y = np.abs(X), np.array(["a", "b"])[y]
    svm = SVC(class_weight={"a": 1, "b": 3})
    assert len(rc.SVMSMOTE(svm_estimator=svm).fit(X, y).plan_) == 160
    assert len(rc.InstanceHardnessThreshold(estimator=MultinomialNB()).fit(X, y).plan_) == 40


def test_sparse_gaps_are_inherited_like_dense_ones():
    X, y = blobs(200, 30)
    X[::3, 1], X[:, 0] = np.nan, 1e6 * X[:, 0]
    sampler = rc.SMOTE(scale=False, random_state=0)
    X_out, _ = sampler.fit_resample(sparse.csr_array(X), y)
    np.testing.assert_allclose(X_out.toarray(), sampler.fit_resample(X, y)[0])
