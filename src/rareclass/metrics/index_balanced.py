"""The index of balanced accuracy, after García, Mollineda and Sánchez."""

import inspect
from collections.abc import Callable
from functools import partial, update_wrapper
from typing import Any

from rareclass.metrics.scores import sensitivity_specificity_support
from rareclass.runtime.checks import check_number

Metric = Callable[..., Any]


def make_index_balanced_accuracy(
    *, alpha: float = 0.1, squared: bool = True
) -> Callable[[Metric], Metric]:
    """A decorator that multiplies a metric by 1 + alpha * (sensitivity - specificity).

    The metric takes `y_true` and `y_pred` first. Its `labels`, `pos_label`, `average` and
    `sample_weight` apply to sensitivity and specificity too.

    Parameters
    ----------
    alpha : float, default=0.1
        How much a lead of sensitivity over specificity counts.
    squared : bool, default=True
        Whether the metric is squared first.
    """
    check_number(alpha, "alpha", low=-float("inf"))
    # A partial, unlike a closure, can be pickled with the search that it scores.
    return lambda metric: update_wrapper(partial(_weighed, metric, alpha, squared), metric)


def index_balanced(score: Any, sensitivity: Any, specificity: Any, alpha: float) -> Any:
    return (1 + alpha * (sensitivity - specificity)) * score


def _weighed(metric: Metric, alpha: float, squared: bool, /, *args: Any, **kwargs: Any) -> Any:
    signature, name = inspect.signature(metric), getattr(metric, "__name__", repr(metric))
    if signature.parameters.keys() & {"y_score", "y_prob", "y_proba", "y2"}:
        raise AttributeError(
            f"{name} does not compare true with predicted labels, so it has no index of balanced "
            "accuracy. Use a metric that takes y_pred."
        )
    call = signature.bind(*args, **kwargs)
    call.apply_defaults()
    shared = ("labels", "pos_label", "average", "sample_weight")
    options = {key: value for key, value in call.arguments.items() if key in shared}
    if name == "accuracy_score":
        options["average"] = "binary"
    elif options.get("average") == "multiclass":
        options["average"] = "macro"
    score = metric(*args, **kwargs)
    y_true, y_pred, *_ = call.args
    sensitivity, specificity, _ = sensitivity_specificity_support(y_true, y_pred, **options)
    return index_balanced(score**2 if squared else score, sensitivity, specificity, alpha)
