import pickle

import numpy as np
import pandas as pd
import pytest
import sklearn
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC

from rareclass import compare
from rareclass.classifiers import (
    C45Classifier,
    KELMClassifier,
    KELMClassifierCV,
    PenaltySVMClassifier,
    ResampledClassifier,
)
from rareclass.combine import RBNR
from rareclass.ensemble import KAcBagClassifier
from rareclass.over_sampling import SMOTE
from rareclass.under_sampling import RandomUnderSampler


def blobs(*sizes, shift=1.0, columns=2, seed=0):
    y = np.random.default_rng(1).permutation(np.repeat(np.arange(len(sizes)), sizes))
    return np.random.default_rng(seed).normal(size=(len(y), columns)) + shift * y[:, None], y


class Repeater:
    """A sampler with no base class."""

    def fit_resample(self, X, y):
        rows = np.r_[np.arange(len(y)), np.repeat(np.flatnonzero(y == 1), 4)]
        return X[rows], y[rows]


def recorder(log):
    class Recorder(ClassifierMixin, BaseEstimator):
        def fit(self, X, y, sample_weight=None):
            log.append((X, y, sample_weight))
            self.model_ = LogisticRegression(max_iter=500).fit(X, y)
            return self

        def predict(self, X):
            return self.model_.predict(X)

    return Recorder()


@pytest.mark.parametrize(
    "estimator",
    [LogisticRegression(), RandomForestClassifier(10), KELMClassifierCV(), C45Classifier()],
)
def test_probabilities_match_the_real_prior(estimator):
    model = ResampledClassifier(RandomUnderSampler(), estimator, random_state=0)
    model.fit(*blobs(1900, 100, shift=0.7))
    new, _ = blobs(1900, 100, shift=0.7, seed=5)
    assert model.predict_proba(new)[:, 1].mean() == pytest.approx(0.05, abs=0.02)
    assert_array_equal(model.predict(new), model.estimator_.predict(new))


@pytest.mark.parametrize("in_pipeline", [False, True])
def test_weights_reach_the_classifier_aligned(in_pipeline):
    X, y = blobs(150, 30)
    X[:, 0] = weights = np.linspace(1, 3, 180)
    log = []
    estimator = make_pipeline(recorder(log)) if in_pipeline else recorder(log)
    ResampledClassifier(RandomUnderSampler(), estimator).fit(X, y, sample_weight=weights)
    assert len(log) == 6
    for X_fit, _, weights_fit in log:
        assert_array_equal(weights_fit, X_fit[:, 0])


def test_weights_are_routed_from_an_outer_pipeline():
    (X, y), log = blobs(50, 10), []
    with sklearn.config_context(enable_metadata_routing=True):
        model = ResampledClassifier(RandomUnderSampler(), recorder(log), calibrate=False)
        pipeline = make_pipeline(model.set_fit_request(sample_weight=True))
        pipeline.fit(X, y, sample_weight=np.full(60, 2.0))
    assert log[0][2].tolist() == [2] * 20


@pytest.mark.parametrize("sampler", [SMOTE(random_state=0), Repeater()])
def test_equals_resampling_by_hand(sampler):
    X, y = blobs(120, 20)
    for estimator in (KELMClassifier(), LogisticRegression()):
        found = ResampledClassifier(sampler, estimator).fit(X, y).decision_function(X)
        expected = estimator.fit(*sampler.fit_resample(X, y)).decision_function(X)
        assert_allclose(found, expected, atol=1e-8)


@pytest.mark.parametrize("sampler", [RBNR(), Repeater()])
def test_tuning_is_not_fooled_by_offspring(sampler):
    X, y = blobs(270, 30, shift=0, columns=8)
    model = ResampledClassifier(sampler, KELMClassifierCV(), random_state=0).fit(X, y)
    assert model.estimator_.cv_scores_.max() < 0.35
    assert model.predict_proba(blobs(300, columns=8, seed=3)[0])[:, 1].max() < 0.5


def test_tuning_and_calibration_share_their_folds():
    sizes = []

    class Counting(Repeater):
        def fit_resample(self, X, y):
            sizes.append(len(y))
            return super().fit_resample(X, y)

    ResampledClassifier(Counting(), KELMClassifierCV(), threshold="f1").fit(*blobs(80, 20))
    assert sorted(sizes) == [80] * 5 + [100]


