"""Checked settings, the fits that they ask for, and the results put together."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property

from rareclass.evaluation.checkpoint import Checkpoint
from rareclass.evaluation.fingerprints import fingerprint
from rareclass.evaluation.folds import Fit, Fold, describe_folds, outer_folds
from rareclass.evaluation.methods import Method
from rareclass.evaluation.problem import Problem
from rareclass.evaluation.results import FoldResult, MethodResult
from rareclass.evaluation.scheduling import run_fits
from rareclass.evaluation.summary import DataSummary

Progress = Callable[[int, int, str], None]


@contextmanager
def naming(dataset: str, among: int) -> Iterator[None]:
    """Say which of several data sets an error is about."""
    try:
        yield
    except ValueError as error:
        if among == 1:
            raise
        raise ValueError(f"{dataset}: {error}") from error


@dataclass(frozen=True)
class _Series:
    """One method on all folds of one data set, at one share of the training rows."""

    key: str | None
    folds: dict[tuple[int, int], FoldResult]


@dataclass(frozen=True)
class Experiment:
    """`shares` of the training rows rise to 1."""

    problems: dict[str, Problem]
    methods: dict[str, Method]
    folds: int
    repeats: int
    seed: int
    shares: list[float]

    @cached_property
    def _folds(self) -> dict[str, list[Fold]]:
        folds = {}
        for dataset, problem in self.problems.items():
            with naming(dataset, len(self.problems)):
                folds[dataset] = outer_folds(problem, self.folds, self.repeats, self.seed)
        return folds

    @property
    def summaries(self) -> list[DataSummary]:
        return [
            replace(problem.summary, split=describe_folds(problem, self._folds[dataset]))
            for dataset, problem in self.problems.items()
        ]

    def run(
        self, cores: int, checkpoint: Checkpoint, progress: Progress | None
    ) -> dict[str, list[MethodResult]]:
        """Each data set's results. Folds that the checkpoint holds are not fitted again."""
        series = {}
        for name, method in self.methods.items():
            code = fingerprint(method.estimator, method.written)
            for dataset, problem in self.problems.items():
                made = self._folds[dataset][-1].number
                for share in self.shares:
                    parts = code, problem.fingerprint, self.folds, made, self.seed, share
                    key = None if None in parts else fingerprint(*parts)
                    series[dataset, name, share] = _Series(key, checkpoint.load(key))

        everything = list(self._fits(series))
        left = [(s, f, step) for s, f, step in everything if f.fold.place not in s.folds]
        done, total = len(everything) - len(left), len(everything)
        tell = progress or (lambda *_: None)
        tell(done, total, "")
        for position, result in run_fits([fit for _, fit, _ in left], cores):
            target, fit, step = left[position]
            target.folds[fit.fold.place] = result
            checkpoint.save(target.key, result)
            tell(done := done + 1, total, step)
        checkpoint.finish()
        return {
            dataset: [self._result(dataset, name, series) for name in self.methods]
            for dataset in self.problems
        }

    def _fits(
        self, series: dict[tuple[str, str, float], _Series]
    ) -> Iterator[tuple[_Series, Fit, str]]:
        for dataset, problem in self.problems.items():
            where = f" on {dataset}" if len(self.problems) > 1 else ""
            folds = self._folds[dataset]
            for position, fold in enumerate(folds, 1):
                step = f"{where}, fold {position} of {len(folds)}"
                for share in self.shares:
                    for name, method in self.methods.items():
                        fit = Fit(problem, method, fold, share)
                        yield series[dataset, name, share], fit, name + step

    def _result(
        self, dataset: str, name: str, series: dict[tuple[str, str, float], _Series]
    ) -> MethodResult:
        curve = []
        for share in self.shares:
            found = sorted(series[dataset, name, share].folds.items())
            folds = [fold for _, fold in found if fold.repeat <= self.repeats]
            result = MethodResult.of_folds(dataset, name, folds)
            curve.append(result.at_share(share))
        return replace(result, learning_curve=curve if len(curve) > 1 else [])
