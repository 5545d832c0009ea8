import numpy as np
import pytest
from sklearn.datasets import make_classification
from sklearn.svm import LinearSVC

from rareclass.ensemble import SMOTEBoostClassifier


def table(weights=(0.85,)):
    n_classes = len(weights) + 1
    return make_classification(
        200, 5, n_informative=3, n_classes=n_classes, weights=weights, flip_y=0.1, random_state=0
    )


def fit(estimator, X, y, **options):
    model = SMOTEBoostClassifier(estimator, n_estimators=5, random_state=0, calibrate=False)
    return model.set_params(**options).fit(X, y)


@pytest.mark.parametrize("weights", [(0.85,), (0.6, 0.25)])
def test_weights_and_votes_are_those_of_m2_on_the_real_rows_alone(spy, weights):
    X, y = table(weights)
    model = fit(spy, X, y)
    assert len(model.estimators_) == 5
    pairs = [(i, wrong) for i in range(len(y)) for wrong in set(y) - {y[i]}]
    mislabels, votes = np.full(len(pairs), 1 / len(pairs)), 0
    for member, error in zip(model.estimators_, model.estimator_errors_, strict=True):
        by_row = np.bincount([i for i, _ in pairs], mislabels)
        seen = member.weights_[: len(y)]
        np.testing.assert_allclose(seen / seen.sum(), by_row)
        h = member.predict_proba(X)
        lead = np.array([h[i, y[i]] - h[i, wrong] for i, wrong in pairs])
        assert error == pytest.approx(mislabels @ (1 - lead) / 2)
        beta = error / (1 - error)
        mislabels *= beta ** ((1 + lead) / 2)
        mislabels /= mislabels.sum()
        votes = votes + np.log(1 / beta) * h
    np.testing.assert_allclose(model.predict_proba(X), votes / votes.sum(axis=1, keepdims=True))


def test_each_round_has_fresh_rows_between_rare_neighbours(spy):
    rare = [0.0, 1, 10, 11]
    X, y = np.c_[np.r_[rare, np.linspace(-5, 15, 30)]], np.r_[[1] * 4, [0] * 30]
    trees = fit(spy, X, y, k_neighbors=1).estimators_
    assert len(trees) > 1
    for tree in trees:
        np.testing.assert_array_equal(tree.X_[:34], X)
        assert tree.y_[34:].tolist() == [1] * 26
        assert (tree.X_[34:] % 10 < 1).all()
    assert len(np.unique([tree.X_[34:] for tree in trees])) == 26 * len(trees)


def test_sampling_strategy_sets_the_rows_of_a_round(spy):
    model = fit(spy, *table(), sampling_strategy={1: 60})
    assert {member.y_.sum() for member in model.estimators_} == {60}


def test_a_learner_without_probabilities_votes_whole():
    X, y = table()
    model = fit(LinearSVC(), X, y, n_estimators=1)
    predicted = model.estimators_[0].predict(X)
    assert model.estimator_errors_ == pytest.approx([np.mean(predicted != y)])
    np.testing.assert_array_equal(model.predict_proba(X)[:, 1], predicted)
