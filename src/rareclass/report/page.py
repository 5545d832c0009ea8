"""A comparison as one HTML page that needs no network and no script."""

from collections import Counter

from rareclass.evaluation.results import (
    RECALLS,
    SCORE_NAMES,
    SIGNIFICANCE,
    Comparison,
    MethodResult,
)
from rareclass.report.axes import Axis
from rareclass.report.rendering import render


def as_html(comparison: Comparison) -> str:
    """The whole page, to be saved as UTF-8."""
    return _render(comparison, standalone=True)


def as_notebook_html(comparison: Comparison) -> str:
    """The same report as a notebook cell's output."""
    return _render(comparison, standalone=False)


def _render(comparison: Comparison, *, standalone: bool) -> str:
    return render(
        "comparison.html",
        standalone=standalone,
        comparison=comparison,
        learning_lines=_learning_lines,
        score_axis=_score_axis,
        messages=_messages,
        RECALLS=RECALLS,
        SCORE_NAMES=SCORE_NAMES,
        SIGNIFICANCE=SIGNIFICANCE,
    )


def _messages(result: MethodResult) -> Counter[tuple[str, str]]:
    """Each distinct error and warning, and the number of folds that gave it."""
    errors = [("failed", fold.error) for fold in result.folds if fold.error]
    warnings = [("warned", warning) for fold in result.folds for warning in fold.warnings]
    return Counter(errors + warnings)


def _score_axis(results: list[MethodResult], score: str) -> Axis:
    """Wide enough for every fold and every line of spread, within 0 and 1."""
    values = [fold.scores[score] for result in results for fold in result.folds if fold.scores]
    for result in results:
        if result.scores and result.spread:
            mean, spread = result.scores[score], result.spread[score]
            values += [max(mean - spread, 0), min(mean + spread, 1)]
    return Axis.around(values)


def _learning_lines(
    results: list[MethodResult], score: str, method: str, baseline: str
) -> list[tuple[str, list[float], list[float]]]:
    """Every method's curve as (kind, shares, scores), with that of `method` last."""
    kinds = {baseline: "reference", method: "main"}
    return [
        (
            kinds.get(result.method, "other"),
            [point.share for point in result.learning_curve if point.scores],
            [point.scores[score] for point in result.learning_curve if point.scores],
        )
        for result in sorted(results, key=lambda r: (r.method == method, r.method == baseline))
    ]
