"""The ensembles on random draws."""

import inspect

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier

from rareclass.classifiers import C45Classifier
from rareclass.ensemble import BalancedBaggingClassifier as Bagging
from rareclass.ensemble import BalancedRandomForestClassifier as Forest
from rareclass.ensemble import EasyEnsembleClassifier as Easy
from rareclass.ensemble import RUSBoostClassifier as RUSBoost
from rareclass.ensemble import SelfPacedEnsembleClassifier as SelfPaced
from rareclass.ensemble.self_paced import paced_draw
from rareclass.over_sampling import SMOTE, SMOTENC
from rareclass.sampling import FunctionSampler
from rareclass.under_sampling import RandomUnderSampler

ALL = [Bagging, Forest, Easy, RUSBoost, SelfPaced]


def blobs(*sizes, seed=0):
    y = np.repeat(np.arange(len(sizes)), sizes)
    return np.random.default_rng(seed).normal(size=(len(y), 4)) + 0.8 * y[:, None], y


X, y = blobs(270, 30)


def make(cls, **params):
    return cls(**{"n_estimators": 6, "random_state": 0, "calibrate": False} | params)


def class_sizes(model):
    return {tuple(np.bincount(y[rows]).tolist()) for rows in model.estimators_samples_}


@pytest.mark.parametrize("cls", ALL[:4])
def test_parameters_are_imbalanced_learns(cls):
    peer = getattr(pytest.importorskip("imblearn.ensemble"), cls.__name__)
    ours, theirs = (
        {
            (p.name, p.default, None if p.kind == p.KEYWORD_ONLY else position)
            for position, p in enumerate(inspect.signature(c).parameters.values())
        }
        for c in (cls, peer)
    )
    assert ours >= theirs


@pytest.mark.parametrize("cls", ALL)
def test_probabilities_are_on_the_real_prior(cls):
    model = cls(random_state=0).fit(*blobs(900, 100))
    assert model.predict_proba(blobs(2700, 300, seed=1)[0])[:, 1].mean() == pytest.approx(0.1, 0.2)


@pytest.mark.parametrize("cls", ALL)
def test_counts_for_all_rows_hold_in_the_inner_folds(cls):
    strategy = {"ok": 270, "fault": 30}
    model = make(cls, sampling_strategy=strategy, calibrate=True, cv=3)
    assert model.fit(X, np.array(["ok", "fault"])[y]).threshold_ < 1


@pytest.mark.parametrize("cls", ALL)
def test_a_wide_sparse_table_stays_sparse(cls, monkeypatch):
    def to_array(self, *args, **kwargs):
        assert self.shape[1] <= 50
        return original(self, *args, **kwargs)

    original = sparse.csr_array.toarray
    monkeypatch.setattr(sparse.csr_array, "toarray", to_array)
    wide = sparse.hstack([sparse.csr_array(X), sparse.csr_array((300, 500))], format="csr")
    wide.indices, wide.indptr = wide.indices.astype(np.int64), wide.indptr.astype(np.int64)
    assert make(cls, calibrate=True, cv=2).fit(wide, y).score(wide, y) > 0.7


@pytest.mark.parametrize("cls", [Bagging, Easy, RUSBoost, SelfPaced])
def test_weights_follow_their_rows(cls, spy):
    weights = np.linspace(1, 3, 300)
    model = make(cls, estimator=spy).fit(np.c_[weights, X], y, sample_weight=weights)
    for code in (0, 1):
        factors = (model[0].weights_ / model[0].X_[:, 0])[model[0].y_ == code]
        np.testing.assert_allclose(factors, factors[0])


@pytest.mark.parametrize("cls", ALL)
def test_importances_are_for_the_columns_of_the_table(cls):
    frame = pd.DataFrame({"line": np.where(y, "b", "a"), "flat": 0.0, "site": "x"})
    assert make(cls).fit(frame, y).feature_importances_.tolist() == [1, 0, 0]


@pytest.mark.parametrize("cls", [Bagging, Forest, Easy])
def test_a_warm_start_equals_a_cold_one(cls):
    warm = make(cls, n_estimators=2, warm_start=True).fit(X, y)
    first = warm[0]
    warm.set_params(n_estimators=6).fit(X, y)
    assert warm[0] is first
    np.testing.assert_array_equal(warm.predict_proba(X), make(cls).fit(X, y).predict_proba(X))
    with pytest.warns(UserWarning, match="adds no member"):
        warm.fit(X, y)
    with pytest.raises(ValueError, match="columns"):
        warm.set_params(n_estimators=7).fit(X[:, :2], y)
    with pytest.raises(ValueError, match="keeps the 6 members"):
        warm.set_params(n_estimators=5).fit(X, y)


