"""What a comparison found, as plain data that the views only format."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field
from statistics import fmean, stdev
from typing import Any, Literal, Self

import numpy as np

from rareclass.evaluation.summary import DataSummary

SCORE_NAMES = {
    "average_precision": "average precision",
    "roc_auc": "ROC AUC",
    "f1": "F1",
    "gmean": "G-mean",
    "recall": "recall",
    "precision": "precision",
}
SCORES = tuple(SCORE_NAMES)
RECALLS = tuple(step / 50 for step in range(51))
SIGNIFICANCE = 0.05
Scores = dict[str, float]
Curves = dict[str, list[float]]
Outcome = Literal["better", "worse", "unclear"]


def summarise(rows: Iterable[Scores], statistic: Any = fmean) -> Scores:
    rows = list(rows)
    return {name: statistic([row[name] for row in rows]) for name in SCORES}


@dataclass(frozen=True)
class FoldResult:
    """One method on one fold: its scores, or the error that stopped it.

    `scores` is the mean of `classes` over the rare ones. `confusion` has a row for each true
    class and a column for each predicted one, in the order of `classes`. `curves` gives, for
    each rare class, the precision at each of `RECALLS`.
    """

    repeat: int
    fold: int
    scores: Scores | None = None
    classes: dict[str, Scores] = field(default_factory=dict)
    confusion: list[list[int]] | None = None
    fit_seconds: float | None = None
    error: str | None = None
    warnings: list[str] = field(default_factory=list)
    curves: Curves = field(default_factory=dict)


@dataclass(frozen=True)
class LearningPoint:
    """A method trained on a share of each fold's training rows; no scores if a fold failed."""

    share: float
    scores: Scores | None
    spread: Scores | None
    errors: list[str]


@dataclass(frozen=True)
class MethodResult:
    """One method on one data set: means over the folds, and their standard deviations.

    A method with a failed fold has no means: those of its other folds would not be comparable.
    `confusion` is the sum over all folds and repeats, and `curves` their mean. `learning_curve`
    is empty, or rises to the share 1.
    """

    dataset: str
    method: str
    folds: list[FoldResult]
    failed_folds: int
    scores: Scores | None = None
    spread: Scores | None = None
    classes: dict[str, Scores] = field(default_factory=dict)
    fit_seconds: float | None = None
    confusion: list[list[int]] | None = None
    curves: Curves = field(default_factory=dict)
    learning_curve: list[LearningPoint] = field(default_factory=list)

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
            confusion=np.sum([fold.confusion or [] for fold in folds], axis=0).tolist(),
            curves={
                label: np.mean([fold.curves[label] for fold in folds], axis=0).round(4).tolist()
                for label in folds[0].curves
            },
        )

    def at_share(self, share: float) -> LearningPoint:
        errors = sorted({fold.error for fold in self.folds if fold.error})
        return LearningPoint(share, self.scores, self.spread, errors)


def ranked(results: Sequence[MethodResult], score: str) -> list[MethodResult]:
    """The best first, and after those the methods with failed folds."""
    return sorted(
        results,
        key=lambda result: (result.failed_folds, -result.scores[score] if result.scores else 0),
    )


@dataclass(frozen=True)
class PairedTest:
    """A method against the baseline on one data set, by the corrected resampled t-test.

    `difference` is its mean score less the baseline's. `p_value` is two-sided, with Holm's
    correction for the number of methods tested on that data set and score.
    """

    dataset: str
    method: str
    score: str
    difference: float
    standard_error: float
    p_value: float
    outcome: Outcome


@dataclass(frozen=True)
class Ranking:
    """The methods' ranks by one score over several data sets; rank 1 is the best.

    `mean_ranks` has the best first, and only the methods that got through every data set.
    `statistic` and `p_value` are Friedman's test. Mean ranks further apart than Nemenyi's
    `critical_difference` differ by more than noise; `groups` are the longest runs of two or more
    methods that do not: the bars of the diagram. `p_values` (Nemenyi's) and `outcomes` set each
    other method against the baseline, and are empty if that failed.
    """

    score: str
    mean_ranks: dict[str, float]
    statistic: float
    p_value: float
    critical_difference: float
    groups: list[list[str]]
    p_values: dict[str, float]
    outcomes: dict[str, Outcome]


