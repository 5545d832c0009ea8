"""What every exported ensemble promises."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.datasets import make_classification
from sklearn.tree import DecisionTreeClassifier

from rareclass import ensemble

TREE = DecisionTreeClassifier(max_depth=4, splitter="random")


@pytest.fixture(params=ensemble.__all__)
def model(request):
    return getattr(ensemble, request.param)(n_estimators=4, random_state=0, calibrate=False)


def learning_with(estimator, model):
    if "estimator" in model.get_params():
        model.set_params(estimator=estimator)
    if isinstance(model, ensemble.RUSBoostClassifier) and estimator is None:
        model.set_params(n_estimators=20)  # A stump tells only two classes apart.
    return model


@pytest.mark.parametrize("estimator", [None, DecisionTreeClassifier(max_depth=4)])
def test_text_gaps_and_three_classes(model, estimator):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"line": rng.choice(list("abcdefgh"), 600), "heat": rng.random(600)})
    y = X["line"].map({"b": "leak", "f": "crack"}).fillna("fine")
    X.loc[::7, "heat"], X.loc[::50, "line"] = np.nan, None
    assert learning_with(estimator, model).fit(X, y).score(X, y) > 0.95
    assert model.predict_proba(
        pd.DataFrame({"line": ["new"], "heat": [np.nan]})
    ).sum() == pytest.approx(1)


@pytest.mark.parametrize("estimator", [None, DecisionTreeClassifier(max_depth=4)])
def test_sparse_input(model, estimator):
    X = sparse.random_array((400, 10), density=0.2, rng=0, format="csr")
    y = X[:, [3]].toarray().ravel() > 0
    assert learning_with(estimator, model).fit(X, y).score(X, y) > 0.95


@pytest.mark.parametrize("estimator", [None, TREE])
def test_threads_do_not_change_the_result(model, estimator):
    X, y = make_classification(3000, 40, weights=[0.8], flip_y=0.1, random_state=0)
    learning_with(estimator, model)
    one, two = (model.set_params(n_jobs=n).fit(X, y).predict_proba(X) for n in (1, 2))
    np.testing.assert_array_equal(one, two)


def test_a_class_of_one_row(model):
    X, y = np.arange(40.0).reshape(20, 2), np.arange(20) == 19
    np.testing.assert_allclose(model.fit(X, y).predict_proba(X).sum(axis=1), 1)


@pytest.mark.parametrize("cls", [ensemble.SMOTEBoostClassifier, ensemble.PCBoostClassifier])
def test_sorting_the_real_rows_once_changes_nothing(cls, monkeypatch):
    X, y = make_classification(300, 5, weights=[0.8], flip_y=0.1, random_state=0)
    X = X.round(1).astype(np.float32)
    X[::9, 2] = np.nan
    model = cls(n_estimators=5, random_state=0, calibrate=False)
    merged = model.fit(X, y).estimators_
    monkeypatch.setattr(cls, "_only_adds", False)
    np.testing.assert_equal(model.fit(X, y).estimators_, merged)
