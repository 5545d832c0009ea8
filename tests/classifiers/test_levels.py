import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.metrics import average_precision_score, roc_auc_score
from sklearn.metrics.pairwise import pairwise_kernels
from sklearn.naive_bayes import GaussianNB
from sklearn.tree import DecisionTreeClassifier

from rareclass import compare
from rareclass.classifiers import ELMClassifier, KELMClassifier, PenaltySVMClassifier
from rareclass.classifiers.kernels import KERNELS, Basis, Kernel, natural_gamma
from rareclass.ensemble import AdaBoostClassifier
from rareclass.evaluation.encoding import TableEncoder
from rareclass.geometry.points import Points


def levels(n_levels, n_rows, seed=0):
    codes = np.random.default_rng(seed).integers(n_levels, size=n_rows)
    return pd.DataFrame({"c": codes.astype(str)}), (codes < n_levels // 20) * 1


@pytest.mark.parametrize("name", KERNELS)
@pytest.mark.parametrize("columns", [[0, 1, 2, 3], [2]])
def test_kernels_equal_those_of_full_indicators(name, columns):
    rng, n_levels = np.random.default_rng(0), np.array([0, 3, 300, 70])[columns]
    values = np.column_stack(
        [rng.integers(-1, n + 1, 200) if n else rng.normal(size=200) for n in n_levels]
    ).astype(float)
    points = Points(values, np.ones(len(columns)), np.zeros(len(columns)), n_levels)
    full = np.hstack(
        [
            np.eye(n + 2)[column.astype(int)] * 0.5**0.5 if n else column[:, None]
            for column, n in zip(values.T, n_levels, strict=True)
        ]
    )
    assert_allclose(points.coordinates(None).toarray(), full)
    expected = pairwise_kernels(full, metric=name, filter_params=True, gamma=0.3, degree=2, coef0=1)
    assert_allclose(
        Basis(Kernel(name, 0.3, 2, 1), points)(points, slice(5, None)), expected[:, 5:], atol=1e-12
    )
    spread = (abs(full - full.mean(axis=0)) ** (1 if name == "laplacian" else 2)).sum() / 200
    assert natural_gamma(name, points, np.ones(200)) == pytest.approx(1 / spread)


@pytest.mark.parametrize(
    "model",
    [
        KELMClassifier(),
        ELMClassifier(600),
        PenaltySVMClassifier([10], gammas=[1]),
        AdaBoostClassifier(DecisionTreeClassifier(), n_estimators=1),
        AdaBoostClassifier(GaussianNB(), n_estimators=1),
    ],
)
def test_every_level_is_told_apart(model):
    X, y = levels(400, 4000)
    scores = model.set_params(calibrate=False).fit(X, y).decision_function(X)
    assert average_precision_score(y, scores) == pytest.approx(1)


def test_the_baselines_of_a_comparison_see_every_level():
    found = compare(*levels(200, 4000), "logistic,hgb,forest,svm", folds=2, checkpoint=False)
    assert min(result.scores["average_precision"] for result in found.results) > 0.98


def test_many_levels_never_become_dense_columns():
    X, y = levels(10_000, 20_000)
    assert sparse.issparse(TableEncoder().fit_transform(X, y))
    assert TableEncoder(dense=True).fit_transform(X, y).shape == (20_000, 1)
    with pytest.raises(ValueError, match="takes no sparse input"):
        AdaBoostClassifier(GaussianNB()).fit(X, y)


def test_class_shares_hold_nothing_of_a_rows_own_label():
    X, y = levels(1000, 2000)
    X["x"], y = np.arange(2000), np.random.default_rng(1).permutation(y)
    encoder, twice = TableEncoder(dense=True), np.r_[y, y]
    shares = encoder.fit_transform(pd.concat([X, X]), twice)[:, 1]
    assert roc_auc_score(twice, shares) == pytest.approx(0.5, abs=0.08)
    assert encoder.transform(pd.DataFrame({"c": ["new"], "x": [0]}))[0, 1] == y.mean()