@pytest.mark.parametrize("cls", [Bagging, Forest])
def test_out_of_bag_scores_by_brute_force(cls):
    weights = (np.arange(300) % 7 > 0) * 1.0
    model = make(cls, n_estimators=30, oob_score=True).fit(X, y, weights)
    shares = np.array([tree.predict_proba(X) for tree in model])
    for tree_shares, rows in zip(shares, model.estimators_samples_, strict=True):
        assert weights[rows].all()
        tree_shares[rows] = np.nan
    expected = np.nanmean(shares, axis=0)
    np.testing.assert_allclose(model.oob_decision_function_, expected, atol=1e-9)
    assert model.oob_score_ == np.mean((expected.argmax(axis=1) == y)[weights > 0])


def test_a_forest_calibrates_without_folds_and_duplicates_do_not_leak(monkeypatch):
    monkeypatch.delattr("rareclass.classifiers.base.Classifier._score_folds")
    noise = np.random.default_rng(0).normal(size=(300, 4))
    model = Forest(random_state=0).fit(np.tile(noise, (2, 1)), np.tile(y, 2))
    assert model.predict_proba(noise)[:, 1].max() < 0.4


@pytest.mark.parametrize(
    ("model", "sizes"),
    [
        (make(Forest), (30, 30)),
        (make(Forest, bootstrap=True, max_samples=0.5), (15, 15)),
        (make(Forest, max_samples=20), (10, 10)),
        (make(Forest, sampling_strategy={0: 90}), (90, 30)),
        (make(Easy, sampling_strategy=0.5), (60, 30)),
        (make(Bagging, max_samples=0.5), (15, 15)),
        (make(Bagging, max_samples=100, sampling_strategy={0: 90}), (30, 10)),
        (make(Bagging, sampler=RandomUnderSampler(sampling_strategy=1 / 3)), (90, 30)),
    ],
)
def test_bag_sizes(model, sizes):
    assert class_sizes(model.fit(X, y)) == {sizes}


@pytest.mark.parametrize(
    ("model", "repeats"),
    [
        (make(Forest), True),
        (make(Forest, replacement=False), False),
        (make(Forest, replacement=False, bootstrap=True), True),
        (make(Bagging), True),
        (make(Bagging, bootstrap=False), False),
        (make(Bagging, bootstrap=False, replacement=True), True),
        (make(Easy), False),
        (make(Easy, replacement=True), True),
    ],
)
def test_which_draws_repeat_rows(model, repeats):
    assert (
        any(len(set(rows)) < len(rows) for rows in model.fit(X, y).estimators_samples_) == repeats
    )


@pytest.mark.parametrize(
    ("class_weight", "ratio"), [({1: 5}, 2.5), ("balanced", 4.5), ("balanced_subsample", 1)]
)
def test_class_weight(class_weight, ratio):
    model = make(Forest, class_weight=class_weight, sampling_strategy=0.5).fit(X, y)
    common, rare = model[0].tree_.value[0, 0]
    assert rare / common == pytest.approx(ratio)


def test_monotonic_columns_and_leaves_in_a_table_with_text():
    frame = pd.DataFrame({"line": np.resize(["a", "b"], 300), "heat": X[:, 0]})
    model = make(Forest, monotonic_cst=[0, 1]).fit(frame, y)
    ramp = pd.DataFrame({"line": "a", "heat": np.linspace(-3, 3, 50)})
    risks = model.predict_proba(ramp)[:, 1]
    assert (np.diff(risks) >= 0).all()
    assert risks[0] < risks[-1]
    paths, starts = model.decision_path(ramp)
    assert np.take_along_axis(paths.toarray(), model.apply(ramp) + starts[:-1], axis=1).all()


def test_a_forest_learns_from_gaps():
    gappy = np.where(y, np.nan, np.arange(300) % 3)[:, None]
    assert make(Forest).fit(gappy, y).score(gappy, y) == 1


@pytest.mark.parametrize("estimator", [None, C45Classifier(), KNeighborsClassifier()])
def test_members_see_only_their_columns(estimator):
    frame = pd.DataFrame({"line": np.where(y, "b", "a"), "flat": 0.0, "site": "x"})
    model = make(Bagging, estimator=estimator, max_features=1, n_estimators=12).fit(frame, y)
    informed = np.mean([columns.tolist() == [0] for columns in model.estimators_features_])
    assert 0 < informed < 1
    assert np.ptp(model.predict_proba(frame)[:, 1]) == pytest.approx(informed)


def test_columns_can_be_drawn_twice():
    model = make(Bagging, bootstrap_features=True).fit(X, y)
    assert min(len(set(columns)) for columns in model.estimators_features_) < 4


def test_members_differ_although_the_estimator_has_a_seed():
    model = make(Bagging, estimator=DecisionTreeClassifier(random_state=1)).fit(X, y)
    assert len({tree.random_state for tree in model}) == 6


def test_a_sampler_that_reads_numbers_as_categories(spy):
    frame = pd.DataFrame({"heat": X[:, 0], "line": np.resize([10.0, 20.0, 40.0], 300)})
    sampler = SMOTENC(categorical_features=["line"])
    model = make(Bagging, estimator=spy, sampler=sampler, calibrate=True).fit(frame, y)
    assert np.bincount(model[0].y_).tolist() == [270, 270]
    assert set(model[0].X_[:, 1]) == {10, 20, 40}


