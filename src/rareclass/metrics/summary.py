"""Every score of every class in one table."""

import warnings
from typing import Any

import numpy as np
from sklearn.exceptions import UndefinedMetricWarning

from rareclass.metrics.counts import Counts
from rareclass.metrics.index_balanced import index_balanced
from rareclass.metrics.outcomes import Outcomes
from rareclass.runtime.checks import check_choice, check_count, check_number

TOTAL = "avg / total"


def classification_report_imbalanced(
    y_true: Any,
    y_pred: Any,
    *,
    labels: Any = None,
    target_names: Any = None,
    sample_weight: Any = None,
    digits: int = 2,
    alpha: float = 0.1,
    output_dict: bool = False,
    zero_division: str | float = "warn",
) -> Any:
    """Precision, recall, specificity, F1, G-mean, its balanced index and the size of each class.

    Parameters
    ----------
    y_true, y_pred : array-like of shape (n_rows,)
        True and predicted labels.
    labels : array-like, optional
        The classes to list, in this order. By default all that occur, sorted.
    target_names : array-like, optional
        A name for each class listed.
    sample_weight : array-like of shape (n_rows,), optional
        Weights of the rows.
    digits : int, default=2
        Decimals in the text.
    alpha : float, default=0.1
        See `make_index_balanced_accuracy`.
    output_dict : bool, default=False
        Whether to return numbers instead of text.
    zero_division : {"warn", 0, 1}, default="warn"
        Precision, recall or F1 where it is a share of no rows. "warn" gives 0 and a warning.

    Returns
    -------
    str or dict
        The dict maps each name to its "pre", "rec", "spe", "f1", "geo", "iba" and "sup". The means
        by class size are under "avg_pre" and so on, beside "total_support".
    """
    check_count(digits, "digits", least=0)
    check_number(alpha, "alpha", low=-np.inf)
    check_choice(zero_division, "zero_division", ("warn", 0, 1, 0.0, 1.0))
    outcomes = Outcomes.read(y_true, y_pred, sample_weight)
    labels = outcomes.chosen(labels)
    names = [str(label) for label in labels] if target_names is None else list(target_names)
    if len(names) != len(labels):
        raise ValueError(
            f"target_names has {len(names)} names for the {len(labels)} classes {labels[:10]}. "
            "Give one name for each, or say with labels= which classes the names belong to."
        )
    counts = Counts.of(outcomes, labels)
    scores = _scores(counts, alpha, zero_division)
    means = {key: counts.mean(values, weighted=True) for key, values in scores.items()}
    rows = [
        (name, {key: float(values[i]) for key, values in scores.items()}, counts.support[i].item())
        for i, name in enumerate(names)
    ]
    total = counts.support.sum().item()
    if output_dict:
        classes = {name: row | {"sup": size} for name, row, size in rows}
        return classes | {f"avg_{k}": mean for k, mean in means.items()} | {"total_support": total}
    return _text([*rows, (TOTAL, means, total)], digits)


def _scores(counts: Counts, alpha: float, zero_division: str | float) -> dict[str, np.ndarray]:
    never_true, never_predicted = counts.support == 0, counts.hits + counts.false_alarms == 0
    if zero_division == "warn" and (never_true | never_predicted).any():
        warnings.warn(
            "Precision is undefined for a class that is never predicted, and recall for one "
            "without true rows. They count as 0; zero_division sets another value.",
            UndefinedMetricWarning,
            stacklevel=3,
        )
    filler = float(zero_division == 1)
    return {
        "pre": np.where(never_predicted, filler, counts.precision),
        "rec": np.where(never_true, filler, counts.recall),
        "spe": counts.specificity,
        "f1": np.where(never_true & never_predicted, filler, counts.f1),
        "geo": counts.gmean,
        "iba": index_balanced(counts.gmean**2, counts.recall, counts.specificity, alpha),
    }


def _text(rows: list[tuple[Any, dict[str, float], float]], digits: int) -> str:
    width = max(digits, *(len(str(name)) for name, _, _ in rows))

    def line(name: Any, cells: list[str]) -> str:
        return f"{name!s:>{width}}  {' '.join(cell.rjust(9) for cell in cells)}\n"

    *classes, total = (
        line(name, [*(f"{score:.{digits}f}" for score in row.values()), str(round(size, digits))])
        for name, row, size in rows
    )
    return "\n".join([line("", [*rows[0][1], "sup"]), "".join(classes), total])
