import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn import config_context
from sklearn.base import clone
from sklearn.cluster import KMeans
from sklearn.datasets import make_classification
from sklearn.decomposition import PCA
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import MultinomialNB
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.svm import LinearSVC

from rareclass import (
    SMOTE,
    KELMClassifier,
    KELMClassifierCV,
    RandomUnderSampler,
    ResampledClassifier,
    TomekLinks,
)
from rareclass.pipeline import Pipeline, make_pipeline
from rareclass.sampling import FunctionSampler

rng = np.random.default_rng(0)
y = rng.permutation(np.repeat([0, 1], [540, 60]))
X = rng.normal(size=(600, 3)) + 0.7 * y[:, None]

LAYOUTS = {
    "sampler first": lambda: [SMOTE(random_state=0)],
    "scaler before": lambda: [StandardScaler(), RandomUnderSampler(random_state=0)],
    "scaler after": lambda: [SMOTE(random_state=0), "passthrough", StandardScaler()],
    "selection before": lambda: [PCA(), SelectKBest(k=2), SMOTE(random_state=0)],
    "two samplers": lambda: [SMOTE(random_state=0), None, TomekLinks()],
    "interleaved": lambda: [
        SMOTE(sampling_strategy={1: 500}, random_state=0),
        StandardScaler(),
        RandomUnderSampler(sampling_strategy={0: 500}, random_state=0),
        PCA(2),
    ],
}


@pytest.fixture(params=LAYOUTS)
def head(request):
    return LAYOUTS[request.param]


def by_hand(steps, weights=None):
    """The resampled rows, labels and weights, and X as the last step sees it."""
    rows, labels, real = X, y, X
    for step in steps:
        if hasattr(step, "fit_resample"):
            rows, labels = step.fit_resample(rows, labels)
            weights = None if weights is None else weights[step.plan_.origins]
        elif hasattr(step, "transform"):
            rows, real = step.fit_transform(rows, labels), step.transform(real)
    return rows, labels, weights, real


@pytest.mark.parametrize("calibrate", [True, False])
def test_decisions_are_the_classifiers_own(head, calibrate):
    rows, labels, _, real = by_hand(head())
    expected, model = LogisticRegression().fit(rows, labels), LogisticRegression()
    pipe = make_pipeline(*head(), model, calibrate=calibrate).fit(X, y)
    assert pipe[-1] is model is pipe.named_steps.logisticregression
    np.testing.assert_allclose(model.coef_, expected.coef_, rtol=1e-6)
    np.testing.assert_array_equal(pipe.predict(X), expected.predict(real))
    np.testing.assert_allclose(pipe.decision_function(X), expected.decision_function(real))
    assert pipe.score(X, y) == expected.score(real, y)
    assert (pipe.classes_.tolist(), pipe.n_features_in_) == ([0, 1], 3)
    chances = pipe.predict_proba(X)
    np.testing.assert_allclose(np.exp(pipe.predict_log_proba(X)), chances)
    if calibrate:
        assert chances[:, 1].mean() == pytest.approx(0.1, abs=0.012)
    else:
        np.testing.assert_allclose(chances, expected.predict_proba(real))
    for copy in pickle.loads(pickle.dumps(pipe)), clone(pipe).fit(X, y), pipe[:]:
        np.testing.assert_allclose(copy.predict_proba(X), chances)


@pytest.mark.parametrize("calibrate", [True, False])
@pytest.mark.parametrize("routing", [True, False])
def test_weights_follow_their_rows(head, calibrate, routing):
    weights = np.linspace(0.1, 5, len(y))
    rows, labels, carried, _ = by_hand(head(), weights)
    expected = LogisticRegression().fit(rows, labels, sample_weight=carried)
    with config_context(enable_metadata_routing=routing):
        steps = [*head(), LogisticRegression()]
        for step in steps if routing else ():
            if isinstance(step, StandardScaler | LogisticRegression):
                step.set_fit_request(sample_weight=step is steps[-1])
        key = "sample_weight" if routing else "logisticregression__sample_weight"
        pipe = make_pipeline(*steps, calibrate=calibrate).fit(X, y, **{key: weights})
        assert pipe.predict_proba(X).shape == (600, 2)
    np.testing.assert_allclose(pipe[-1].coef_, expected.coef_, rtol=1e-6)


