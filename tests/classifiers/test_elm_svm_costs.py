import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score, recall_score, roc_auc_score
from sklearn.svm import SVC

from rareclass.classifiers import (
    CostSensitiveClassifier,
    ELMClassifier,
    KELMClassifier,
    PenaltySVMClassifier,
    ResampledClassifier,
    WUSVMClassifier,
    svm,
    wusvm,
)
from rareclass.classifiers.penalty_svm import penalties
from rareclass.classifiers.training import Training
from rareclass.geometry import dual
from rareclass.geometry.points import Points
from rareclass.over_sampling import SMOTE

RAW = {"scale": False, "calibrate": False}
KINDS = [ELMClassifier, WUSVMClassifier, PenaltySVMClassifier, CostSensitiveClassifier]


def blobs(*sizes, shift=1.5, seed=0):
    y = np.repeat(np.arange(len(sizes)), sizes)
    return np.random.default_rng(seed).normal(size=(len(y), 2)) + shift * y[:, None], y


@pytest.mark.parametrize("kind", KINDS)
def test_text_gaps_and_many_classes(kind):
    X, y = blobs(90, 30, 15, shift=0)
    frame = pd.DataFrame({"noise": X[:, 0], "部件": np.array(["a", "b", "c"])[y]})
    frame.iloc[::11, 0] = frame.iloc[5, 1] = None
    labels = np.array(["ok", "worn", "broken"])[y]
    model = pickle.loads(pickle.dumps(kind().fit(frame, labels)))
    assert balanced_accuracy_score(labels, model.predict(frame)) > 0.95


@pytest.mark.parametrize("kind", KINDS[:3])
def test_sparse_input_and_threads_change_nothing(kind):
    X, y = blobs(100, 30, 15)
    dense = kind(scale=False, n_jobs=1).fit(X, y).predict_proba(X)
    assert_array_equal(kind(scale=False, n_jobs=3).fit(X, y).predict_proba(X), dense)
    rows = sparse.csr_array(X)
    assert_allclose(kind().fit(rows, y).predict_proba(rows), dense, atol=0.01)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (ELMClassifier(0), "n_hidden must be"),
        (ELMClassifier(10**6), "at most 20000"),
        (ELMClassifier(activation="tan"), "Did you mean 'tanh'"),
        (WUSVMClassifier(n_rounds=0), "n_rounds must be"),
        (WUSVMClassifier(gamma="auto"), "gamma, if not"),
        (PenaltySVMClassifier(1.0), "Cs must list"),
        (PenaltySVMClassifier(epsilon=0), "epsilon must be"),
        (CostSensitiveClassifier(costs=[1, 5]), "a row and a column for each"),
        (CostSensitiveClassifier(costs=np.eye(2)), "cheaper than the right answer"),
        (CostSensitiveClassifier(costs={"1": 5}), "costs names '1'"),
    ],
)
def test_bad_parameters(model, message):
    with pytest.raises(ValueError, match=message):
        model.fit(*blobs(30, 10))


@pytest.mark.parametrize(
    ("name", "function"), [("sigmoid", expit), ("tanh", np.tanh), ("relu", lambda z: z.clip(0))]
)
def test_elm_is_the_papers_formula(name, function):
    X, y = blobs(40, 15, 10)
    model = ELMClassifier(25, C=3, activation=name, **RAW).fit(X, y)
    H, Y = function(X @ model.hidden_weights_ + model.hidden_biases_), 2 * np.eye(3)[y] - 1
    weights = H.T @ np.linalg.solve(np.eye(len(X)) / 3 + H @ H.T, Y)
    assert_allclose(model.decision_function(X), H @ weights, atol=1e-7)


def test_elm_unlike_kelm_is_random_and_does_not_grow_with_the_rows():
    X, y = blobs(300, 50)
    first, second = (ELMClassifier(10, random_state=seed).fit(X, y) for seed in (0, 1))
    assert not np.allclose(first.decision_function(X), second.decision_function(X))
    larger = ELMClassifier(10).fit(*blobs(3000, 500))
    assert abs(len(pickle.dumps(larger)) - len(pickle.dumps(first))) < 100


@pytest.mark.parametrize("working_rows", [8, 256])
def test_growing_the_active_rows_reaches_the_whole_solution(monkeypatch, working_rows):
    monkeypatch.setattr(svm, "FIRST_ROWS", 40)
    monkeypatch.setattr(dual, "WORKING_ROWS", working_rows)
    X, y = blobs(600, 80)
    costs = np.random.default_rng(0).uniform(0.5, 3, len(y))
    machine = svm.fit_machine(Points.raw(X), y == 1, costs, 0.4, 1)
    expected = SVC(gamma=0.4, tol=1e-6).fit(X, y, costs).decision_function(X)
    assert_allclose(machine(Points.raw(X), 1), expected, atol=0.01)


def test_penalties_by_hand():
    # Centres 3 and 12; the largest distances are 5 and 2, so max d + ε is 10 and 4.
    X, y = np.array([[0.0], [1], [2], [3], [4], [8], [10], [12], [14]]), [0] * 6 + [1] * 3
    rows = svm.Rows.of(Training.read(X, y, None, None, None).data, False, 1)
    expected = [0.7, 0.8, 0.9, 1, 0.9, 0.5, 2 * 0.5, 2 * 1, 2 * 0.5]
    assert_allclose(penalties(rows, epsilon=1)[0], expected)
    model = PenaltySVMClassifier([0.5], gammas=[0.1], epsilon=1, **RAW).fit(X, y)
    oracle = SVC(C=0.5, gamma=0.1).fit(X, y, expected)
    assert_allclose(model.decision_function(X), oracle.decision_function(X), atol=0.005)


