import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn import ensemble
from sklearn.datasets import make_classification
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier

from rareclass.classifiers.c45 import C45Classifier
from rareclass.classifiers.c45.growth import Rules
from rareclass.ensemble import AdaBoostClassifier
from rareclass.ensemble.boosting import boost
from rareclass.ensemble.learners import TreeLearner
from rareclass.tables import Dataset


class Scripted:
    """A learner whose members vote as they are told, and which notes what it was given."""

    def __init__(self, *script):
        self.script, self.weights, self.rows = iter(script), [], []

    def condense(self, data):
        return data

    def apply(self, score, matrix):
        return score(matrix)

    def trainer(self, data, rng):
        self.rows.append(data.matrix[:, 0].tolist())
        return self.train

    def fitter(self, rng, first):
        return lambda data: self.trainer(data, rng)(data.weights)

    def train(self, weights):
        self.weights.append(weights)
        self.current = np.array(next(self.script))
        return self

    def votes(self, matrix):
        return self.current


def run(learner, classes, round_rows=None, n_rounds=2):
    classes = np.array(classes)
    matrix = np.arange(len(classes), dtype=float)[:, None]
    data = Dataset(matrix, np.zeros(1, int), classes, np.unique(classes))
    return boost(learner, data, n_rounds, None, round_rows)


def table(n_classes=2, n=300):
    return make_classification(
        n, 6, n_informative=4, n_classes=n_classes, flip_y=0.1, random_state=0
    )


def test_two_rounds_by_hand():
    learner = Scripted([0, 0, 0, 0, 1], [0, 1, 1, 1, 1])
    first, second = run(learner, [0, 0, 0, 1, 1])
    # One row of five is wrong, and comes to hold half of the weight.
    assert (first.error, first.vote) == pytest.approx((1 / 5, np.log(4) / 2))
    np.testing.assert_allclose(learner.weights, [[1] * 5, [5 / 8, 5 / 8, 5 / 8, 5 / 2, 5 / 8]])
    assert (second.error, second.vote) == pytest.approx((1 / 4, np.log(3) / 2))


def test_samme_by_hand():
    learner = Scripted([0, 0, 1, 0, 0, 0], [0, 0, 1, 1, 2, 0])
    first, second = run(learner, [0, 0, 1, 1, 2, 2])
    # Half wrong beats guessing among three, and the mistakes get two thirds of the weight.
    assert (first.error, first.vote) == pytest.approx((1 / 2, np.log(2) / 2))
    np.testing.assert_allclose(learner.weights[1], [2 / 3] * 3 + [4 / 3] * 3)
    assert (second.error, second.vote) == pytest.approx((2 / 9, np.log(7) / 2))


@pytest.mark.parametrize("last", [[0, 0, 1, 1], [1, 1, 0, 0], [0, 0, 0, 1]])
def test_a_flawless_or_useless_member_ends_boosting(last):
    assert [r.error for r in run(Scripted([0, 0, 0, 1], last), [0, 0, 1, 1])] == [0.25]


@pytest.mark.parametrize(("only", "error"), [([0, 0, 1, 1], 0), ([1, 1, 0, 1], 0.75)])
def test_the_first_member_is_kept_regardless(only, error):
    assert [(r.error, r.vote) for r in run(Scripted(only), [0, 0, 1, 1])] == [(error, 1)]


def test_a_round_learns_from_its_own_rows_and_is_judged_on_all():
    learner = Scripted([0, 0, 0, 0, 1], [0, 1, 1, 1, 1])
    draws = iter([[0, 4], [1, 3]])
    rounds = run(learner, [0, 0, 0, 1, 1], lambda data, _: data.take(np.array(next(draws))))
    assert learner.rows == [[0, 4], [1, 3]]
    np.testing.assert_allclose(learner.weights[1], [5 / 8, 5 / 2])
    assert [r.error for r in rounds] == pytest.approx([1 / 5, 1 / 4])


def test_with_fresh_rows_a_useless_member_is_passed_over():
    learner = Scripted([0, 0, 0, 1], [1, 1, 0, 0], [1, 0, 1, 1])
    rounds = run(learner, [0, 0, 1, 1], lambda data, _: data, n_rounds=3)
    assert [r.error for r in rounds] == pytest.approx([1 / 4, 1 / 6])


