import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.datasets import make_circles
from sklearn.kernel_approximation import Nystroem
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import Ridge
from sklearn.metrics import average_precision_score, f1_score, recall_score
from sklearn.preprocessing import StandardScaler
from sklearn.utils.class_weight import compute_sample_weight

from rareclass.classifiers import KELMClassifier, KELMClassifierCV, ridge
from rareclass.classifiers.regression import spread_over_classes
from rareclass.classifiers.training import Training

KERNELS = ["rbf", "laplacian", "poly", "linear"]


def blobs(*sizes, seed=0, columns=4):
    y = np.repeat(np.arange(len(sizes)), sizes)
    return np.random.default_rng(seed).normal(size=(len(y), columns)) + y[:, None], y


def targets(y):
    return 2.0 * y - 1 if y.max() == 1 else 2 * np.eye(y.max() + 1)[y] - 1


def raw(**params):
    return KELMClassifier(**{"scale": False, "calibrate": False, "gamma": 0.3} | params)


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("sizes", [(80, 12), (50, 20, 9)])
@pytest.mark.parametrize("kernel", KERNELS)
def test_equals_kernel_ridge(kernel, sizes, container):
    (X, y), (new, _) = blobs(*sizes), blobs(*sizes, seed=1)
    weights = np.random.default_rng(0).uniform(0.1, 3, len(y))
    model = raw(C=7, kernel=kernel).fit(container(X), y, sample_weight=weights)
    oracle = KernelRidge(alpha=1 / 7, kernel=kernel, gamma=0.3).fit(X, targets(y), weights)
    assert_allclose(model.decision_function(container(new)), oracle.predict(new), 0, 1e-8)


def test_equals_kernel_ridge_on_several_threads():
    X, y = blobs(1000, 100)
    one, two = (KELMClassifier(1000, gamma=0.1, scale=False, n_jobs=n).fit(X, y) for n in (1, 2))
    oracle = KernelRidge(alpha=1e-3, kernel="rbf", gamma=0.1).fit(X, targets(y))
    assert_allclose(one.decision_function(X), oracle.predict(X), 0, 1e-8)
    assert_array_equal(one.predict_proba(X), two.predict_proba(X))


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(0, 1000), st.integers(4, 60), st.floats(0.01, 100))
def test_equals_kernel_ridge_with_duplicates_and_conflicting_labels(seed, n_rows, C):
    X = np.random.default_rng(seed).integers(3, size=(n_rows, 2)).astype(float)
    y = (np.arange(n_rows) % 3 == 0) * 1
    weights = compute_sample_weight("balanced", y)
    oracle = KernelRidge(alpha=1 / C, kernel="rbf", gamma=0.3).fit(X, targets(y), weights)
    model = raw(C=C, class_weight="balanced").fit(X, y)
    assert_allclose(model.decision_function(X), oracle.predict(X), 0, 1e-8)


@pytest.mark.parametrize("params", [{}, {"kernel": "laplacian"}, {"n_landmarks": 30}])
def test_an_offset_changes_nothing(params):
    X, y = blobs(80, 12)
    X = np.round(X * 1024) / 1024
    near, far = (raw(**params).fit(X + o, y).decision_function(X + o) for o in (0, 1e9))
    assert_allclose(far, near, 0, 1e-8)


def test_default_is_kernel_ridge_on_standardised_columns():
    X, y = blobs(80, 12)
    X *= [1, 1e6, 1e-3, 5]
    scaled = StandardScaler().fit_transform(X)
    oracle = KernelRidge(kernel="rbf").fit(scaled, targets(y)).predict(scaled)
    assert_allclose(KELMClassifier().fit(X, y).decision_function(X), oracle, 0, 1e-8)


@pytest.mark.parametrize("kernel", ["rbf", "laplacian"])
def test_sparse_and_dense_rows_give_the_same_gamma_and_scores(kernel):
    X, y = blobs(60, 20)
    X[X < 0.5] = 0
    dense, thin = (raw(kernel=kernel, gamma="scale").fit(M, y) for M in (X, sparse.csr_array(X)))
    assert thin.gamma_ == pytest.approx(dense.gamma_)
    assert_allclose(thin.decision_function(X), dense.decision_function(sparse.coo_array(X)))


def test_nystrom_equals_ridge_on_the_landmarks_features(monkeypatch):
    monkeypatch.setattr(ridge, "PRODUCT_CELLS", 40 * 25)
    X, y = blobs(400, 15)
    chosen = spread_over_classes(y, 40, np.random.default_rng(0))
    assert np.bincount(y[chosen]).tolist() == [25, 15]
    features = Nystroem(gamma=0.3, n_components=40).fit(X[chosen]).transform(X)
    oracle = Ridge(alpha=1 / 5, fit_intercept=False).fit(features, targets(y)).predict(features)
    one, two = (raw(C=5, n_landmarks=40, n_jobs=n).fit(X, y).decision_function(X) for n in (1, 2))
    assert_allclose(one, oracle, 0, 1e-6)
    assert_array_equal(one, two)


def test_large_data_switches_to_landmarks():
    X, y = blobs(4500, 100)
    model = KELMClassifier(calibrate=False).fit(X, y)
    assert model.n_landmarks_ == len(model.dual_coef_) == 1000
    new, truth = blobs(2000, 100, seed=1)
    best = average_precision_score(truth, new.sum(axis=1))
    assert average_precision_score(truth, model.decision_function(new)) > 0.8 * best


