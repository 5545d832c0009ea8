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


@pytest.mark.parametrize("seed", range(30))
def test_sparse_input_grows_the_tree_of_its_dense_copy(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(400, 12)).round(seed % 3) * (rng.random((400, 12)) < np.linspace(0, 1, 12))
    y = np.digitize(X.sum(axis=1) + rng.normal(size=400), np.linspace(0, 3, (1, 2, 8)[seed // 10]))
    weights = rng.exponential(size=400) if seed % 4 else None
    if seed == 0:
        X[::9, 5] = np.nan
    model = C45Classifier(prune=seed % 5 > 0, max_depth=4 if seed > 25 else None, calibrate=False)
    expected, chances = model.fit(X, y, weights).tree_, model.predict_proba(X[::-1] * 1.1)
    model.fit(sparse.csr_array(X), y, weights)
    assert expected.n_leaves > 3
    for found, array in zip(model.tree_, expected, strict=True):
        np.testing.assert_allclose(found, array, atol=1e-9)
    np.testing.assert_allclose(model.predict_proba(sparse.csr_array(X[::-1] * 1.1)), chances)


def test_huge_sparse_input_is_refused_only_with_gaps():
    y = np.arange(20_000) % 2
    X = sparse.hstack([sparse.eye_array(20_000), y[:, None]], format="csr")
    assert (fitted(X, y).predict(X) == y).all()
    X.data[0] = np.nan
    with pytest.raises(ValueError, match="20,000 rows by 20,001 columns exceed its limit"):
        fitted(X, y)


@pytest.mark.parametrize(
    "options", [{"max_depth": 0}, {"min_samples_leaf": 0.5}, {"confidence": 0.6}, {"prune": "no"}]
)
def test_bad_parameters_are_named(options):
    with pytest.raises(ValueError, match=f"{next(iter(options))} must be"):
        fitted(*mixed_table(), **options)
