import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as sk
from sklearn.exceptions import UndefinedMetricWarning
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict, cross_val_score

from rareclass import metrics
from rareclass.metrics import (
    classification_report_imbalanced,
    geometric_mean_score,
    macro_averaged_mean_absolute_error,
    make_index_balanced_accuracy,
    sensitivity_score,
    sensitivity_specificity_support,
    specificity_score,
)

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.UndefinedMetricWarning")

grades = st.sampled_from([-1, 0, 1, 7])
rows = st.lists(st.tuples(grades, grades, st.integers(1, 4)), min_size=1, max_size=25).map(
    lambda found: np.array(found).T
)
averages = st.sampled_from([None, "micro", "macro", "weighted"])
chosen = st.none() | st.lists(grades, min_size=1, unique=True)
balanced_gmean = make_index_balanced_accuracy()(geometric_mean_score)


@pytest.fixture(scope="module")
def peer():
    return pytest.importorskip("imblearn.metrics")


@given(rows=rows, average=averages, labels=chosen)
def test_rates_equal_imbalanced_learn(peer, rows, average, labels):
    for name in ("sensitivity_specificity_support", "sensitivity_score", "specificity_score"):
        ours, theirs = (
            np.array(getattr(module, name)(*rows[:2], average=average, labels=labels), float)
            for module in (metrics, peer)
        )
        np.testing.assert_allclose(ours, theirs)


@given(rows=rows, labels=chosen, digits=st.integers(0, 5), filler=st.sampled_from(["warn", 0, 1]))
def test_report_equals_imbalanced_learn(peer, rows, labels, digits, filler):
    labels = labels and list(dict.fromkeys([*labels, int(rows[0, 0])]))
    options = {"labels": labels, "digits": digits, "zero_division": filler, "output_dict": True}
    ours = classification_report_imbalanced(*rows[:2], **options)
    theirs = peer.classification_report_imbalanced(*rows[:2], **options)
    assert list(ours) == list(theirs)
    for key, value in theirs.items():
        assert ours[key] == pytest.approx(value)


def test_report_text_equals_imbalanced_learn(peer):
    truth, predicted = np.random.default_rng(0).choice(["a", "b", "a long label indeed"], (2, 97))
    for options in {}, {"digits": 4, "target_names": ["x", "y", "z"], "alpha": 0.5}:
        expected = peer.classification_report_imbalanced(truth, predicted, **options)
        assert classification_report_imbalanced(truth, predicted, **options) == expected


@pytest.mark.parametrize("squared", [True, False])
@pytest.mark.parametrize(
    "metric", [geometric_mean_score, sk.accuracy_score, sk.jaccard_score, sk.f1_score]
)
def test_index_balanced_accuracy_equals_imbalanced_learn(peer, metric, squared):
    truth, predicted = np.random.default_rng(0).integers(2, size=(2, 30))
    ours, theirs = (
        module.make_index_balanced_accuracy(alpha=0.5, squared=squared)(metric)(truth, predicted)
        for module in (metrics, peer)
    )
    assert ours == pytest.approx(theirs)


@given(rows=rows, average=averages)
def test_weights_act_as_repeated_rows(rows, average):
    truth, predicted, weights = rows
    repeated = truth.repeat(weights), predicted.repeat(weights)
    for metric in (sensitivity_score, specificity_score, geometric_mean_score, balanced_gmean):
        weighted = metric(truth, predicted, average=average, sample_weight=weights / 10)
        assert weighted == pytest.approx(metric(*repeated, average=average), abs=1e-7)
    report = classification_report_imbalanced(
        truth, predicted, sample_weight=weights, output_dict=True
    )
    for key, value in classification_report_imbalanced(*repeated, output_dict=True).items():
        assert report[key] == pytest.approx(value)


@given(rows=rows)
def test_averages_are_means_of_the_classes_values(rows):
    each = geometric_mean_score(*rows[:2], average=None)
    support = sensitivity_specificity_support(*rows[:2])[2]
    assert geometric_mean_score(*rows[:2], average="macro") == pytest.approx(each.mean())
    expected = np.average(each, weights=support)
    assert geometric_mean_score(*rows[:2], average="weighted") == pytest.approx(expected)


