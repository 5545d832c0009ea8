import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.datasets import load_breast_cancer, load_digits

from benchmarks.j48_agreement import j48, weka_is_installed
from rareclass.classifiers.c45 import C45Classifier


def mixed_table(n=1500):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(n, 3)).round(2), columns=["heat", "load", "speed"])
    X["line"] = rng.choice(list("abcde"), n)
    risk = X["heat"] * X["line"].isin(["b", "d"]) + X["load"] + rng.normal(size=n) / 2
    return X.mask(rng.random(X.shape) < 0.05), np.where(risk > 1, "fault", "fine")


def fitted(X, y, sample_weight=None, **options):
    return C45Classifier(calibrate=False, **options).fit(X, y, sample_weight)


@pytest.mark.skipif(not weka_is_installed(), reason="needs Weka and a JDK")
def test_agrees_with_j48():
    tables = [load(return_X_y=True, as_frame=True) for load in (load_breast_cancer, load_digits)]
    splits = [(X[::2], X[1::2], np.asarray(y)[::2]) for X, y in [*tables, mixed_table()]]
    for (train, test, labels), (n_leaves, predictions) in zip(splits, j48(splits), strict=True):
        ours = fitted(train, labels)
        assert np.mean(ours.predict(test) == predictions) >= 0.98
        assert ours.n_leaves_ == pytest.approx(n_leaves, rel=0.1)


def test_each_parameter_bounds_the_tree():
    X, y = mixed_table()
    sizes = [
        fitted(X, y, **options).n_leaves_
        for options in ({"prune": False}, {}, {"confidence": 0.001}, {"min_samples_leaf": 400})
    ]
    assert sizes == sorted(set(sizes), reverse=True)
    assert fitted(X, y, max_depth=2, prune=False).depth_ == 2


def test_weights_that_sum_to_one_grow_the_same_tree():
    X, y = mixed_table()
    light = fitted(X, y, np.full(len(y), 1 / len(y)))
    np.testing.assert_allclose(light.predict_proba(X), fitted(X, y).predict_proba(X))


def test_an_unseen_level_gets_the_shares_of_its_node():
    model = fitted(pd.DataFrame({"line": list("aaaaaabbbb")}), [0] * 6 + [1] * 4)
    shares = model.predict_proba(pd.DataFrame({"line": ["a", "b", "new"]}))
    np.testing.assert_allclose(shares, [[1, 0], [0, 1], [0.6, 0.4]])


def test_a_fitted_tree_holds_no_rows():
    X = np.random.default_rng(0).normal(size=(20_000, 3))
    assert len(pickle.dumps(fitted(X, X[:, 0] > 2))) < 3000


def test_huge_sparse_input_is_refused():
    with pytest.raises(ValueError, match="20,000 rows by 20,000 columns exceed its limit"):
        fitted(sparse.eye_array(20_000), np.arange(20_000) % 2)


@pytest.mark.parametrize(
    "options", [{"max_depth": 0}, {"min_samples_leaf": 0.5}, {"confidence": 0.6}, {"prune": "no"}]
)
def test_bad_parameters_are_named(options):
    with pytest.raises(ValueError, match=f"{next(iter(options))} must be"):
        fitted(*mixed_table(), **options)