def test_penalty_svm_ignores_a_stray_that_a_balanced_svm_follows():
    X, y = blobs(200, 20, shift=5)
    X[-1] = stray = [-2.0, 1.0]
    assert SVC(gamma=1, class_weight="balanced").fit(X, y).predict([stray]) == 1
    assert PenaltySVMClassifier([1], gammas=[1], **RAW).fit(X, y).predict([stray]) == 0


def test_penalty_svm_finds_the_width_that_stripes_need():
    x = np.random.default_rng(0).uniform(0, 5, (1500, 1))
    model = PenaltySVMClassifier([10], gammas=[0.01, 30], **RAW).fit(x, x[:, 0] % 1 < 0.2)
    assert model.gamma_ == 30
    assert model.cv_scores_[1, 0] > 0.9 > 0.6 > model.cv_scores_[0, 0]


def test_bands_by_hand():
    distances = np.array([5, -2, 0.1, 3, 0.2, 9, 4])
    assert_array_equal(1 / wusvm.band_weights(distances, 3), [4, 1, 2, 4, 2, 4, 4])


def test_wusvm_on_balanced_classes_is_an_svm():
    X, y = blobs(40, 40)
    scores = WUSVMClassifier(2, gamma=0.3, **RAW).fit(X, y).decision_function(X)
    assert_allclose(scores, SVC(C=2, gamma=0.3).fit(X, y).decision_function(X), atol=0.005)


def test_wusvm_moves_its_draw_to_the_hyperplane(monkeypatch):
    X, y = blobs(3000, 60, shift=2.5)
    machines, near_shares = [], []

    def spy(points, positive, *rest):
        assert positive.sum() == (~positive).sum() == 60
        if machines:
            nearest_quarter = np.quantile(machines[-1](Points.raw(X[y == 0]), 1), 0.75)
            near_shares.append((machines[-1](points[~positive], 1) > nearest_quarter).mean())
        machines.append(svm.fit_machine(points, positive, *rest))
        return machines[-1]

    monkeypatch.setattr(wusvm, "fit_machine", spy)
    WUSVMClassifier(**RAW).fit(X, y)
    assert len(machines) == 5
    assert min(near_shares) > 0.45  # a uniform draw has 0.25


@pytest.mark.parametrize("estimator", [None, LogisticRegression()])
@pytest.mark.parametrize(
    "costs", [[[0, 1], [9, 0]], [[1, 2], [4, -5]], [[0, 1, 4], [6, 0, 1], [20, 2, -1]]]
)
def test_the_decision_has_the_least_expected_cost(estimator, costs):
    X, y = blobs(*[300, 60, 30][: len(costs)], shift=1)
    model = CostSensitiveClassifier(estimator, costs).fit(X, y)
    chances = model.predict_proba(X)
    assert_array_equal(model.predict(X), (chances @ costs).argmin(axis=1))
    assert (model.predict(X) != chances.argmax(axis=1)).any()
    assert model.threshold_ == (pytest.approx(0.1) if len(costs) == 2 else None)
    plain = ResampledClassifier(None, estimator or KELMClassifier()).fit(X, y)
    assert_allclose(chances, plain.predict_proba(X))


def test_costs_by_label():
    X, y = blobs(90, 10)
    labels = np.array(["ok", "bad"])[y]
    frame = pd.DataFrame([[0, 1], [9, 0]], index=["ok", "bad"], columns=["ok", "bad"])
    for costs in ({"bad": 9}, frame, "balanced"):
        model = CostSensitiveClassifier(costs=costs).fit(X, labels)
        assert_allclose(model.costs_ / model.costs_[1, 0], [[0, 9], [1, 0]])
        assert model.threshold_ == pytest.approx(0.1)


@pytest.mark.parametrize("sizes", [(400, 40), (400, 40, 20)])
def test_costs_apply_to_the_real_prior_after_resampling(sizes):
    X, y = blobs(*sizes)
    sampler = SMOTE(random_state=0)
    inside = CostSensitiveClassifier(sampler=sampler).fit(X, y)
    outside = ResampledClassifier(sampler, CostSensitiveClassifier(), calibrate=False).fit(X, y)
    assert_array_equal(outside.decision_function(X), inside.decision_function(X))
    assert_allclose(outside.predict_proba(X).mean(axis=0), np.bincount(y) / len(y), atol=0.02)
    assert recall_score(y, outside.predict(X), average="macro") > 0.7
    assert roc_auc_score(y == 0, outside.predict_proba(X)[:, 0]) > 0.9


@pytest.mark.parametrize("seed", range(8))
def test_the_solver_agrees_with_libsvm(monkeypatch, seed):
    monkeypatch.setattr(dual, "WORKING_ROWS", 16)
    rng = np.random.default_rng(seed)
    X, y = blobs(150, 40, shift=seed % 3)
    X = X.round() if seed % 2 else X  # equal rows, also of different classes
    costs, gamma = 10.0 ** (seed % 4 - 1) * rng.uniform(0.1, 1, len(y)), rng.uniform(0.05, 2)
    machine = svm.fit_machine(Points.raw(X), y == 1, costs, gamma, 1)
    expected = SVC(gamma=gamma, tol=1e-6).fit(X, y, costs).decision_function(X)
    assert_allclose(machine(Points.raw(X), 1), expected, atol=0.02)