def test_a_selection_among_noise_does_not_make_probabilities_sure():
    noise, new = np.random.default_rng(1).normal(size=(2, 200, 2000))
    labels = np.arange(200) % 5 == 0
    pipe = make_pipeline(SelectKBest(k=20), SMOTE(random_state=0), LogisticRegression())
    assert pipe.fit(noise, labels).predict_proba(new)[:, 1].max() < 0.45


def test_our_classifier_ends_any_layout(head):
    pipe = make_pipeline(*head(), KELMClassifier()).fit(X, y)
    assert pipe.predict_proba(X)[:, 1].mean() == pytest.approx(0.1, abs=0.03)
    assert pipe[-1].classes_.tolist() == [0, 1]


@pytest.mark.parametrize("last", [KELMClassifier(threshold="f1"), KELMClassifierCV(gammas=(0.1,))])
@pytest.mark.parametrize("calibrate", [True, False])
def test_our_classifiers_tune_on_real_rows(last, calibrate):
    expected = ResampledClassifier(SMOTE(random_state=0), last, calibrate=calibrate).fit(X, y)
    pipe = make_pipeline(SMOTE(random_state=0), clone(last), calibrate=calibrate).fit(X, y)
    np.testing.assert_array_equal(pipe.predict(X), expected.predict(X))
    assert pipe[-1].get_params() == last.get_params()


def test_search_over_steps_and_their_parameters():
    pipe = Pipeline([("scale", StandardScaler()), ("sample", SMOTE()), ("model", LinearSVC())])
    grid = [{"sample__k_neighbors": [2], "model__C": [0.1, 1]}, {"sample": ["passthrough"]}]
    search = GridSearchCV(pipe, grid, scoring="recall", cv=2, error_score="raise")
    search.fit(X, y, model__sample_weight=np.ones(600))
    assert search.best_estimator_["sample"].k_neighbors == 2
    assert not hasattr(search, "predict_proba")


def test_equals_imbalanced_learn_with_its_samplers():
    peer = pytest.importorskip("imblearn.pipeline")
    from imblearn import over_sampling, under_sampling

    def steps():
        samplers = over_sampling.SMOTE(random_state=0), under_sampling.TomekLinks()
        return PCA(2), *samplers, StandardScaler(), LogisticRegression()

    ours, theirs = make_pipeline(*steps()).fit(X, y), peer.make_pipeline(*steps()).fit(X, y)
    np.testing.assert_allclose(ours.decision_function(X), theirs.decision_function(X))
    np.testing.assert_array_equal(ours[2].sample_indices_, theirs[2].sample_indices_)
    np.testing.assert_allclose(ours[:-1].fit_transform(X, y), theirs[:-1].fit_transform(X, y))
    assert ours.get_params().keys() - theirs.get_params().keys() == {"calibrate", "cv"}
    pipe = make_pipeline(under_sampling.RandomUnderSampler())
    rows, _, weights = pipe.fit_resample(np.abs(X), y, np.abs(X[:, 0]))
    np.testing.assert_array_equal(rows[:, 0], weights)


def test_last_steps_that_do_not_classify():
    under = RandomUnderSampler(random_state=0)
    pipe = make_pipeline(under, StandardScaler()).set_output(transform="pandas")
    frame = pd.DataFrame(X, columns=list("abc"))
    assert pipe.fit_transform(frame, y).shape == (120, 3)
    assert pipe.transform(frame).shape == (600, 3)
    np.testing.assert_allclose(pipe.inverse_transform(pipe.transform(frame)), X)
    assert pipe.get_feature_names_out().tolist() == list("abc")
    assert len(make_pipeline(under, KMeans(2)).fit_predict(X, y)) == 120
    sampling = make_pipeline(StandardScaler(), under, SMOTE(sampling_strategy={1: 70}))
    assert np.bincount(sampling.fit(X, y).fit_resample(X, y)[1]).tolist() == [60, 70]
    assert not any(hasattr(sampling, name) for name in ("predict", "transform", "fit_transform"))
    assert not hasattr(pipe, "fit_resample")