def test_counts_asked_for_shrink_with_the_folds():
    log = []
    sampler = RandomUnderSampler(sampling_strategy={0: 50, 1: 20})
    ResampledClassifier(sampler, recorder(log)).fit(*blobs(100, 20))
    assert [np.bincount(y).tolist() for _, y, _ in log] == [[50, 20]] + [[40, 16]] * 5


def test_the_estimators_threshold_applies_unless_overridden():
    X, y = blobs(100, 20)
    model = ResampledClassifier(SMOTE(), KELMClassifier(threshold=0.3))
    assert model.fit(X, y).threshold_ == pytest.approx(0.3)
    assert model.set_params(threshold=0.1).fit(X, y).threshold_ == pytest.approx(0.1)


def test_a_column_transformer_gets_the_users_frame():
    X, y = blobs(150, 30, shift=2)
    table = pd.DataFrame({"load": X[:, 0], "site": np.where(X[:, 1] > 1, "north", "south")})
    columns = make_column_transformer((OneHotEncoder(), ["site"]), (StandardScaler(), ["load"]))
    model = ResampledClassifier(SMOTE(), make_pipeline(columns, LogisticRegression()))
    assert roc_auc_score(y, model.fit(table, y).predict_proba(table)[:, 1]) > 0.9


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_matrix])
def test_in_a_pipeline_a_search_and_a_pickle(container):
    X, y = blobs(100, 20, shift=2)
    model = ResampledClassifier(RBNR(), KELMClassifier(), random_state=0)
    grid = {"resampledclassifier__estimator__gamma": [1e6, 0.5]}
    pipeline = make_pipeline(StandardScaler(with_mean=False), model)
    search = GridSearchCV(pipeline, grid, scoring="average_precision", cv=2).fit(container(X), y)
    assert list(search.best_params_.values()) == [0.5]
    loaded = pickle.loads(pickle.dumps(search))
    assert_array_equal(loaded.predict_proba(container(X)), search.predict_proba(container(X)))


def test_same_seed_same_result_for_any_thread_count():
    X, y = blobs(300, 40, 20)
    one, two = (
        ResampledClassifier(RBNR(n_jobs=n), KELMClassifierCV(n_jobs=n), random_state=1).fit(X, y)
        for n in (1, 2)
    )
    assert_array_equal(one.predict_proba(X), two.predict_proba(X))


@pytest.mark.parametrize("estimator", [LogisticRegression(), KELMClassifier()])
def test_without_a_sampler_it_only_moves_the_threshold(estimator):
    X, y = blobs(400, 40)
    model = ResampledClassifier(None, estimator, threshold={"recall": 0.9}, calibrate=False)
    found, plain = model.fit(X, y).decision_function(X), estimator.fit(X, y).decision_function(X)
    assert_allclose(found - plain, (found - plain)[0])
    assert model.predict(X)[y == 1].mean() >= 0.85 > estimator.predict(X)[y == 1].mean()


def test_errors():
    X, y = blobs(30, 10)
    with pytest.raises(TypeError, match="and then an estimator"):
        ResampledClassifier(LogisticRegression(), SMOTE()).fit(X, y)
    with pytest.raises(ValueError, match="cannot carry sample_weight"):
        ResampledClassifier(Repeater(), KELMClassifier()).fit(X, y, sample_weight=np.ones(40))
    with pytest.raises(ValueError, match="must keep rows"):
        ResampledClassifier(RandomUnderSampler(sampling_strategy={0: 0}), KELMClassifier()).fit(
            X, y
        )


def test_a_tuner_that_ends_a_pipeline_is_tuned_as_it_is_alone():
    X, y = blobs(150, 20, columns=4)
    sampler, weights = SMOTE(random_state=0), np.linspace(1, 2, len(y))
    alone = ResampledClassifier(sampler, KELMClassifierCV(), threshold="f1")
    piped = clone(alone).set_params(estimator=make_pipeline(StandardScaler(), KELMClassifierCV()))
    for model in (alone, piped):
        model.fit(X, y, sample_weight=weights)
    assert_allclose(piped.estimator_[-1].cv_scores_, alone.estimator_.cv_scores_, atol=1e-6)
    assert_allclose(piped.predict_proba(X), alone.predict_proba(X), atol=1e-6)
    assert_array_equal(piped.predict(X), piped.estimator_.predict(X))


