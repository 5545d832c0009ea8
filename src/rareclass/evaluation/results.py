"""What a comparison found, as plain data that the views only format."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field
from statistics import fmean, stdev
from typing import Any, Self

SCORES = ("average_precision", "roc_auc", "f1", "gmean", "recall", "precision")
Scores = dict[str, float]


def summarise(rows: Iterable[Scores], statistic: Any = fmean) -> Scores:
    rows = list(rows)
    return {name: statistic([row[name] for row in rows]) for name in SCORES}


@dataclass(frozen=True)
class DataSummary:
    """A data set as the methods saw it. `pooled` lists the labels that became one class."""

    name: str
    rows: int
    columns: list[str]
    text_columns: list[str]
    class_counts: dict[str, int]
    rare: list[str]
    pooled: list[str]


@dataclass(frozen=True)
class FoldResult:
    """One method on one fold: its scores, or the error that stopped it.

    `scores` is the mean of `classes` over the rare ones. `confusion` has a row for each true
    class and a column for each predicted one, in the order of `classes`.
    """

    repeat: int
    fold: int
    scores: Scores | None = None
    classes: dict[str, Scores] = field(default_factory=dict)
    confusion: list[list[int]] | None = None
    fit_seconds: float | None = None
    error: str | None = None
    warnings: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class MethodResult:
    """One method on one data set: means over the folds, and their standard deviations.

    A method with a failed fold has no means: those of its other folds would not be comparable.
    """

    dataset: str
    method: str
    folds: list[FoldResult]
    failed_folds: int
    scores: Scores | None = None
    spread: Scores | None = None
    classes: dict[str, Scores] = field(default_factory=dict)
    fit_seconds: float | None = None

    @classmethod
    def of_folds(cls, dataset: str, method: str, folds: list[FoldResult]) -> Self:
        scores = [fold.scores for fold in folds if fold.scores]
        if len(scores) < len(folds):
            return cls(dataset, method, folds, failed_folds=len(folds) - len(scores))
        return cls(
            dataset,
            method,
            folds,
            failed_folds=0,
            scores=summarise(scores),
            spread=summarise(scores, stdev),
            classes={
                label: summarise(fold.classes[label] for fold in folds)
                for label in folds[0].classes
            },
            fit_seconds=fmean(fold.fit_seconds or 0 for fold in folds),
        )


def ranked(results: Sequence[MethodResult]) -> list[MethodResult]:
    """By average precision, and after those the methods with failed folds."""
    return sorted(
        results,
        key=lambda result: (
            result.failed_folds,
            -result.scores["average_precision"] if result.scores else 0,
        ),
    )


@dataclass(frozen=True, repr=False)
class Comparison:
    """The result of `compare`. Printing it shows the table.

    Attributes
    ----------
    datasets : list of DataSummary
        Each data set's size, columns and classes, and which classes count as rare.
    results : list of MethodResult
        One for each data set and method, the best of a data set first.
    folds, repeats, seed : int
        The settings that reproduce it.
    """

    datasets: list[DataSummary]
    results: list[MethodResult]
    folds: int
    repeats: int
    seed: int

    def to_dict(self) -> dict[str, Any]:
        """What `rareclass compare --json` writes."""
        return {
            "format": 1,
            "settings": {"folds": self.folds, "repeats": self.repeats, "seed": self.seed},
            "datasets": [asdict(dataset) for dataset in self.datasets],
            "results": [_flatten(asdict(result)) for result in self.results],
        }

    def __repr__(self) -> str:
        from rareclass.report.terminal import as_text

        return as_text(self)


def _flatten(record: dict[str, Any]) -> dict[str, Any]:
    """Put the scores beside the other keys, as nulls if there are none."""
    scores = record.pop("scores") or dict.fromkeys(SCORES)
    names = {
        key: record.pop(key) for key in ("dataset", "method", "repeat", "fold") if key in record
    }
    if "folds" in record:
        record["folds"] = [_flatten(fold) for fold in record.pop("folds")]
    return names | scores | record