@pytest.mark.parametrize("n_classes", [2, 3])
def test_equals_scikit_learn_over_its_own_stumps(n_classes):
    X, y = table(n_classes)
    stump = DecisionTreeClassifier(max_depth=1)
    ours = AdaBoostClassifier(stump, n_estimators=15, calibrate=False).fit(X, y)
    peer = ensemble.AdaBoostClassifier(stump, n_estimators=15).fit(X, y)
    np.testing.assert_allclose(ours.estimator_errors_, peer.estimator_errors_)
    np.testing.assert_allclose(2 * ours.estimator_weights_, peer.estimator_weights_)
    np.testing.assert_array_equal(ours.predict(X), peer.predict(X))


@pytest.mark.parametrize("copies", [1, 3])
def test_sorting_once_and_merging_twins_equal_fitting_each_tree_afresh(copies):
    class Afresh(C45Classifier):
        """A subclass is fitted like any other estimator."""

    X, y = table(n_classes=3)
    X, y = np.tile(X, (copies, 1)), np.r_[np.tile(y, copies)[:-40], 2 - y[-40:]]
    fast, slow = (
        AdaBoostClassifier(tree(max_depth=9, calibrate=False), n_estimators=8, calibrate=False)
        for tree in (C45Classifier, Afresh)
    )
    np.testing.assert_allclose(fast.fit(X, y).predict_proba(X), slow.fit(X, y).predict_proba(X))
    assert len(fast.estimators_) == 8


def test_twins_of_different_classes_stay_apart():
    data = Dataset(np.c_[[5.0, 5, 5, 7]], np.zeros(1, int), np.array([0, 1, 0, 1]), np.arange(2))
    merged = TreeLearner(None, 1).condense(replace(data, weights=np.array([1, 2, 4, 8.0])))
    found = np.c_[merged.matrix, merged.classes, merged.weights]
    assert found.tolist() == [[5, 0, 5], [5, 1, 2], [7, 1, 8]]


def test_sparse_input_and_a_pickle_give_the_same_scores():
    X, y = table()
    X[X < 0] = 0
    model = AdaBoostClassifier(n_estimators=5, calibrate=False)
    expected = model.fit(X, y).predict_proba(X)
    restored = pickle.loads(pickle.dumps(model.fit(sparse.csr_array(X), y)))
    np.testing.assert_array_equal(restored.predict_proba(sparse.csc_matrix(X)), expected)


@pytest.mark.parametrize("estimator", [None, LogisticRegression(), KNeighborsClassifier()])
def test_any_learner_takes_text_and_gaps(estimator):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"line": rng.choice(list("abcde"), 200), "heat": rng.random(200)})
    y = np.where(X["line"].isin(["b", "d"]), "fault", "fine")  # No order of levels separates them.
    X.loc[::7, "heat"] = np.nan
    model = AdaBoostClassifier(estimator, n_estimators=3, random_state=0).fit(X, y)
    assert model.score(X, y) == 1


def test_random_state_seeds_the_estimator():
    X, y = table()
    tree = DecisionTreeClassifier(max_depth=2, splitter="random")
    first, again, other = (
        AdaBoostClassifier(tree, n_estimators=4, random_state=seed, calibrate=False).fit(X, y)
        for seed in (0, 0, 1)
    )
    assert first.estimator_errors_.tolist() == again.estimator_errors_.tolist()
    assert first.estimator_errors_.tolist() != other.estimator_errors_.tolist()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_estimators": 0}, "n_estimators must be a whole number of at least 1"),
        ({"estimator": LinearRegression()}, "estimator must be a classifier"),
        ({"estimator": C45Classifier}, "estimator must be a classifier"),
        ({"estimator": "tree"}, "estimator must be a classifier"),
        ({"estimator": C45Classifier(max_depth=0)}, "max_depth must be a whole number"),
    ],
)
def test_bad_parameters(options, message):
    with pytest.raises(ValueError, match=message):
        AdaBoostClassifier(**options).fit(*table())


def test_trees_that_share_memory_equal_trees_that_do_not(monkeypatch):
    X, y = table(n_classes=3)
    X[::5, 1] = np.nan
    fitter, sizes = TreeLearner(Rules(), 1).fitter(None), [200, 300, 100]
    parts = [Dataset(X[-n:], np.zeros(6, int), y[-n:], np.arange(3)) for n in sizes]
    apart = [fitter(part) for part in parts]
    monkeypatch.setattr("rareclass.classifiers.c45.growth.REUSED_FROM", 1)
    np.testing.assert_equal([fitter(part) for part in parts], apart)