@dataclass(frozen=True)
class Verdict:
    """Whether anything beat the baseline by more than noise: one sentence, then its grounds."""

    headline: str = ""
    details: list[str] = field(default_factory=list)
    better: list[str] = field(default_factory=list)
    worse: list[str] = field(default_factory=list)


@dataclass(frozen=True, repr=False)
class Comparison:
    """The result of `compare`. Printing it shows the tables; a notebook shows the report.

    Attributes
    ----------
    datasets : list of DataSummary
        Each data set's size, columns and classes, which classes count as rare, and in `split`
        how its rows were split.
    results : list of MethodResult
        One for each data set and method, the best of a data set first.
    folds, repeats, seed : int
        The folds asked for. Groups or times may allow a data set fewer.
    methods : list of str
        The methods' names, in the order given.
    baseline : str
        The method that the others are tested against.
    scores : list of str
        The scores that are tested. The first, `score`, decides the order and the verdict.
    protocol : str or None
        The paper whose experiment gave the defaults.
    train_shares : list of float
        The points of the learning curves, if there are any.
    verdict : Verdict
        The conclusion, in plain words.
    tests : list of PairedTest
        For each data set and tested score, each method against the baseline.
    rankings : list of Ranking
        With several data sets and methods, one for each tested score.
    rerun : str
        The command or call that gives this result again.
    versions : dict
        The versions of Python and of the packages that computed it.
    """

    datasets: list[DataSummary]
    results: list[MethodResult]
    folds: int
    repeats: int
    seed: int
    methods: list[str] = field(default_factory=list)
    baseline: str = ""
    scores: list[str] = field(default_factory=lambda: [SCORES[0]])
    protocol: str | None = None
    train_shares: list[float] = field(default_factory=list)
    verdict: Verdict = field(default_factory=Verdict)
    tests: list[PairedTest] = field(default_factory=list)
    rankings: list[Ranking] = field(default_factory=list)
    rerun: str = ""
    versions: dict[str, str] = field(default_factory=dict)

    @property
    def score(self) -> str:
        return self.scores[0]

    @property
    def folds_text(self) -> str:
        """Such as "10 stratified folds" or "4 to 6 folds by groups"."""
        counts = sorted({data.split.folds or self.folds for data in self.datasets} or {self.folds})
        number = f"{counts[0]} to {counts[-1]}" if len(counts) > 1 else counts[0]
        by = " and ".join(sorted({key for data in self.datasets for key in data.split.by}))
        kind = "stratified" if all(data.split.stratified for data in self.datasets) else "random"
        return f"{number} folds by {by}" if by else f"{number} {kind} folds"

    def results_on(self, dataset: str) -> list[MethodResult]:
        """One data set's results, the best first."""
        return [result for result in self.results if result.dataset == dataset]

    def tests_on(self, dataset: str, score: str | None = None) -> dict[str, PairedTest]:
        """One data set's tests against the baseline, by method; by default those of `score`."""
        wanted = (dataset, score or self.score)
        return {test.method: test for test in self.tests if (test.dataset, test.score) == wanted}

    def to_dict(self) -> dict[str, Any]:
        """What `rareclass compare --json` writes."""
        settings = asdict(self)
        findings = {key: settings.pop(key) for key in ("verdict", "tests", "rankings", "datasets")}
        results = [_flatten(result) for result in settings.pop("results")]
        return {"format": 1, "settings": settings, **findings, "results": results}

    def to_html(self) -> str:
        """The page that `rareclass compare --report` writes, to be saved as UTF-8."""
        from rareclass.report.page import as_html

        return as_html(self)

    def __repr__(self) -> str:
        from rareclass.report.terminal import as_text

        return as_text(self)

    def _repr_html_(self) -> str:
        from rareclass.report.page import as_notebook_html

        return as_notebook_html(self)


def _flatten(record: dict[str, Any]) -> dict[str, Any]:
    """Put the scores beside the other keys, as nulls if there are none."""
    scores = record.pop("scores") or dict.fromkeys(SCORES)
    names = {
        key: record.pop(key) for key in ("dataset", "method", "repeat", "fold") if key in record
    }
    if "folds" in record:
        record["folds"] = [_flatten(fold) for fold in record.pop("folds")]
    else:
        del record["curves"]  # their mean is enough, and a fraction of the size
    return names | scores | record
