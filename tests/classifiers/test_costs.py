"""A threshold by cost, against the expected costs worked out by hand."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from rareclass import (
    SMOTE,
    C45Classifier,
    CostSensitiveClassifier,
    KELMClassifier,
    KELMClassifierCV,
    ResampledClassifier,
    RUSBoostClassifier,
    compare,
)

BY_AMOUNT = {"miss_cost": "amount", "false_alarm_cost": 5}


def payments(*sizes, seed=0):
    rng, y = np.random.default_rng(seed), np.repeat(np.arange(len(sizes)), sizes)
    columns = {"risk": rng.normal(size=len(y)) + 1.2 * y, "amount": rng.lognormal(3, 1.5, len(y))}
    return pd.DataFrame(columns), y


def worth_an_alarm(model, X, miss, false_alarm, common=0):
    safe = model.predict_proba(X)[:, common]
    return (1 - safe) * np.asarray(miss) > safe * np.asarray(false_alarm)


@pytest.mark.parametrize(
    "model",
    [
        KELMClassifier(),
        KELMClassifierCV(calibrate=False),
        C45Classifier(),
        RUSBoostClassifier(n_estimators=5, random_state=0),
        ResampledClassifier(SMOTE(), KELMClassifier(), random_state=0),
        ResampledClassifier(SMOTE(), LogisticRegression(), random_state=0, calibrate=False),
        ResampledClassifier(None, make_pipeline(StandardScaler(), KELMClassifierCV())),
    ],
)
def test_each_row_gets_the_cheaper_choice(model):
    X, y = payments(270, 30)
    model = pickle.loads(pickle.dumps(clone(model).set_params(threshold=BY_AMOUNT).fit(X, y)))
    new, _ = payments(270, 30, seed=1)
    flagged = model.predict(new) == 1
    assert 0 < flagged.sum() < len(new)
    assert_array_equal(flagged, worth_an_alarm(model, new, new.amount, 5))
    assert_array_equal(flagged, model.decision_function(new) > 0)
    assert model.predict_proba(new)[:, 1].mean() == pytest.approx(0.1, abs=0.04)
    assert model.threshold_ is None


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array, pl.DataFrame])
def test_a_column_by_position_and_a_rare_class_that_sorts_first(container):
    X, y = payments(270, 30)
    rows = container(X.to_numpy())
    costs = {"miss_cost": 200, "false_alarm_cost": {"column": 1}}
    model = KELMClassifier(threshold=costs).fit(rows, np.where(y, "fraud", "ok"))
    flagged = model.predict(rows) == "fraud"
    assert_array_equal(flagged, worth_an_alarm(model, rows, 200, X.amount, common=1))
    assert_array_equal(flagged, model.decision_function(rows) <= 0)


def test_several_rare_classes():
    X, y = payments(240, 40, 20)
    model = KELMClassifier(threshold=BY_AMOUNT).fit(X, y)
    likeliest = 1 + model.predict_proba(X)[:, 1:].argmax(axis=1)
    assert_array_equal(model.predict(X), likeliest * worth_an_alarm(model, X, X.amount, 5))
    assert_array_equal(model.predict(X), model.decision_function(X).argmax(axis=1))


def test_fixed_costs_equal_the_cost_sensitive_classifier():
    X, y = payments(270, 30)
    model = KELMClassifier(threshold=BY_AMOUNT).fit(X, y)
    model.set_params(threshold={"miss_cost": 19, "false_alarm_cost": 1}).fit(X, y)
    other = CostSensitiveClassifier(KELMClassifier(threshold=BY_AMOUNT), {1: 19}).fit(X, y)
    assert model.threshold_ == pytest.approx(0.05)
    assert_allclose(model.decision_function(X), other.decision_function(X))


def test_costs_by_row_lose_less_money_than_their_mean():
    (X, y), (new, truth) = payments(900, 100), payments(9000, 1000, seed=1)

    def loss(miss):
        costs = {"miss_cost": miss, "false_alarm_cost": 5}
        flagged = KELMClassifier(threshold=costs).fit(X, y).predict(new) == 1
        return new.amount[~flagged & (truth == 1)].sum() + 5 * (flagged & (truth == 0)).sum()

    assert loss("amount") < 0.85 * loss(X.amount.mean())


def test_gaps_refunds_and_nothing_at_stake():
    X, y = payments(270, 30)
    model = KELMClassifier(threshold=BY_AMOUNT).fit(X, y)
    new = pd.DataFrame({"risk": 2.0, "amount": [np.nan, X.amount.median(), -40, 0]})
    scores = model.decision_function(new)
    assert scores[0] == pytest.approx(scores[1])
    assert np.isfinite(scores).all()
    assert model.predict(new).tolist() == [1, 1, 0, 0]


def test_a_comparison_ranks_by_risk_alone():
    methods = {"costs": KELMClassifier(threshold=BY_AMOUNT), "plain": KELMClassifier()}
    first, second = compare(*payments(270, 30), methods, folds=3, checkpoint=False).results
    assert first.scores["roc_auc"] == pytest.approx(second.scores["roc_auc"])


@pytest.mark.parametrize(
    ("threshold", "message"),
    [
        ({"miss_cost": 5}, "both costs"),
        (BY_AMOUNT | {"recall": 0.9}, "nothing else"),
        (BY_AMOUNT | {"miss_cost": "amont"}, "Did you mean 'amount'"),
        (BY_AMOUNT | {"miss_cost": {"column": 3}}, "from 0 to 2"),
        (BY_AMOUNT | {"miss_cost": -1}, "above 0"),
        (BY_AMOUNT | {"miss_cost": "shop"}, "must hold numbers"),
        (BY_AMOUNT | {"miss_cost": "risk"}, "neither signed nor standardised"),
    ],
)
def test_bad_costs_are_refused(threshold, message):
    X, y = payments(90, 10)
    with pytest.raises(ValueError, match=message):
        KELMClassifier(threshold=threshold).fit(X.assign(shop="a"), y)
