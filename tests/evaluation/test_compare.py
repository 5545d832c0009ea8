import json
import time
from typing import ClassVar

import numba
import numpy as np
import polars as pl
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score, f1_score, recall_score, roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from rareclass.evaluation import catalogue, compare
from rareclass.evaluation.folds import _stopwatch, make_folds
from rareclass.evaluation.results import SCORES


def blobs(**sizes):
    y = np.repeat(list(sizes), list(sizes.values()))
    centres = np.repeat(np.eye(len(sizes), 4) * 1.5, list(sizes.values()), axis=0)
    return centres + np.random.default_rng(0).normal(size=centres.shape), y


def without_times(record):
    if isinstance(record, dict):
        return {key: without_times(value) for key, value in record.items() if key != "fit_seconds"}
    return [without_times(item) for item in record] if isinstance(record, list) else record


class Spy(ClassifierMixin, BaseEstimator):
    """Reads the label from the second column, and notes the row numbers in the first."""

    seen: ClassVar = []

    def __init__(self, needs_row=None):
        self.needs_row = needs_row

    def fit(self, X, y):
        if self.needs_row is not None and self.needs_row not in X[:, 0]:
            raise RuntimeError("unlucky")
        self.classes_, self.rows_ = np.unique(y), set(X[:, 0])
        return self

    def decision_function(self, X):
        self.seen.append((self.rows_, set(X[:, 0])))
        return X[:, 1]

    def predict(self, X):
        return X[:, 1].astype(int)


@pytest.fixture
def spied(monkeypatch):
    """Data for the spies, and `compare` with estimators in place of names."""
    monkeypatch.setattr("rareclass.evaluation.comparison.make_methods", dict)
    Spy.seen.clear()
    y = np.arange(40) % 4 == 0
    return np.column_stack([np.arange(40), y]), y


def test_scores_equal_a_loop_over_scikit_learn():
    X, y = blobs(fault=25, ok=90)
    [result] = compare(X, y, "logistic", folds=3, repeats=2, random_state=4).to_dict()["results"]
    rare, expected = y == "fault", []
    for fold in make_folds(rare * 1, 3, 2, 4):
        model = make_pipeline(StandardScaler(), LogisticRegression())
        scores = model.fit(X[fold.train], rare[fold.train]).decision_function(X[fold.test])
        truth = rare[fold.test]
        recalls = recall_score(truth, scores > 0, average=None)
        hits = truth[scores > 0]
        ranking = [average_precision_score(truth, scores), roc_auc_score(truth, scores)]
        decisions = [f1_score(truth, scores > 0), recalls.prod() ** 0.5, recalls[1], hits.mean()]
        expected.append(ranking + decisions)
    assert np.allclose([[fold[name] for name in SCORES] for fold in result["folds"]], expected)
    assert np.allclose([result[name] for name in SCORES], np.mean(expected, axis=0))


def test_methods_share_folds_and_never_train_on_their_test_rows(spied):
    compare(*spied, {"a": Spy(), "b": Spy()}, folds=5, repeats=2)
    assert Spy.seen[::2] == Spy.seen[1::2]
    assert all(train == set(range(40)) - test for train, test in Spy.seen)
    assert len({frozenset(test) for _, test in Spy.seen}) == 10


def test_a_failed_fold_is_counted_and_cannot_win(spied):
    X, y = spied
    weak = make_pipeline(StandardScaler(), LogisticRegression(C=1e-9))
    comparison = compare(X, y, {"lucky": Spy(needs_row=0), "weak": weak}, folds=5)
    first, last = json.loads(json.dumps(comparison.to_dict(), allow_nan=False))["results"]
    assert (first["method"], last["method"], last["failed_folds"]) == ("weak", "lucky", 1)
    assert last["average_precision"] is None
    assert [fold["f1"] for fold in last["folds"] if not fold["error"]] == [1] * 4
    assert "lucky failed in 1 of 5 folds: RuntimeError: unlucky" in str(comparison)


