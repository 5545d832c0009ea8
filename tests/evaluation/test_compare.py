import json
import os
import time
import warnings
from typing import ClassVar

import numba
import numpy as np
import polars as pl
import pytest
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score, f1_score, recall_score, roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_info

import rareclass
from rareclass.evaluation import catalogue, compare, scheduling
from rareclass.evaluation.folds import make_folds, stopwatch
from rareclass.evaluation.methods import make_methods
from rareclass.evaluation.results import RECALLS, SCORES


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
def spied():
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
    with stopwatch() as laps:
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
    assert list(make_methods(spellings)) == names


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
        ({"protocol": "rbrn"}, "Did you mean 'rbnr'"),
        ({"scores": "g-mean"}, "Did you mean 'gmean'"),
        ({"baseline": "klem"}, "baseline 'klem' is none of.*Did you mean 'kelm'"),
        ({"train_shares": [20]}, "share must be a number above 0 and at most 1"),
        ({"rare": {"dta": "fault"}}, "Did you mean 'data'"),
        ({"n_jobs": 0}, "n_jobs"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(ValueError, match=message):
        compare(*blobs(fault=6, ok=20), **{"folds": 3} | options)


@pytest.mark.parametrize(
    ("method", "message"),
    [(LogisticRegression, "instance"), (rareclass.SMOTE(), "ResampledClassifier"), (3, "fit and")],
)
def test_what_is_no_classifier(method, message):
    with pytest.raises(TypeError, match=message):
        compare(*blobs(fault=6, ok=20), [method])


def test_every_exported_method_is_in_the_catalogue():
    packages = ["classifiers", "combine", "ensemble", "over_sampling", "under_sampling"]
    exported = {name for package in packages for name in getattr(rareclass, package).__all__}
    entries = (catalogue.CLASSIFIERS | catalogue.SAMPLERS).values()
    listed = {name for entry in entries for name in (entry.kind.__name__, *entry.aliases)}
    assert exported - listed == {"ResampledClassifier"}  # which is the plus in smote+kelm


@pytest.mark.parametrize("labels", [("a fault", "ok"), (0, 1)])
def test_own_estimators_see_the_users_labels(labels):
    X, y = blobs(fault=25, ok=90)
    y = np.take(labels, y == "ok")
    eager = LogisticRegression(class_weight={labels[0]: 1000})
    comparison = compare(X, y, [eager, LogisticRegression(), "logistic"], folds=3)
    scores = {result.method: result.scores for result in comparison.results}
    assert scores["LogisticRegression"]["recall"] > 0.9 > scores["logistic"]["recall"]
    assert scores["LogisticRegression (2)"] == pytest.approx(scores["logistic"], abs=0.05)
    assert not hasattr(eager, "classes_")


def test_an_estimator_with_only_fit_and_predict(spied):
    class Bare:
        def fit(self, X, y):
            pass

        def predict(self, X):
            return X[:, 1] > 0

    assert set(compare(*spied, Bare(), folds=2).results[0].scores.values()) == {1}


def test_precision_recall_curve_and_confusion_by_hand():
    class Rigid(Spy):
        def decision_function(self, X):
            return np.array([4.0, 2, 3, 1])  # the rare rows come first: hit, miss, hit, miss

    y = np.repeat([1, 0], 4)
    X = np.column_stack([np.arange(8), y])
    [result] = compare(X, y, Rigid(), rare=1, folds=2).results
    assert result.curves == {"1": [1 if recall <= 0.5 else 0.6667 for recall in RECALLS]}
    assert result.scores["average_precision"] == pytest.approx((1 + 2 / 3) / 2)
    assert result.confusion == [[4, 0], [0, 4]]


def test_learning_curves_train_on_nested_shares_and_test_on_the_same_rows(spied):
    comparison = compare(*spied, Spy(), folds=2, train_shares=[0.8, 0.4])
    (small, test), (middle, _), (whole, _) = Spy.seen[:3]
    assert small < middle < whole == set(range(40)) - test
    assert [tested for _, tested in Spy.seen[:3]] == [test] * 3
    assert [(len(s), sum(row % 4 == 0 for row in s)) for s in (small, middle)] == [(8, 2), (16, 4)]
    [result] = comparison.results
    assert [point.share for point in result.learning_curve] == [0.4, 0.8, 1]
    assert result.learning_curve[-1].scores == result.scores
    assert "AP by share of the training rows" in str(comparison)


@pytest.mark.parametrize(
    ("options", "methods", "baseline"),
    [
        ({"methods": "rus+c45,logistic,c45"}, ["rus+c45", "logistic", "c45"], "logistic"),
        ({"methods": "rus+c45,smote+c45"}, ["rus+c45", "smote+c45"], "rus+c45"),
        ({"methods": "c45", "baseline": "Logistic"}, ["c45", "logistic"], "logistic"),
        ({"methods": {"a": "c45", "b": "c45"}, "baseline": "b"}, ["a", "b"], "b"),
        ({"methods": "c45,adaboost", "protocol": "cwbusc"}, ["c45", "adaboost"], "adaboost"),
    ],
)
def test_the_baseline(options, methods, baseline):
    comparison = compare(*blobs(fault=12, ok=40), folds=2, repeats=1, **options)
    assert (comparison.methods, comparison.baseline) == (methods, baseline)
    assert baseline in comparison.verdict.headline


def test_protocols():
    rbnr = compare(*blobs(fault=12, ok=40), protocol="rbnr", folds=2, repeats=1)
    assert rbnr.methods == ["rbnr+kelm", "smote+kelm", "rusmote+kelm", "bms+kelm"]
    assert {test.score for test in rbnr.tests} == {"f1", "gmean", "recall"}
    unchanged = compare(*blobs(fault=12, ok=40), DummyClassifier(), protocol="rbnr")
    assert (unchanged.repeats, unchanged.folds, len(unchanged.results[0].folds)) == (5, 10, 50)


def test_the_cwbusc_protocol_boosts_ten_rounds_with_and_without_the_draw(monkeypatch):
    fitted = []
    monkeypatch.setattr(
        "rareclass.evaluation.folds.score_fold", lambda model, *_: fitted.append(model) or {}
    )
    compare(*blobs(fault=12, ok=40), protocol="cwbusc", folds=2, repeats=1)
    assert [getattr(model, "n_estimators", 0) for model in fitted[:6]] == [10, 10, 0, 10, 10, 10]
    assert [model.balance for model in fitted[:2]] == [None, "once"]


def test_many_data_sets_and_the_call_that_repeats_them():
    datasets = {f"set {n}": blobs(fault=12 + n, ok=40) for n in range(6)}
    methods = {"guess": DummyClassifier(), "mine": "logistic"}
    comparison = compare(datasets, methods=methods, rare="fault", folds=2, random_state=None)
    assert comparison.rankings[0].mean_ranks == {"mine": 1, "guess": 2}
    assert comparison.verdict.headline == (
        "mine beat the baseline, guess, by more than noise in average precision across 6 data sets."
    )
    again = eval(comparison.rerun, globals() | {"datasets": datasets})
    assert without_times(again.to_dict()) == without_times(comparison.to_dict())
    with pytest.raises(ValueError, match="set 0: Class 'fault' has 12 rows"):
        compare(datasets, folds=13)
    with pytest.raises(TypeError, match="methods="):
        compare(datasets, ["kelm"])


def test_sparse_rows_and_gradient_boosting():
    X, y = blobs(fault=12, ok=40)
    comparison = compare(sparse.csr_array(X), y, folds=2)
    assert (len(comparison.methods), comparison.baseline) == (4, "kelm")
    assert not any(result.failed_folds for result in comparison.results)
    with pytest.raises(ValueError, match=r"smote\+gradient-boosting takes no sparse X"):
        compare(sparse.csr_array(X), y, "kelm,smote+hgb", folds=2)


def test_workers_give_the_same_result_with_one_thread_each(monkeypatch):
    class Witness(DummyClassifier):
        def fit(self, X, y):
            threads = max(pool["num_threads"] for pool in threadpool_info())
            warnings.warn(f"{threads} {os.getpid()}", stacklevel=1)
            return super().fit(X, y)

        def predict_proba(self, X):
            return np.random.random((len(X), 2))

    def run(n_jobs):
        methods = ["smote+logistic", Witness()]
        return compare(*blobs(a=50, b=12), methods, folds=4, n_jobs=n_jobs).results

    monkeypatch.setattr(scheduling, "TRIAL_SECONDS", 0)
    monkeypatch.setattr(scheduling, "WORTH_WORKERS_SECONDS", 0)
    alone, shared = run(1), run(2)
    assert [[f.scores for f in r.folds] for r in alone] == [
        [f.scores for f in r.folds] for r in shared
    ]
    threads, processes = zip(*(f.warnings[0].split() for f in shared[1].folds), strict=True)
    assert set(threads) == {"1"}
    assert str(os.getpid()) not in processes


@pytest.mark.parametrize(
    ("written", "meant"), [("rbnr-kelm", "rbnr+kelm"), ("SMOTE_hgb", "smote+gradient-boosting")]
)
def test_a_pair_without_its_plus_is_suggested(written, meant):
    with pytest.raises(ValueError, match="Did you mean") as caught:
        compare(np.eye(4), [0, 0, 1, 1], written)
    assert repr(meant) in str(caught.value)