@pytest.mark.parametrize("tile", [3, 128])
def test_leave_one_out_equals_refits_without_the_row_and_its_duplicates(tile, monkeypatch):
    monkeypatch.setattr(ridge, "TILE", tile)
    X, y = blobs(20, 8, 5)
    X, y = np.vstack([X, X[:3], X[-2:]]), np.r_[y, 0, 0, 1, 2, 2]
    held_out = raw(C=4)._fit_training(Training.read(X, y, None, None, None), hold_out=True)
    for row, scores in zip(X, held_out.scores, strict=True):
        rest = (row != X).any(axis=1)
        oracle = KernelRidge(alpha=1 / 4, kernel="rbf", gamma=0.3).fit(X[rest], targets(y)[rest])
        assert_allclose(scores, oracle.predict([row])[0], 0, 1e-8)


@pytest.mark.parametrize("Cs", [[2.0], [0.01, 1.0, 1000.0]])
def test_leave_one_out_on_features_equals_refits(Cs):
    X, y = blobs(12, 6, 4)
    rows = X, targets(y), np.linspace(0.5, 2, len(y))
    equations = ridge.normal_equations(np.tanh, 4, *rows, 1)
    found = ridge.leave_one_out(np.tanh, *rows, equations, np.eye(4), Cs, 1)
    for row, at in np.ndindex(len(y), len(Cs)):
        rest = [np.delete(part, row, axis=0) for part in rows]
        oracle = Ridge(alpha=1 / Cs[at], fit_intercept=False).fit(np.tanh(rest[0]), *rest[1:])
        assert_allclose(found[row, at], oracle.predict(np.tanh(X[[row]]))[0], 0, 1e-8)


def test_search_scores_equal_those_of_refits_on_the_folds():
    X, y = blobs(70, 30, columns=3)
    rows = np.arange(100)
    splits = [(rows[rows % 3 != fold], rows[rows % 3 == fold]) for fold in range(3)]
    model = KELMClassifierCV([0.1, 10], gammas=[0.1, 1], cv=splits, scale=False).fit(X, y)
    for g, c in np.ndindex(2, 2):
        scores = np.empty(100)
        for train, test in splits:
            alpha = len(train) / 100 / model.Cs_[c]
            oracle = KernelRidge(alpha=alpha, kernel="rbf", gamma=model.gammas_[g])
            scores[test] = oracle.fit(X[train], targets(y)[train]).predict(X[test])
        gmean = np.sqrt(recall_score(y, scores > 0, average=None).prod())
        merit = average_precision_score(y, scores) / 2 + (f1_score(y, scores > 0) + gmean) / 4
        assert model.cv_scores_[g, c] == pytest.approx(merit)
    winner = raw(C=model.C_, gamma=model.gamma_).fit(X, y)
    assert_allclose(model.decision_function(X), winner.decision_function(X))


@pytest.mark.parametrize("cv", [None, 3])
def test_search_finds_the_width_that_a_ring_needs(cv, monkeypatch):
    monkeypatch.setattr("rareclass.classifiers.kelm_cv.MOST_FOLD_ROWS", 200)
    X, y = make_circles((400, 40), noise=0.1, factor=0.4, random_state=0)
    model = KELMClassifierCV(gammas=[1e-5, 1, 1e4], cv=cv).fit(X, y)
    assert model.gamma_ == 1
    new, truth = make_circles((400, 40), noise=0.1, factor=0.4, random_state=1)
    assert f1_score(truth, model.predict(new)) > 0.9


def test_repeated_rows_of_noise_do_not_look_learnable():
    X, y = np.random.default_rng(0).normal(size=(120, 6)), np.arange(120) % 4 == 0
    X, y = np.tile(X, (3, 1)), np.tile(y, 3)
    for cv in (None, 4):
        model = KELMClassifierCV(cv=cv).fit(X, y)
        assert model.cv_scores_.max() < 0.5
        assert model.predict_proba(X)[y, 1].mean() < 0.6


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (KELMClassifier(C=0), "C must be a number above 0"),
        (KELMClassifier(gamma="auto"), "gamma"),
        (KELMClassifier(kernel="rfb"), "Did you mean 'rbf'"),
        (KELMClassifier(n_landmarks=0), "n_landmarks"),
        (KELMClassifier(class_weight={7: 2}), r"names 7, but the classes are \[0, 1\]"),
        (KELMClassifier(class_weight="balance"), "Did you mean 'balanced'"),
        (KELMClassifier(1e20, kernel="linear"), "smaller C"),
        (KELMClassifierCV(Cs=10), "Cs must list"),
        (KELMClassifierCV(gammas=[1, -1]), "Each of gammas"),
    ],
)
def test_bad_parameters(model, message):
    with pytest.raises(ValueError, match=message):
        model.fit(*blobs(20, 10))


def test_a_text_column_may_come_back_as_nothing_but_gaps():
    X = pd.DataFrame({"a": np.arange(40.0), "site": ["x", "y", None, "x"] * 10})
    model = KELMClassifier().fit(X, X.a > 30)
    gapped = X[X.site.isna()]
    as_floats = gapped.assign(site=np.nan)
    assert model.predict_proba(as_floats).tolist() == model.predict_proba(gapped).tolist()


def test_a_factor_inverted_in_bands_gives_the_same_probabilities(monkeypatch):
    X, y = blobs(170, 30)
    expected = KELMClassifier().fit(X, y).predict_proba(X)
    monkeypatch.setattr(ridge, "TILE", 4)
    monkeypatch.setattr(ridge, "MOST_INVERTED", 8)
    assert_allclose(KELMClassifier().fit(X, y).predict_proba(X), expected, atol=1e-9)