@given(rows=rows)
def test_macro_error_is_the_mean_over_true_grades(rows):
    truth, predicted, weights = rows
    errors = [
        sk.mean_absolute_error(*rows[:2, truth == grade], sample_weight=weights[truth == grade])
        for grade in set(truth)
    ]
    found = macro_averaged_mean_absolute_error(truth, predicted, sample_weight=weights)
    assert found == pytest.approx(np.mean(errors))


def test_hand_calculations():
    weighted = specificity_score([0, 0, 0, 1, 1], [0, 0, 1, 1, 0], sample_weight=[2, 4, 3, 5, 1])
    assert weighted == pytest.approx(6 / 9)
    error = macro_averaged_mean_absolute_error
    assert error([1, 1, 1, 3], [1, 2, 2, 1]) == pytest.approx((2 / 3 + 2) / 2)
    assert error([1, 1, 3], [1, 2, 1], sample_weight=[1, 1, 0]) == 0.5
    assert error(np.uint8([0, 200]), np.uint8([200, 0])) == 200


@pytest.mark.parametrize(
    "container",
    [list, np.array, pd.Series, pd.Categorical, pl.Series, lambda y: pd.DataFrame({"y": y})],
)
def test_any_container(container):
    truth, predicted = container(["ok", "ok", "fault", "fault"]), ["ok", "ok", "ok", "fault"]
    assert sensitivity_score(truth, predicted, pos_label="fault") == 0.5


@pytest.mark.parametrize(
    "metric",
    [sensitivity_score, specificity_score, macro_averaged_mean_absolute_error, balanced_gmean],
)
def test_as_a_scorer(metric):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(60, 2)), np.arange(60) % 2
    scorer = pickle.loads(pickle.dumps(sk.make_scorer(metric)))
    scores = cross_val_score(LogisticRegression(), X, y, scoring=scorer, cv=2, error_score="raise")
    predicted = cross_val_predict(LogisticRegression(), X, y, cv=2)
    assert scores[0] == pytest.approx(metric(y[:30], predicted[:30]))


def test_as_a_scorer_of_text_labels():
    X, y = np.arange(8.0)[:, None], np.repeat(["ok", "fault"], 4)
    scorer = sk.make_scorer(geometric_mean_score, pos_label=None)
    assert scorer(LogisticRegression().fit(X, y), X, y) == 1


def test_shares_of_no_rows_warn():
    with pytest.warns(UndefinedMetricWarning, match="Sensitivity"):
        assert sensitivity_score([0, 0], [0, 1]) == 0
    with pytest.warns(UndefinedMetricWarning, match="Specificity"):
        assert specificity_score([1, 1], [0, 1]) == 0


@pytest.mark.parametrize(
    ("metric", "truth", "predicted", "options", "message"),
    [
        (classification_report_imbalanced, [0, 1], [0, 2], {"target_names": "ab"}, "2 names"),
        (classification_report_imbalanced, [0, 1], [0, 1], {"target_names": "abc"}, "3 names"),
        (macro_averaged_mean_absolute_error, ["a"], ["b"], {}, "not numbers"),
        (sensitivity_score, [0, 1], [0], {}, "inconsistent numbers"),
        (sensitivity_score, [0, 1], [0.2, 0.7], {}, "continuous"),
        (sensitivity_score, [0, 1], ["0", "1"], {}, "mix text and numbers"),
        (sensitivity_score, [0, 1], [0, 1], {"labels": ["0"], "average": None}, "mix text"),
        (sensitivity_score, np.eye(2), np.eye(2), {}, "Multilabel"),
        (sensitivity_score, [], [], {}, "one or more rows"),
    ],
)
def test_bad_input(metric, truth, predicted, options, message):
    with pytest.raises(ValueError, match=message):
        metric(truth, predicted, **options)


def test_a_ranking_metric_has_no_balanced_index():
    with pytest.raises(AttributeError, match="y_pred"):
        make_index_balanced_accuracy()(sk.roc_auc_score)([0, 1], [0.1, 0.9])
