import numpy as np
import pytest
from scipy import sparse
from sklearn.svm import SVC

from rareclass.geometry.points import Points, squared_norms
from rareclass.over_sampling import support


@pytest.mark.parametrize("count", [2, 100, 700])
@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
def test_scores_equal_scikit_learns(count, container):
    rng, signs = np.random.default_rng(0), np.where(np.arange(count) % 5 == 0, 1, -1)
    X, weights = rng.normal(size=(count, 4)) / 2 + signs[:, None] / 4, rng.uniform(0.5, 9, count)
    dual = support.solve(container(X), signs > 0, weights)
    expected = SVC(gamma=1, tol=1e-6).fit(X, signs, weights).decision_function(X)
    scores = support.rbf(X, X, squared_norms(X)) @ dual.coef + dual.intercept
    np.testing.assert_allclose(scores, expected, atol=5e-3)


@pytest.mark.parametrize(("most_rows", "least_agreement"), [(900, 0.99), (450, 0.85)])
def test_a_sample_finds_nearly_the_same_support(monkeypatch, most_rows, least_agreement):
    monkeypatch.setattr(support, "MOST_ROWS", most_rows)
    rng, y = np.random.default_rng(0), np.repeat([0, 1, 2], [400, 250, 250])
    X, wanted = (
        rng.normal(size=(900, 2)) + 2 * y[:, None],
        [np.arange(400, 650), np.arange(650, 900)],
    )
    found = support.support_vectors(Points.raw(X), y, wanted, np.arange(0), rng, 1)
    ours, theirs = (
        np.isin(np.arange(400, 900), rows) for rows in (found, SVC().fit(X, y).support_)
    )
    assert 0.2 < theirs.mean() < 0.5
    assert (ours == theirs).mean() >= least_agreement
