"""Scores with imbalanced-learn's names and parameters."""

import warnings
from collections.abc import Collection
from typing import Any

import numpy as np
from sklearn.exceptions import UndefinedMetricWarning

from rareclass.metrics.counts import Counts
from rareclass.metrics.outcomes import Outcomes
from rareclass.runtime.checks import check_choice, check_number

AVERAGES = ("binary", "micro", "macro", "weighted", None)


def sensitivity_specificity_support(
    y_true: Any,
    y_pred: Any,
    *,
    labels: Any = None,
    pos_label: Any = 1,
    average: str | None = None,
    warn_for: Collection[str] = ("sensitivity", "specificity"),
    sample_weight: Any = None,
) -> tuple[Any, Any, np.ndarray | None]:
    """The sensitivity, specificity and size of each class against the rest.

    Parameters
    ----------
    y_true, y_pred : array-like of shape (n_rows,)
        True and predicted labels.
    labels : array-like, optional
        The classes to score, in this order. By default all that occur, sorted.
    pos_label : label, default=1
        The class to score when `average="binary"`.
    average : {"binary", "micro", "macro", "weighted", None}
        None gives a value for each class, "binary" that of `pos_label`, "macro" their mean,
        "weighted" their mean by class size, and "micro" takes the pooled counts.
    warn_for : collection of str, default=("sensitivity", "specificity")
        The scores that warn when they are a share of no rows, which counts as 0.
    sample_weight : array-like of shape (n_rows,), optional
        Weights of the rows.

    Returns
    -------
    sensitivity, specificity : float, or an array with one value per class if `average=None`
    support : ndarray or None
        The rows, or their weight, in each true class. None if averaged.
    """
    counts = _counts(y_true, y_pred, labels, pos_label, average, sample_weight)
    _warn_if_undefined(counts, warn_for)
    return (
        _averaged(counts.recall, counts, average),
        _averaged(counts.specificity, counts, average),
        counts.support if average is None else None,
    )


def sensitivity_score(
    y_true: Any,
    y_pred: Any,
    *,
    labels: Any = None,
    pos_label: Any = 1,
    average: str | None = "binary",
    sample_weight: Any = None,
) -> Any:
    """The share of a class's rows that are recognised, also called recall.

    The parameters are those of `sensitivity_specificity_support`.
    """
    counts = _counts(y_true, y_pred, labels, pos_label, average, sample_weight)
    _warn_if_undefined(counts, ["sensitivity"])
    return _averaged(counts.recall, counts, average)


def specificity_score(
    y_true: Any,
    y_pred: Any,
    *,
    labels: Any = None,
    pos_label: Any = 1,
    average: str | None = "binary",
    sample_weight: Any = None,
) -> Any:
    """The share of the other classes' rows that are not taken for a class.

    The parameters are those of `sensitivity_specificity_support`.
    """
    counts = _counts(y_true, y_pred, labels, pos_label, average, sample_weight)
    _warn_if_undefined(counts, ["specificity"])
    return _averaged(counts.specificity, counts, average)


def geometric_mean_score(
    y_true: Any,
    y_pred: Any,
    *,
    labels: Any = None,
    pos_label: Any = 1,
    average: str | None = "multiclass",
    sample_weight: Any = None,
    correction: float = 0.0,
) -> Any:
    """The G-mean: high only if every class is recognised.

    Parameters
    ----------
    y_true, y_pred : array-like of shape (n_rows,)
        True and predicted labels.
    labels : array-like, optional
        The classes to score, in this order. By default all that occur, sorted.
    pos_label : label, default=1
        The class to score when `average="binary"`.
    average : {"multiclass", "binary", "micro", "macro", "weighted", None}
        "multiclass" is the geometric mean of the classes' recalls. The others start from
        sqrt(recall * specificity) of a class against the rest: None gives it for each class,
        "binary" for `pos_label`, "macro" its mean over the classes, "weighted" that mean by
        class size, and "micro" takes the pooled counts.
    sample_weight : array-like of shape (n_rows,), optional
        Weights of the rows.
    correction : float, default=0
        With "multiclass", the recall given to a class that was never recognised.

    Returns
    -------
    float, or an array with one value per class if `average=None`
    """
    check_choice(average, "average", ["multiclass", *AVERAGES])
    check_number(correction, "correction")
    if average != "multiclass":
        counts = _counts(y_true, y_pred, labels, pos_label, average, sample_weight)
        return _averaged(counts.gmean, counts, average)
    recalls = Counts.of(Outcomes.read(y_true, y_pred, sample_weight), labels).recall
    recalls[recalls == 0] = correction
    return float(np.exp(np.log(recalls).mean())) if recalls.all() else 0.0


def macro_averaged_mean_absolute_error(
    y_true: Any, y_pred: Any, *, sample_weight: Any = None
) -> float:
    """The mean absolute error within each true grade, averaged so that all grades count alike.

    Parameters
    ----------
    y_true, y_pred : array-like of shape (n_rows,)
        True and predicted grades, as whole numbers.
    sample_weight : array-like of shape (n_rows,), optional
        Weights of the rows within their grade. A grade without rows or weight is left out.
    """
    outcomes = Outcomes.read(y_true, y_pred, sample_weight)
    try:
        grades = np.array(outcomes.labels, np.float64)
    except ValueError:
        raise ValueError(
            f"The labels {outcomes.labels[:10]} are not numbers, so their distances are unknown. "
            "Number the grades in their order."
        ) from None
    errors = np.abs(grades[outcomes.truth] - grades[outcomes.predicted])
    if outcomes.weights is not None:
        errors *= outcomes.weights
    totals = np.bincount(outcomes.truth, errors)
    sizes = np.bincount(outcomes.truth, outcomes.weights)
    return float((totals[sizes > 0] / sizes[sizes > 0]).mean())


def _counts(
    y_true: Any, y_pred: Any, labels: Any, pos_label: Any, average: str | None, sample_weight: Any
) -> Counts:
    check_choice(average, "average", AVERAGES)
    outcomes = Outcomes.read(y_true, y_pred, sample_weight)
    if average == "binary":
        _check_binary(outcomes.labels, pos_label)
        labels = [pos_label]
    elif pos_label not in (None, 1):
        warnings.warn(
            f"pos_label={pos_label!r} is ignored with average={average!r}. "
            f"Use labels=[{pos_label!r}] to score that class alone.",
            stacklevel=3,
        )
    counts = Counts.of(outcomes, labels)
    return counts.pooled() if average == "micro" else counts


def _averaged(scores: np.ndarray, counts: Counts, average: str | None) -> Any:
    return scores if average is None else counts.mean(scores, weighted=average == "weighted")


def _check_binary(present: list[Any], pos_label: Any) -> None:
    if len(present) > 2:
        raise ValueError(
            f"average='binary' needs two classes, but there are {len(present)}. "
            "Choose another average."
        )
    if len(present) == 2 and pos_label not in present:
        raise ValueError(f"pos_label={pos_label!r} is not one of the labels {present}.")


def _warn_if_undefined(counts: Counts, scores: Collection[str]) -> None:
    if "sensitivity" in scores and not counts.support.all():
        message = "Sensitivity is undefined for a class without true rows, and counts as 0."
        warnings.warn(message, UndefinedMetricWarning, stacklevel=3)
    if "specificity" in scores and not (counts.rejections + counts.false_alarms).all():
        message = "Specificity is undefined for a class with all true rows, and counts as 0."
        warnings.warn(message, UndefinedMetricWarning, stacklevel=3)