def test_regression_without_outliers():
    target = np.where(y == 1, 1e6, 2 * X[:, 0])
    drop = FunctionSampler(func=lambda X, y: (X[y < 1e5], y[y < 1e5]), validate=False)
    pipe = make_pipeline(drop, LinearRegression()).fit(X, target)
    np.testing.assert_allclose(pipe.predict(X), 2 * X[:, 0], atol=1e-9)


def test_raw_text():
    texts = [f"{'leak' if label else 'fine'} unit{i}" for i, label in enumerate(y)]
    pipe = make_pipeline(TfidfVectorizer(), RandomUnderSampler(), MultinomialNB()).fit(texts, y)
    assert pipe.predict(["leak", "fine"]).tolist() == [1, 0]
    assert pipe.predict_proba(texts)[:, 1].mean() == pytest.approx(0.1, abs=0.03)
    pipe = make_pipeline(FunctionSampler(validate=False), TfidfVectorizer(), MultinomialNB())
    with pytest.warns(UserWarning, match="resampled prior"):
        pipe.fit(texts, y)


calls = []


def counted(X, y=None):
    calls.append(len(X))
    return X if y is None else (X, y)


@pytest.mark.parametrize("calibrate", [True, False])
def test_memory_spares_a_second_fit(tmp_path, calibrate):
    steps = FunctionTransformer(counted), FunctionSampler(func=counted), LogisticRegression()
    pipe = make_pipeline(*steps, memory=str(tmp_path), calibrate=calibrate).fit(X, y)
    assert calls
    calls.clear()
    pipe.set_params(logisticregression__C=2).fit(X, y)
    assert not calls


def test_validation_rows_are_transformed_but_not_resampled():
    with config_context(enable_metadata_routing=True):
        model = HistGradientBoostingClassifier(max_iter=2, early_stopping=True)
        model.set_fit_request(X_val=True, y_val=True)
        for calibrate in (True, False):
            steps = PCA(2), SMOTE(), PCA(1), model
            pipe = make_pipeline(*steps, transform_input=["X_val"], calibrate=calibrate)
            assert len(pipe.fit(X, y, X_val=X, y_val=y)[-1].validation_score_) == 3


def test_groups_reach_the_inner_folds():
    with pytest.raises(ValueError, match="only one group"):
        make_pipeline(SMOTE(), LogisticRegression()).fit(X, y, groups=np.zeros(600))


def test_verbose(capsys):
    make_pipeline(PCA(), SMOTE(), LogisticRegression(), verbose=True).fit(X, y)
    first, second = capsys.readouterr().out.splitlines()
    assert "(step 1 of 3) Processing pca" in first
    assert "(steps 2 to 3 of 3) Processing smote, logisticregression" in second


def test_mistakes():
    pipe = make_pipeline(SMOTE(), LogisticRegression())
    with pytest.raises(NotFittedError):
        pipe.predict_proba(X)
    with pytest.raises(ValueError, match="Did you mean 'logisticregression'"):
        pipe.fit(X, y, logistic__sample_weight=y)
    with pytest.raises(TypeError, match="List its steps"):
        make_pipeline(make_pipeline(SMOTE(), PCA()), LogisticRegression()).fit(X, y)
    with pytest.raises(TypeError, match="should be transformers"):
        make_pipeline(LinearSVC(), SMOTE(), LogisticRegression()).fit(X, y)
    with pytest.raises(ValueError, match="next to each other"):
        make_pipeline(SMOTE(), PCA(), TomekLinks(), KELMClassifierCV()).fit(X, y)


def test_a_pipeline_that_resamples_and_tunes_can_itself_be_wrapped():
    X, y = make_classification(120, 5, weights=[0.8], random_state=0)
    pipe = make_pipeline(StandardScaler(), SMOTE(random_state=0), KELMClassifierCV())
    wrapped = ResampledClassifier(None, pipe, cv=2).fit(X, y)
    np.testing.assert_array_equal(wrapped.predict(X), pipe.fit(X, y).predict(X))
