from itertools import pairwise

import numpy as np
import pytest
from scipy import sparse
from sklearn.datasets import make_classification

from rareclass.ensemble import AdaBoostClassifier, PCBoostClassifier
from rareclass.ensemble.marginals import Marginals


def test_wrong_synthetic_rows_are_deleted_and_the_others_stay(spy):
    X, y = make_classification(300, 5, weights=[0.8], flip_y=0.1, class_sep=0.5, random_state=0)
    model = PCBoostClassifier(spy, n_estimators=5, random_state=0, calibrate=False).fit(X, y)
    trees, n, n_deleted = model.estimators_, len(y), 0
    assert len(trees) == 5
    assert len(trees[0].y_) == n + y.sum()
    for before, after in pairwise(trees):
        right = before.predict(before.X_) == before.y_
        stays = right | (np.arange(len(right)) < n)
        n_deleted += (~stays).sum()
        np.testing.assert_array_equal(after.X_[: -y.sum()], before.X_[stays])
        assert after.y_[n:].all()
        # Real rows alone set the error; right rows, real or not, shrink alike.
        error = np.average(~right[:n], weights=before.weights_[:n])
        old = before.weights_ / before.weights_[-1]
        expected = (old / np.where(right, 2 * (1 - error), 2 * error))[stays]
        np.testing.assert_allclose(
            after.weights_ / after.weights_[-1], np.r_[expected, [1] * y.sum()]
        )
    assert n_deleted > 10


def test_with_equal_classes_it_is_adaboost():
    X, y = make_classification(200, 5, flip_y=0, class_sep=0.5, random_state=0)
    y = np.arange(200) % 2
    X[:, 0] += y
    ours, plain = (
        cls(calibrate=False).fit(X, y) for cls in (PCBoostClassifier, AdaBoostClassifier)
    )
    np.testing.assert_array_equal(ours.predict_proba(X), plain.predict_proba(X))


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
def test_columns_are_drawn_each_on_its_own(container):
    n = 4000
    number, level = np.resize([8.0, 12], n), np.resize([0.0, 5, 5, 2], n)
    gappy, flag = np.resize([np.nan, 3, 5, 4], n), np.resize([0.0, 1], n)
    matrix = np.c_[number, number, level, gappy, flag, np.full(n, 0.1), np.full(n, np.nan)]
    marginals = Marginals(container(matrix), np.arange(7) == 2)
    new = marginals.draw(n, np.random.default_rng(0))
    assert sparse.issparse(new) == (container is sparse.csr_array)
    new = sparse.csr_array(new).toarray()
    assert (new[:, 0].mean(), new[:, 0].std()) == pytest.approx((10, 2), abs=0.1)
    # Unlike SMOTE's, the rows leave the range of the class and forget its correlations.
    assert np.mean(abs(new[:, 0] - 10) > 2) == pytest.approx(0.317, abs=0.03)
    assert abs(np.corrcoef(new[:, 0], new[:, 1])[0, 1]) < 0.06
    levels, counts = np.unique(new[:, 2], return_counts=True)
    assert levels.tolist() == [0, 2, 5]
    assert counts / n == pytest.approx([0.25, 0.25, 0.5], abs=0.03)
    assert (np.isnan(new[:, 3]).mean(), np.nanmean(new[:, 3])) == pytest.approx((0.25, 4), abs=0.05)
    assert set(new[:, 4]) == {0, 1}
    assert set(new[:, 5]) == {0.1}
    assert np.isnan(new[:, 6]).all()


def test_sparse_columns_are_mixed_and_stay_as_sparse():
    rows = sparse.csr_array(np.repeat(np.eye(50), 20, axis=1))
    new = Marginals(rows, np.zeros(1000, bool)).draw(25, np.random.default_rng(0))
    assert new.shape == (25, 1000)
    assert new.nnz == pytest.approx(500, abs=60)
    assert (new @ rows.T).max() < 6
