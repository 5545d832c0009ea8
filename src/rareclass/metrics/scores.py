"""Scores with imbalanced-learn's names and parameters."""

from typing import Any

import numpy as np
from sklearn.utils.multiclass import unique_labels

from rareclass.metrics.counts import Counts
from rareclass.runtime.checks import check_choice, check_number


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
        "binary" for `pos_label`, "macro" its mean over the classes, and "micro" takes the
        pooled counts. "weighted" first averages recall and specificity by class size.
    sample_weight : array-like of shape (n_rows,), optional
        Weights of the rows.
    correction : float, default=0
        With "multiclass", the recall given to a class that was never recognised.

    Returns
    -------
    float, or an array with one value per class if `average=None`
    """
    check_choice(average, "average", ["multiclass", "binary", "micro", "macro", "weighted", None])
    check_number(correction, "correction")
    if average == "binary":
        labels = [_positive_label(y_true, y_pred, pos_label)]
    counts = Counts.of_labels(y_true, y_pred, labels, sample_weight)
    if average is None:
        return counts.gmean
    if average == "multiclass":
        recalls = np.where(counts.recall > 0, counts.recall, correction)
        return float(np.exp(np.log(recalls).mean())) if recalls.all() else 0.0
    if average == "weighted":
        shares = counts.support / (counts.support.sum() or 1)
        return float(np.sqrt((shares @ counts.recall) * (shares @ counts.specificity)))
    return float((counts.pooled() if average == "micro" else counts).gmean.mean())


def _positive_label(y_true: Any, y_pred: Any, pos_label: Any) -> Any:
    present = unique_labels(y_true, y_pred).tolist()
    if len(present) > 2:
        raise ValueError(
            f"average='binary' needs two classes, but there are {len(present)}. "
            "Choose another average."
        )
    if len(present) == 2 and pos_label not in present:
        raise ValueError(f"pos_label={pos_label!r} is not one of the labels {present}.")
    return pos_label
