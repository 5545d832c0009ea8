"""Calibration, thresholds, inner folds and tables, which all classifiers share."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score, f1_score, precision_score, recall_score
from sklearn.model_selection import GroupKFold, TimeSeriesSplit

from rareclass.classifiers import KELMClassifier, KELMClassifierCV, ResampledClassifier
from rareclass.classifiers.calibration import HeldOut, fit_calibration
from rareclass.classifiers.thresholds import Curve, choose_cut
from rareclass.classifiers.training import Training
from rareclass.over_sampling import SMOTE
from rareclass.under_sampling import RandomUnderSampler


def blobs(*sizes, seed=0, shift=1.2):
    y = np.repeat(np.arange(len(sizes)), sizes)
    return np.random.default_rng(seed).normal(size=(len(y), 3)) + shift * y[:, None], y


def test_calibration_is_platts():
    rng = np.random.default_rng(0)
    margin = rng.normal(5, 3, 300)
    y = (rng.random(300) < expit(margin - 9)) * 1
    slope, intercepts = fit_calibration(HeldOut(np.c_[0 * margin, margin], y, np.ones(300)))
    soft = np.where(y, (y.sum() + 1) / (y.sum() + 2), 1 / (300 - y.sum() + 2))
    oracle = LogisticRegression(C=np.inf, tol=1e-10)
    oracle.fit(np.tile(margin, 2)[:, None], np.repeat([1, 0], 300), np.r_[soft, 1 - soft])
    assert_allclose([slope, np.diff(intercepts)[0]], [*oracle.coef_[0], *oracle.intercept_], 1e-5)


@pytest.mark.parametrize("sign", [0, -1])
def test_useless_scores_give_the_prior_and_keep_their_order(sign):
    y = (np.arange(1000) < 100) * 1
    slope, intercepts = fit_calibration(HeldOut(np.c_[0 * y, sign * y], y, np.ones(1000)))
    assert slope > 0
    assert expit(np.diff(intercepts)[0]) == pytest.approx(0.1, abs=0.002)


@pytest.mark.parametrize("cv", [None, 3])
@pytest.mark.parametrize("sizes", [(950, 50), (850, 100, 50)])
def test_probabilities_are_on_the_real_prior_despite_class_weights(sizes, cv):
    model = KELMClassifier(class_weight="balanced", cv=cv).fit(*blobs(*sizes, shift=0.6))
    found = model.predict_proba(blobs(*sizes, seed=1, shift=0.6)[0]).mean(axis=0)
    assert_allclose(found, np.array(sizes) / 1000, atol=0.015)


@pytest.mark.parametrize("calibrate", [True, False])
@pytest.mark.parametrize("threshold", [None, 0.4, "f1", "gmean", {"recall": 0.9}])
@pytest.mark.parametrize("rare", ["a", "z"])
def test_threshold_says_where_the_decision_falls(rare, threshold, calibrate):
    X, y = blobs(200, 25)
    model = KELMClassifier(threshold=threshold, calibrate=calibrate).fit(X, np.where(y, rare, "m"))
    risk = model.predict_proba(X)[:, model.classes_.tolist().index(rare)]
    assert 0 < (risk > model.threshold_).sum() < 200
    assert_array_equal(model.predict(X) == rare, risk > model.threshold_)
    assert_array_equal(model.predict(X) == model.classes_[1], model.decision_function(X) > 0)
    assert threshold != 0.4 or model.threshold_ == pytest.approx(0.4)


def test_threshold_with_several_rare_classes():
    X, y = blobs(200, 25, 15)
    assert KELMClassifier().fit(X, y).threshold_ is None
    model = KELMClassifier(threshold=0.1).fit(X, y)
    chances = model.predict_proba(X)
    expected = np.where(1 - chances[:, 0] > 0.1, 1 + chances[:, 1:].argmax(axis=1), 0)
    assert_array_equal(model.predict(X), expected)
    assert_array_equal(model.decision_function(X).argmax(axis=1), expected)


@pytest.mark.parametrize(
    ("goal", "wanted", "score"),
    [
        ("recall", 0.9, recall_score),
        ("precision", 0.8, precision_score),
        ("false_alarm_rate", 0.1, lambda y, flagged: flagged[y == 0].mean()),
        ("flagged_share", 0.3, lambda y, flagged: flagged.mean()),
    ],
)
def test_goals_hold_on_new_rows(goal, wanted, score):
    model = KELMClassifier(threshold={goal: wanted}).fit(*blobs(900, 200))
    X, y = blobs(4500, 1000, seed=1)
    assert score(y, model.predict(X)) == pytest.approx(wanted, abs=0.05)


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.integers(0, 1000))
def test_curve_and_best_cut_equal_brute_force(seed):
    rng = np.random.default_rng(seed)
    alarm, rare, weights = rng.integers(6, size=30) * 1.0, np.arange(30) < 8, rng.random(30)
    curve = Curve.of(alarm, rare, weights)
    expected = average_precision_score(rare, alarm, sample_weight=weights)
    assert curve.average_precision == pytest.approx(expected)
    cuts = [choose_cut(curve, "f1"), *range(-1, 5)]
    found, *others = (f1_score(rare, alarm > cut, sample_weight=weights) for cut in cuts)
    assert found == pytest.approx(max(others))


def test_a_precision_out_of_reach_warns():
    curve = Curve.of(np.array([3.0, 2, 1]), np.array([False, True, False]), np.ones(3))
    with pytest.warns(UserWarning, match=r"highest, 0\.5"):
        assert choose_cut(curve, {"precision": 0.9}) == 1.5


def test_folds_shrink_and_keep_duplicates_together():
    X, y = blobs(40, 3)
    X, y = np.tile(X, (2, 1)), np.tile(y, 2)
    training = Training.read(X, y, None, None, 10)
    assert len(training.splits) == 3
    assert sorted(training.tested) == list(range(86))
    for train, test in training.splits:
        assert y[test].sum() == 2
        assert not set(train % 43) & set(test % 43)


@pytest.mark.parametrize("cv", [None, GroupKFold(3)])
def test_groups_are_held_out_whole(cv):
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(60), 5)
    X, y = rng.normal(size=(60, 5))[groups] + 0.01 * rng.normal(size=(300, 5)), groups % 4 == 0
    assert KELMClassifierCV().fit(X, y).cv_scores_.max() > 0.95
    names = [f"machine {group}" for group in groups]
    assert KELMClassifierCV(cv=cv).fit(X, y, groups=names).cv_scores_.max() < 0.6


def test_time_splits_without_the_rare_class_are_skipped():
    X, y = blobs(100, 0)[0], np.isin(np.arange(100), [30, 45, 70, 90])
    splits = Training.read(X, y, None, None, TimeSeriesSplit(4)).splits
    assert [len(train) for train, _ in splits] == [40, 60, 80]


def test_a_few_recurring_patterns_are_learnt():
    rng = np.random.default_rng(0)
    level = rng.integers(4, size=2000)
    rates = np.array([0.01, 0.02, 0.5, 0.03])
    patterns = np.array([["a"], ["b"], ["c"], ["d"]])
    model = KELMClassifier().fit(patterns[level], rng.random(2000) < rates[level])
    assert_allclose(model.predict_proba(patterns)[:, 1], rates, atol=0.05)


def test_a_single_rare_row_warns():
    X, y = blobs(30, 1)
    with pytest.warns(UserWarning, match=r"hold out the classes \[1\]"):
        model = KELMClassifier(cv=5).fit(X, y)
    assert model.predict_proba(X)[:, 1].argmax() == 30


@pytest.mark.parametrize("container", [pd.DataFrame, pl.from_pandas])
@pytest.mark.parametrize(
    "model", [KELMClassifierCV(), ResampledClassifier(SMOTE(), KELMClassifierCV(), random_state=0)]
)
def test_text_categories_dates_and_gaps(model, container):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "site": rng.choice(["north", "south", "east", None], 300),
            "kind": pd.Categorical(rng.choice(["x", "y"], 300)),
            "day": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(99, size=300), "D"),
            "load": np.where(rng.random(300) < 0.1, np.nan, rng.normal(size=300)),
        }
    )
    y = np.where((table["site"] == "east") & (table["day"] > "2020-02-10"), "fault", "ok")
    model = pickle.loads(pickle.dumps(model.fit(container(table[:200]), y[:200])))
    assert model.feature_names_in_.tolist() == list(table)
    assert f1_score(y[200:], model.predict(container(table[200:])), pos_label="fault") > 0.75
    assert_allclose(model.predict_proba(container(table.assign(site="west"))).sum(axis=1), 1)
    with pytest.raises(ValueError, match="columns differ"):
        model.predict(container(table.drop(columns="day")))


@pytest.mark.parametrize(
    ("params", "fit_params", "message"),
    [
        ({"threshold": 1.5}, {}, "at most 1"),
        ({"threshold": "F1"}, {}, "Did you mean 'f1'"),
        ({"threshold": {"recal": 0.9}}, {}, "Did you mean 'recall'"),
        ({"threshold": {"recall": 0.9, "precision": 0.5}}, {}, "one goal"),
        ({"cv": 1}, {}, "at least 2"),
        ({"calibrate": "no"}, {}, "calibrate must be"),
        ({}, {"groups": [1, 2]}, "one group for each of the 30 rows"),
        ({}, {"groups": [1] * 30}, "only one group"),
        ({}, {"groups": ["a", None, "b"] * 10}, "missing at row 1"),
    ],
)
def test_bad_settings(params, fit_params, message):
    with pytest.raises(ValueError, match=message):
        KELMClassifier(**params).fit(*blobs(20, 10), **fit_params)


def test_an_infinity_in_new_rows_is_refused():
    with pytest.raises(ValueError, match="Column 1 holds inf"):
        KELMClassifier().fit(*blobs(20, 10)).predict([[0, np.inf, 0]])


@pytest.mark.parametrize(
    ("n_rare", "options", "n_fits"),
    [(3300, {}, 2), (2700, {}, 4), (3300, {"threshold": "f1"}, 4), (3300, {"cv": 3}, 4)],
)
def test_one_fold_calibrates_where_it_holds_enough_of_each_class(n_rare, options, n_fits):
    fits = []

    class Counted(LogisticRegression):
        def fit(self, X, y):
            fits.append(len(y))
            return super().fit(X, y)

    model = ResampledClassifier(RandomUnderSampler(random_state=0), Counted(), **options)
    model.fit(*blobs(20_000, n_rare))
    assert len(fits) == n_fits
    new = blobs(20_000, n_rare, seed=1)[0]
    truth = expit(1.2 * new.sum(axis=1) - 1.5 * 1.2**2 + np.log(n_rare / 20_000))
    assert np.abs(model.predict_proba(new)[:, 1] - truth).mean() < 0.01


def test_many_copies_of_one_row_do_not_shift_the_calibrated_prior():
    X, y = blobs(40_000, 4000, shift=0.3)
    X[:20_000] = 0.0
    model = ResampledClassifier(RandomUnderSampler(random_state=0), LogisticRegression())
    assert model.fit(X, y).predict_proba(X)[:, 1].mean() == pytest.approx(y.mean(), rel=0.1)