def test_compiling_is_not_fit_time():
    start = time.perf_counter()
    with _stopwatch() as laps:
        numba.njit(lambda: 1)()
    assert len(laps) == 2
    assert 0 <= sum(laps) < laps[0] <= time.perf_counter() - start


def test_several_rare_classes_are_scored_each_and_averaged():
    comparison = compare(*blobs(dent=15, ok=60, rust=20), "logistic", folds=3)
    [result] = comparison.results
    assert comparison.datasets[0].rare == ["rust", "dent"]
    assert list(result.classes) == ["ok", "rust", "dent"]
    each = [result.classes[label]["f1"] for label in ("rust", "dent")]
    assert result.scores["f1"] == pytest.approx(np.mean(each))
    assert sum(np.sum(fold.confusion, axis=1) for fold in result.folds).tolist() == [60, 20, 15]


@pytest.mark.parametrize("method", ["svm", "c45"])
def test_a_sampler_that_changes_nothing_changes_no_score(method):
    with pytest.warns(UserWarning, match="counts as rare but is the largest"):
        results = compare(
            *blobs(a=30, b=30, c=30), [method, f"smote+{method}"], rare=["a", "b", "c"], folds=3
        ).results
    assert results[0].classes == results[1].classes


def test_naming_a_rare_class_pools_the_others():
    X, y = blobs(dent=15, ok=60, rust=1)
    [data] = compare(X, y, "logistic", rare="dent", folds=3).datasets
    assert (data.class_counts, data.pooled) == ({"rest": 61, "dent": 15}, ["ok", "rust"])


@pytest.mark.parametrize(("labels", "rare"), [([0.0, 1.0], "1"), ([False, True], "true")])
def test_a_rare_label_given_as_text(labels, rare):
    X, y = blobs(a=30, b=9)
    [data] = compare(X, np.take(labels, y == "b"), "logistic", rare=rare, folds=3).datasets
    assert data.rare == [str(labels[1])]


def test_the_seed_decides_the_result_and_the_threads_do_not():
    def run(**options):
        comparison = compare(*blobs(a=50, b=12), "rbnr+kelm,smote+c45", folds=2, **options)
        return without_times(comparison.to_dict()["results"])

    assert run(n_jobs=1) == run(n_jobs=2) != run(random_state=1)


@pytest.mark.parametrize(
    "method",
    [*catalogue.CLASSIFIERS, *(f"{name}+logistic" for name in catalogue.SAMPLERS), "smote+hgb"],
)
def test_every_method_learns_from_text_and_gaps(method):
    rng = np.random.default_rng(0)
    rare = np.arange(240) % 4 == 0
    size = np.where(rng.random(240) < 0.1, np.nan, rng.normal(size=240))
    kind = np.where(rare, "hot", rng.choice(["cold", "mild", None], 240)).tolist()
    X = pl.DataFrame({"size": size, "kind": kind, "empty": np.full(240, np.nan)})
    [result] = compare(X, rare, method, folds=2).results
    assert [(fold.error, fold.warnings) for fold in result.folds] == [(None, [])] * 2
    assert result.scores["roc_auc"] > 0.9


def test_spellings_of_a_method():
    spellings = ["Safe_Level_SMOTE + C4.5", "SafeLevelSMOTE+C45Classifier,RBNR+KELM", "hgb"]
    names = ["safe-level-smote+c45", "rbnr+kelm", "gradient-boosting"]
    assert list(catalogue.make_methods(spellings)) == names


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"methods": "cwbsuc"}, "Did you mean 'cwbusc'"),
        ({"methods": "smot+kelm"}, "Did you mean 'smote'"),
        ({"methods": "smote"}, r"smote\+kelm"),
        ({"methods": "rus+smote+kelm"}, "too many parts"),
        ({"methods": []}, "No method"),
        ({"rare": "falt"}, "Did you mean 'fault'"),
        ({"folds": 7}, "'fault' has 6 rows, fewer than the 7 folds.*--folds 6"),
        ({"folds": 1}, "at least 2"),
        ({"n_jobs": 0}, "n_jobs"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(ValueError, match=message):
        compare(*blobs(fault=6, ok=20), **options)