def test_samplers_that_are_not_built_on_plans(spy):
    halving = FunctionSampler(func=lambda X, y: (X[::2], y[::2]))
    assert len(make(Bagging, estimator=spy, sampler=halving).fit(X, y)[0].y_) == 150
    foreign = pytest.importorskip("imblearn.over_sampling").SMOTE()
    model = make(Bagging, estimator=spy, sampler=foreign, sampling_strategy=0.5).fit(X, y)
    assert np.bincount(model[0].y_).tolist() == [270, 135]
    with pytest.raises(ValueError, match="blended the codes"):
        model.fit(pd.DataFrame({"heat": X[:, 0], "line": np.resize(["a", "b"], 300)}), y)


@pytest.mark.parametrize("rate", [0.5, 1.0])
def test_rusboost_on_equal_classes_is_imbalanced_learns(rate):
    X, y = blobs(100, 100, 100)
    weights, peers = np.random.default_rng(0).random(300), pytest.importorskip("imblearn.ensemble")
    ours = make(RUSBoost, learning_rate=rate).fit(X, y, weights)
    peer = peers.RUSBoostClassifier(n_estimators=6, learning_rate=rate).fit(X, y, weights)
    np.testing.assert_allclose(ours.estimator_weights_, peer.estimator_weights_)
    np.testing.assert_allclose(ours.estimator_errors_, peer.estimator_errors_)
    np.testing.assert_array_equal(list(ours.staged_predict(X)), list(peer.staged_predict(X)))


def test_rusboost_keeps_boosting_and_its_stages_are_shorter_runs():
    model = make(RUSBoost, n_estimators=30).fit(X, y)
    assert len(model) > 20
    stages = list(model.staged_predict_proba(X))
    shorter = clone(model).set_params(n_estimators=4).fit(X, y)
    np.testing.assert_allclose(stages[len(shorter) - 1], shorter.predict_proba(X))
    assert list(model.staged_score(X, y))[-1] == model.score(X, y)
    assert np.isfinite(model.set_params(learning_rate=1e4).fit(X, y).predict_proba(X)).all()


@pytest.mark.parametrize(
    ("pace", "size", "quotas"),
    [(1e-9, 26, [20, 4, 2]), (1e16, 30, [10, 10, 10]), (1e16, 72, [31, 31, 10])],
)
def test_self_paced_quotas_by_hand(pace, size, quotas):
    hardness = np.repeat([0.1, 0.5, 1.0], [100, 100, 10])
    drawn = paced_draw(hardness, size, 20, pace, np.random.default_rng(0))
    assert len(set(drawn)) == size
    assert np.bincount(drawn // 100).tolist() == quotas


def test_self_paced_members_follow_the_errors_of_all_before(spy, monkeypatch):
    def noting(hardness, size, k_bins, pace, rng):
        if len(hardness) == 270:
            calls.append((hardness, pace))
        return paced_draw(hardness, size, k_bins, pace, rng)

    calls = []
    monkeypatch.setattr("rareclass.ensemble.self_paced.paced_draw", noting)
    model = make(SelfPaced, estimator=spy, n_estimators=3).fit(X, y)
    risks = [calls[0][0], *(tree.predict_proba(X[:270])[:, 1] for tree in model)]
    np.testing.assert_allclose(calls[2][0], np.mean(risks[:3], axis=0), atol=1e-12)
    np.testing.assert_allclose([calls[0][1], calls[1][1]], [3**-0.5, 3**0.5])
    np.testing.assert_allclose(model.predict_proba(X[:270])[:, 1], np.mean(risks[1:], axis=0))


def test_verbose(capsys):
    make(Easy, n_estimators=2, verbose=1, calibrate=True).fit(X, y)
    assert capsys.readouterr().out == "Member 1 of 2: 60 rows\nMember 2 of 2: 60 rows\n"


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (make(RUSBoost, algorithm="SAMME.R"), "algorithm must be"),
        (make(RUSBoost, learning_rate=0), "learning_rate must be"),
        (make(Easy, sampling_strategy={0: 0}), "no rows of"),
        (make(Easy, replacement="no"), "replacement must be"),
        (make(Forest, class_weight="equal"), "class_weight must be"),
        (make(Forest, class_weight={"1": 2}), "class_weight"),
        (make(Forest, monotonic_cst=[1]), "each of the 4 columns"),
        (make(Forest, max_depth=0), "max_depth"),
        (make(Forest, oob_score=True, replacement=False), "bootstrap=True"),
        (make(Bagging, max_features=5), "Ask for fewer"),
        (make(Bagging, max_samples=1.5), "max_samples must be"),
        (make(Bagging, sampler=SMOTE), "sampler must be"),
        (make(Bagging, sampler=SMOTE(), replacement=True), "takes none"),
        (make(Bagging, sampler=SMOTE(sampling_strategy=0.5), sampling_strategy=0.7), "has 0.5"),
        (make(SelfPaced, k_bins=0), "k_bins must be"),
    ],
)
def test_refusals(model, message):
    with pytest.raises(ValueError, match=message):
        model.fit(X, y)
