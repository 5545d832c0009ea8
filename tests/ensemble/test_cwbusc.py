import pickle
from typing import ClassVar

import numpy as np
import pytest
from scipy import sparse
from sklearn.datasets import make_classification
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

from rareclass.classifiers.c45 import C45Classifier
from rareclass.ensemble import AdaBoostClassifier, CWBUSCClassifier
from rareclass.under_sampling import WeightedBoundaryUnderSampler

BALANCES = [None, "once", "each_round"]
X, y = make_classification(600, 6, n_informative=4, weights=[0.88], flip_y=0.04, random_state=0)


def cwbusc(estimator=None, **options):
    return CWBUSCClassifier(
        estimator, **{"n_estimators": 6, "random_state": 0, "calibrate": False, **options}
    )


@pytest.mark.parametrize(("balance", "strategy"), [(None, None), ("once", "auto")])
@pytest.mark.parametrize(
    "options",
    [{}, {"k_neighbors": 4, "boundary": "reverse_knn", "boundary_share": 0.5, "scale": False}],
)
def test_is_adaboost_on_the_samplers_rows(balance, strategy, options):
    sampler = WeightedBoundaryUnderSampler(sampling_strategy=strategy, random_state=0, **options)
    steps = AdaBoostClassifier(n_estimators=6, calibrate=False).fit(*sampler.fit_resample(X, y))
    whole = cwbusc(balance=balance, **options).fit(X, y)
    np.testing.assert_array_equal(whole.predict_proba(X), steps.predict_proba(X))


def test_each_round_learns_from_a_fresh_balanced_draw():
    class Spy(DecisionTreeClassifier):
        seen: ClassVar = []

        def fit(self, X, y, sample_weight):
            self.seen.append((X.tobytes(), np.bincount(y).tolist(), sample_weight))
            return super().fit(X, y, sample_weight)

    cwbusc(Spy(max_depth=4), balance="each_round", n_estimators=3).fit(X, y)
    draws, counts, weights = zip(*Spy.seen, strict=True)
    assert len(set(draws)) == 3
    np.testing.assert_allclose(weights[0], 1)
    assert counts == ([y.sum()] * 2,) * 3


@pytest.mark.parametrize("balance", BALANCES)
def test_threads_and_pickling_change_nothing(balance):
    alone, threaded = (cwbusc(balance=balance, calibrate=True, n_jobs=n).fit(X, y) for n in (1, 3))
    restored = pickle.loads(pickle.dumps(threaded))
    np.testing.assert_array_equal(restored.predict_proba(X), alone.predict_proba(X))


@pytest.mark.parametrize("balance", BALANCES)
def test_probabilities_are_on_the_real_prior(balance):
    X, y = make_classification(4000, 6, weights=[0.92], flip_y=0.04, random_state=1)
    model = cwbusc(balance=balance, calibrate=True).fit(X[:2000], y[:2000])
    assert model.predict_proba(X[2000:])[:, 1].mean() == pytest.approx(y.mean(), abs=0.025)


def test_in_a_grid_search_over_a_sparse_pipeline():
    pipeline = make_pipeline(StandardScaler(with_mean=False), cwbusc(C45Classifier()))
    grid = {"cwbuscclassifier__estimator__max_depth": [1, 8]}
    search = GridSearchCV(pipeline, grid, scoring="roc_auc", cv=2, error_score="raise")
    scores = search.fit(sparse.csr_array(X), y).cv_results_["mean_test_score"]
    assert scores[0] != scores[1]
    assert scores.max() > 0.7


def test_a_misspelt_balance():
    with pytest.raises(ValueError, match="Did you mean 'each_round'"):
        cwbusc(balance="each round").fit(X, y)
