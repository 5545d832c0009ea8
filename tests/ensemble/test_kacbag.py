import numpy as np
import pytest
from sklearn.datasets import make_classification

from rareclass.ensemble import KAcBagClassifier
from rareclass.ensemble.kacbag import centrality
from rareclass.geometry.index import Index
from rareclass.geometry.points import Points


def test_centrality_by_hand():
    rows = Index(Points.raw(np.c_[[0.0, 4, 5, 6, 10, 100, 102, 104]]))
    # Around 5 and 102 the mean distances are 2.4 and 1.33; around 41.4 the mean is 45.5.
    weights = centrality(rows, [2, 1], np.random.default_rng(0))
    assert weights.tolist() == [2, 3, 3, 3, 2, 1, 2, 1]


def test_central_rows_are_drawn_by_their_weight_and_not_evenly():
    X, y = np.c_[[-10.0, -1, 1, 10, 50]], np.array([0, 0, 0, 0, 1])
    model = KAcBagClassifier(n_estimators=1000, n_clusters=1, random_state=0)
    bags = model.set_params(calibrate=False).fit(X, y).estimators_samples_
    shares = np.bincount(np.concatenate(bags)) / 1000
    assert shares == pytest.approx([1 / 6, 1 / 3, 1 / 3, 1 / 6, 1], abs=0.04)


def test_bags_are_balanced_and_members_vote_by_accuracy(spy):
    X, y = make_classification(
        300, 5, n_informative=3, n_classes=3, weights=[0.6, 0.3], random_state=0
    )
    model = KAcBagClassifier(spy, n_estimators=6, random_state=0, calibrate=False).fit(X, y)
    votes = 0
    for member, rows in zip(model.estimators_, model.estimators_samples_, strict=True):
        np.testing.assert_array_equal(member.X_, X[rows])
        assert np.bincount(y[rows]).tolist() == [np.bincount(y).min()] * 3
        votes = votes + member.score(X, y) * np.eye(3)[member.predict(X)]
    assert len(set(model.estimator_weights_)) > 1
    np.testing.assert_allclose(model.predict_proba(X), votes / votes.sum(axis=1, keepdims=True))


@pytest.mark.parametrize("n_clusters", [0, "8", (4, 2)])
def test_bad_numbers_of_clusters(n_clusters):
    with pytest.raises(ValueError, match="n_clusters must"):
        KAcBagClassifier(n_clusters=n_clusters).fit(*make_classification(random_state=0))


def test_centres_of_a_sample_rank_all_rows(monkeypatch):
    rng = np.random.default_rng(0)
    rows = Index(Points.raw(rng.normal(size=(1000, 2)).repeat(2, axis=0)))
    expected = centrality(rows, [1], rng)
    monkeypatch.setattr("rareclass.ensemble.kacbag.MOST_CLUSTERED", 500)
    assert (centrality(rows, [1], rng) == expected).mean() > 0.95
