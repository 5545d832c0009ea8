import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans

from rareclass.geometry.clusters import kmeans
from rareclass.geometry.density import largest, local_density, sparsest
from rareclass.geometry.index import Index
from rareclass.geometry.neighbors import neighbors_among
from rareclass.geometry.points import Points


def column(*values):
    return Points.raw(np.array(values, float)[:, None])


def test_density_includes_ties():
    # At k = 2, the row at 0 has neighbours at distances 1, 2 and 2.
    density = local_density(neighbors_among(column(0, 1, -2, 2), 2))
    np.testing.assert_allclose(density, [3 / 5, 1, 2 / 5, 2 / 3])


def test_duplicates_have_the_highest_finite_density():
    density = local_density(neighbors_among(column(0, 0, 0, 2, 6), 1))
    np.testing.assert_allclose(density, [1 / 2, 1 / 2, 1 / 2, 1 / 2, 1 / 4])


@pytest.mark.parametrize("count", [0, 1, 40, 600])
@pytest.mark.parametrize("decimals", [0, 8])
@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
def test_sparsest_equals_brute_force(count, decimals, container):
    X = np.random.default_rng(0).standard_t(3, size=(1200, 4)).round(decimals) + 0.0
    means = np.sort(cdist(X, X), axis=1)[:, 1:6].mean(axis=1)
    expected = np.sort(np.argsort(-means, kind="stable")[:count])
    np.testing.assert_array_equal(sparsest(Points.raw(container(X)), 5, count), expected)


def test_largest_prefers_early_rows():
    assert largest(np.array([1, 3, 1, 2, 1]), 3).tolist() == [0, 1, 3]


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
def test_kmeans_equals_scikit_learn_from_the_same_start(container):
    X = np.random.default_rng(0).normal(size=(900, 4))
    X = np.r_[X, X[:200]]
    rows = Index(Points.raw(container(X)))
    start = kmeans(rows, 70, np.random.default_rng(1), max_iter=0).centers.values
    start = start.toarray() if sparse.issparse(start) else start
    ours = kmeans(rows, 70, np.random.default_rng(1), tol=0)
    theirs = KMeans(70, init=start, n_init=1, tol=0).fit(X)
    np.testing.assert_array_equal(ours.labels, theirs.labels_)
    assert (ours.distances**2).sum() == pytest.approx(theirs.inertia_)


def test_kmeans_makes_no_more_clusters_than_distinct_rows():
    clusters = kmeans(Index(column(1, 1, 5, 5, 9)), 4, np.random.default_rng(0))
    assert clusters.centers.values[clusters.labels, 0].tolist() == [1, 1, 5, 5, 9]


def test_a_centre_takes_the_commonest_category():
    values = np.array([[0.0, 2], [1, 2], [2, 0], [5, -1]])
    points = Points(values, np.ones(2), np.zeros(2), np.array([0, 3]))
    assert kmeans(Index(points), 1, np.random.default_rng(0)).centers.values.tolist() == [[2, 2]]
