import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import OneHotEncoder

from rareclass import (
    SMOTE,
    FunctionSampler,
    KELMClassifier,
    RandomOverSampler,
    RandomUnderSampler,
    ResampledClassifier,
)
from rareclass.pipeline import make_pipeline

y = np.repeat([0, 1], [300, 30])
X = np.random.default_rng(0).normal(size=(330, 2)) + y[:, None]


def test_a_failed_fold_is_skipped():
    table = pd.DataFrame({"x": X[:, 0], "s": ["once"] + ["a"] * 329})
    encoder = make_column_transformer((OneHotEncoder(), ["s"]), remainder="passthrough")
    pipe = make_pipeline(RandomOverSampler(random_state=0), encoder, LogisticRegression())
    with pytest.warns(UserWarning, match="1 of 5 inner folds failed"):
        pipe.fit(table, y)
    assert pipe.predict_proba(table)[:, 1].mean() == pytest.approx(y.mean(), abs=0.015)


def test_without_a_usable_fold_probabilities_are_the_models_own():
    steps = RandomUnderSampler(random_state=0), KNeighborsClassifier(11)
    with pytest.warns(UserWarning, match="calibrate=False"):
        pipe = make_pipeline(*steps).fit(X[:306], y[:306])
    assert (pipe.predict_proba(X) == pipe[-1].predict_proba(X)).all()
    with pytest.raises(ValueError, match="needs held-out rows"):
        ResampledClassifier(*steps, threshold="f1").fit(X[:306], y[:306])


def test_our_classifier_survives_a_sampler_that_fails_on_folds():
    def needs_all(X, y):
        assert len(y) == 330
        return X, y

    with pytest.warns(UserWarning, match="calibrate=False"):
        pipe = make_pipeline(FunctionSampler(func=needs_all), KELMClassifier()).fit(X, y)
    plain = KELMClassifier(calibrate=False).fit(X, y)
    assert pipe.predict_proba(X) == pytest.approx(plain.predict_proba(X))


def test_a_function_on_a_second_sampler_sees_the_first_ones_rows():
    second = RandomUnderSampler(sampling_strategy=lambda y: {0: int(y.sum())}, random_state=0)
    pipe = make_pipeline(SMOTE(sampling_strategy=0.5, random_state=0), second, LogisticRegression())
    assert pipe.fit(X, y).predict_proba(X)[:, 1].mean() == pytest.approx(y.mean(), abs=0.015)


def test_a_replaced_step_gives_the_probabilities():
    pipe = make_pipeline(SMOTE(random_state=0), LogisticRegression()).fit(X, y)
    before, other = pipe.predict_proba(X), LogisticRegression().fit(X, 1 - y)
    assert (pipe.set_params(smote="passthrough").predict_proba(X) == before).all()
    pipe.set_params(logisticregression=other)
    assert (pipe.predict_proba(X) == other.predict_proba(X)).all()


def test_keywords_reach_the_classifier():
    class Shifting(GaussianNB):
        def predict_proba(self, X, shift=0):
            return super().predict_proba(X + shift)

    pipe = make_pipeline(SMOTE(random_state=0), Shifting()).fit(X, y)
    assert (pipe.predict_proba(X, shift=1) == pipe.predict_proba(X + 1)).all()


def test_a_sampler_gets_the_series():
    def drop(X, y):
        return X.loc[X.a < 2], y.loc[X.a < 2]

    table = pd.DataFrame(X, columns=["a", "b"], index=np.arange(330)[::-1])
    labels = pd.Series(y, index=table.index)
    pipe = make_pipeline(FunctionSampler(func=drop, validate=False), LogisticRegression())
    expected = LogisticRegression().fit(*drop(table, labels)).coef_
    assert pipe.fit(table, labels)[-1].coef_ == pytest.approx(expected)


def test_infinity_is_for_the_model_to_refuse():
    wider = np.c_[X, np.where(np.arange(330) == 3, np.inf, 0)]
    sampler = RandomUnderSampler(random_state=0)
    keep = make_column_transformer(("passthrough", [0, 1]))
    found = make_pipeline(sampler, keep, LogisticRegression()).fit(wider, y).predict_proba(wider)
    expected = make_pipeline(sampler, LogisticRegression()).fit(X, y).predict_proba(X)
    assert found == pytest.approx(expected, abs=0.05)
    with pytest.raises(ValueError, match="infinity"):
        make_pipeline(sampler, KELMClassifier()).fit(wider, y)
