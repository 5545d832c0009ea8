"""Our stumps against scikit-learn's."""

import numpy as np
import pytest
from scipy import sparse
from sklearn.ensemble import AdaBoostClassifier
from sklearn.tree import DecisionTreeClassifier

from rareclass.ensemble.stumps import BoostedStumpLearner, StumpLearner
from rareclass.tables import Dataset


def problem(seed, n_classes, container):
    rng = np.random.default_rng(seed)
    y = np.arange(300) % n_classes
    X = (rng.normal(size=(300, 6)) + y[:, None] * rng.normal(size=6) / 3).astype(np.float32)
    X[:, :4] *= rng.random((300, 4)) < 0.6
    X[:, 0], X[:, 1] = 0, X[:, 1].round()
    data = Dataset(container(X), np.zeros(6, np.intp), y, np.arange(n_classes))
    return data, X, y, rng.random(300) + 0.1


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("n_classes", [2, 3])
def test_a_stump_is_a_tree_of_depth_one(n_classes, container):
    for seed in range(15):
        data, X, y, weights = problem(seed, n_classes, container)
        stump = StumpLearner.of(data, 1).trainer(data, None)(weights)
        tree = DecisionTreeClassifier(max_depth=1).fit(X, y, weights)
        np.testing.assert_allclose(stump.shares(data.matrix), tree.predict_proba(X), atol=1e-12)
        np.testing.assert_array_equal(stump.votes(data.matrix), tree.predict(X))
        np.testing.assert_array_equal(stump.feature_importances_, tree.feature_importances_)


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("n_classes", [2, 3])
def test_boosted_stumps_are_adaboost(n_classes, container):
    data, X, y, weights = problem(0, n_classes, container)
    ours = BoostedStumpLearner.of(data, 1).trainer(data, None)(weights)
    peer = AdaBoostClassifier().fit(X, y, weights)
    np.testing.assert_allclose(ours.weights, peer.estimator_weights_ / sum(peer.estimator_weights_))
    np.testing.assert_array_equal(ours.votes(data.matrix), peer.predict(X))
    np.testing.assert_allclose(ours.feature_importances_, peer.feature_importances_)


def test_constant_columns_give_the_prior():
    data = Dataset(np.ones((4, 2)), np.zeros(2, np.intp), np.array([0, 0, 0, 1]), np.arange(2))
    stump = StumpLearner.of(data, 1).trainer(data, None)(np.ones(4))
    assert stump.shares(np.array([[9.0, 9.0]])).tolist() == [[0.75, 0.25]]