@pytest.mark.parametrize("tuner", [KELMClassifierCV(), PenaltySVMClassifier()])
def test_steps_before_a_tuner_never_see_its_held_out_rows(tuner):
    X, y = blobs(100, 20, shift=0, columns=500)
    model = ResampledClassifier(SMOTE(random_state=0), make_pipeline(SelectKBest(k=20), tuner))
    assert model.fit(X, y).estimator_[-1].cv_scores_.max() < 0.45
    leaky = clone(tuner).fit(SelectKBest(k=20).fit_transform(X, y), y)
    assert leaky.cv_scores_.max() > 0.6


@pytest.mark.parametrize("wrap", [clone, make_pipeline, lambda svm: GridSearchCV(svm, {"C": [1]})])
@pytest.mark.parametrize("sizes", [(100, 20, 20), (100, 20, 20, 20)])
def test_scores_of_pairs_are_not_read_as_those_of_classes(wrap, sizes):
    X, y = blobs(*sizes, shift=5)
    svm = SVC(decision_function_shape="ovo")
    assert ResampledClassifier(SMOTE(), wrap(svm)).fit(X, y).score(X, y) > 0.98
    assert svm.decision_function_shape == "ovo"
    found = compare(X, y, [wrap(svm)], folds=2, checkpoint=False)
    assert found.results[0].scores["roc_auc"] > 0.98


def test_counts_from_a_function_shrink_with_the_folds():
    log = []
    sampler = RandomUnderSampler(sampling_strategy=lambda y: {0: 90})
    ResampledClassifier(sampler, recorder(log)).fit(*blobs(100, 20))
    assert [np.bincount(y).tolist() for _, y, _ in log] == [[90, 20]] + [[72, 16]] * 5


def test_a_fold_that_is_past_the_ratio_is_hardly_resampled():
    (X, y), log = blobs(100, 20), []
    groups = np.zeros(120)
    groups[np.r_[np.flatnonzero(y == 0)[:80], np.flatnonzero(y == 1)[:10]]] = 1
    model = ResampledClassifier(SMOTE(sampling_strategy=0.25), recorder(log))
    model.fit(X, y, groups=groups)
    assert sorted(np.bincount(y).tolist() for _, y, _ in log) == [[20, 11], [80, 20], [100, 25]]


def test_an_ensembles_strategy_shrinks_with_its_folds_too():
    X, y = blobs(100, 20, shift=4)
    assert KAcBagClassifier(sampling_strategy={0: 95}, cv=2).fit(X, y).score(X, y) > 0.95


@pytest.mark.parametrize("estimator", [KELMClassifier(), LogisticRegression()])
def test_the_sampler_is_fitted_as_it_would_be_alone(estimator):
    X, y = blobs(100, 20)
    X, sampler = pd.DataFrame(X, columns=["a", "b"]), RandomUnderSampler(random_state=0)
    fitted = ResampledClassifier(sampler, estimator).fit(X, y).sampler_
    assert_array_equal(fitted.sample_indices_, sampler.fit(X, y).sample_indices_)
    assert (fitted.n_features_in_, fitted.feature_names_in_.tolist()) == (2, ["a", "b"])


@pytest.mark.parametrize("model", [KELMClassifier(), KELMClassifierCV()])
def test_a_class_of_one_row_gets_a_warning(model):
    with pytest.warns(UserWarning, match=r"hold out the classes \[2\]"):
        model.fit(*blobs(50, 10, 1))


def test_an_estimator_may_take_deep_only_as_a_keyword():
    class LikeCatBoost(LogisticRegression):
        def get_params(self, **keywords):
            return super().get_params(**keywords)

    X, y = np.arange(60.0)[:, None], np.arange(60) >= 50
    model = ResampledClassifier(None, LikeCatBoost(), threshold="f1").fit(X, y)
    assert model.predict([[0.0], [59.0]]).tolist() == [False, True]
