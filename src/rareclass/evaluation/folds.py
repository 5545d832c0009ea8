"""The folds, and the job of running one method on one of them."""

import heapq
import sys
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np
from numba.core.event import install_timer
from sklearn.base import clone
from sklearn.model_selection import StratifiedKFold
from threadpoolctl import ThreadpoolController

from rareclass.classifiers.settings import score_by_class
from rareclass.evaluation.inner import fit_within
from rareclass.evaluation.methods import Method
from rareclass.evaluation.problem import Problem
from rareclass.evaluation.results import FoldResult
from rareclass.evaluation.scoring import score_fold
from rareclass.evaluation.summary import Splitting

UNUSED = 0


@dataclass(frozen=True)
class Fold:
    """A fold's place, and the seed that every method gets on it.

    `assignment` is each row's fold in this repeat, which all its folds share to save memory.
    A fold by time has its own, in which rows that it neither learns nor tests are `UNUSED`.
    """

    repeat: int
    number: int
    assignment: np.ndarray
    seed: int

    @property
    def place(self) -> tuple[int, int]:
        return self.repeat, self.number

    @property
    def train(self) -> np.ndarray:
        return np.flatnonzero((self.assignment != self.number) & (self.assignment != UNUSED))

    @property
    def test(self) -> np.ndarray:
        return np.flatnonzero(self.assignment == self.number)

    def share_of_train(self, share: float, classes: np.ndarray) -> np.ndarray:
        """That share of each class, and two rows at least. A larger share holds every smaller."""
        if share == 1:
            return self.train
        rows = np.random.default_rng(self.seed).permutation(self.train)
        members = [rows[classes[rows] == code] for code in range(classes.max() + 1)]
        return np.sort(np.concatenate([m[: max(2, round(share * len(m)))] for m in members]))


def outer_folds(problem: Problem, folds: int, repeats: int, seed: int) -> list[Fold]:
    """The folds that the problem's structure asks for, each with every class on both sides.

    By groups or time there may be fewer than `folds`. Those by time are not repeated.
    """
    structure = problem.structure
    if structure.times is not None:
        return _folds_by_time(problem, folds, seed)
    if structure.groups is None:
        return list(make_folds(problem.classes, folds, repeats, seed, problem.twins))
    label, holders = problem.scarcest(structure.groups)
    for count in range(min(folds, holders), 1, -1):
        with suppress(ValueError):  # classes that share groups may not stretch to so many folds
            return list(make_folds(problem.classes, count, repeats, seed, structure.groups, 0.5))
    raise ValueError(
        f"Class {label!r} is in only {holders} of the groups, too few to both learn every class "
        "and test it on other groups. Use finer groups, or pool classes with --rare."
    )


def _folds_by_time(problem: Problem, folds: int, seed: int) -> list[Fold]:
    splits = problem.structure.forward_splits(problem.classes, folds)
    if len(splits) < 2:
        others = "" if problem.structure.groups is None else ", in groups not learnt from"
        raise ValueError(
            "Testing by time needs two rows of every class to learn from, and then, within the "
            f"later two thirds of the rows, two periods that hold every class{others}. These "
            "rows have too few. More --folds make finer periods, and --rare pools classes."
        )
    seeds = np.random.default_rng(seed).integers(2**31, size=len(splits))
    made = []
    for number, ((train, test), fold_seed) in enumerate(zip(splits, seeds, strict=True), 1):
        assignment = np.full(len(problem.classes), UNUSED, np.min_scalar_type(folds + 1))
        assignment[train], assignment[test] = number + 1, number
        made.append(Fold(1, number, assignment, int(fold_seed)))
    return made


def describe_folds(problem: Problem, folds: Sequence[Fold]) -> Splitting:
    structure, labels = problem.structure, list(problem.summary.class_counts)
    first = [fold for fold in folds if fold.repeat == 1]
    counts = np.array([np.bincount(problem.classes[fold.test]) for fold in first])
    used = {"groups": structure.groups, "time": structure.times}
    return Splitting(
        by=[name for name, values in used.items() if values is not None],
        group_column=structure.group_column,
        time_column=structure.time_column,
        groups=None if structure.groups is None else int(structure.groups.max()) + 1,
        fewest_groups=None if structure.groups is None else problem.scarcest(structure.groups)[1],
        folds=len(first),
        train_rows=[len(fold.train) for fold in first],
        test_rows=dict(zip(labels, counts.T.tolist(), strict=True)),
    )


def make_folds(
    classes: np.ndarray,
    folds: int,
    repeats: int,
    seed: int,
    twins: np.ndarray | None = None,
    jitter: float = 0,
) -> Iterator[Fold]:
    """Stratified folds that keep `twins` together. More repeats leave the earlier ones alone.

    `jitter` blurs the order of the sets by size, which could make every repeat the same.
    """
    for repeat in range(1, repeats + 1):
        shuffle, *seeds = np.random.default_rng([seed, repeat]).integers(2**31, size=folds + 1)
        assignment = np.empty(len(classes), np.min_scalar_type(folds))
        if twins is None:
            splitter = StratifiedKFold(folds, shuffle=True, random_state=shuffle)
            for number, (_, test) in enumerate(splitter.split(classes, classes), 1):
                assignment[test] = number
        else:
            rng = np.random.default_rng(shuffle)
            assignment[:] = 1 + _pack(classes, twins, folds, rng, jitter)[twins]
        for number, fold_seed in enumerate(seeds, 1):
            yield Fold(repeat, number, assignment, int(fold_seed))


def _pack(
    classes: np.ndarray, twins: np.ndarray, folds: int, rng: np.random.Generator, jitter: float
) -> np.ndarray:
    """A fold for each set of twins: rare classes and large sets first, each to the emptiest."""
    fold_of = np.full(twins.max() + 1, -1)
    for code in np.argsort(np.bincount(classes), kind="stable"):
        sizes = np.bincount(twins[classes == code], minlength=len(fold_of))
        placed = fold_of >= 0
        loads = np.bincount(fold_of[placed], sizes[placed], folds)
        heap = sorted(zip(loads.tolist(), rng.random(folds).tolist(), range(folds), strict=True))
        waiting = rng.permutation(np.flatnonzero(~placed & (sizes > 0)))
        blur = rng.uniform(1 - jitter, 1 + jitter, len(waiting)) if jitter else 1
        waiting = waiting[np.argsort(-sizes[waiting] * blur, kind="stable")]
        chosen = []
        for size in sizes[waiting].tolist():
            load, luck, fold = heap[0]
            heapq.heapreplace(heap, (load + size, luck, fold))
            chosen.append(fold)
        fold_of[waiting] = chosen
        if heap[0][0] == 0:
            raise ValueError(
                "So many rows recur with different labels that, with the copies of a row in one "
                "fold, some fold has no row of some class. Use fewer folds."
            )
    return fold_of


@dataclass(frozen=True)
class Fit:
    """One method on a share of one fold's training rows."""

    problem: Problem
    method: Method
    fold: Fold
    share: float = 1

    def run(self, threads: int) -> FoldResult:
        """Fit a fresh copy and score it on the test rows; errors and warnings are recorded."""
        fold = self.fold
        return recorded(lambda: self._fit_and_score(threads), fold.place, fold.seed, threads)

    def _fit_and_score(self, threads: int) -> FoldResult:
        problem, fold = self.problem, self.fold
        model = fresh_copy(self.method.estimator, fold.seed, threads)
        # A user's estimator may name labels, as in class_weight, so it gets the user's labels.
        labels = problem.labels if self.method.written is None else np.arange(len(problem.labels))
        train = fold.share_of_train(self.share, problem.classes)
        rows, structure = problem.rows(train), problem.structure.take(train)
        with stopwatch() as laps:
            fit_within(structure, model, rows, labels[problem.classes[train]])
        result = FoldResult(fold.repeat, fold.number, fit_seconds=sum(laps))
        return replace(result, **score_fold(model, problem, fold.test, labels))


def recorded(
    job: Callable[[], FoldResult], place: tuple[int, int], seed: int, threads: int
) -> FoldResult:
    """A fold's result with its warnings, or the error that stopped it."""
    # BLAS rounds differently with each number of threads.
    with (
        _libraries(len(sys.modules)).limit(limits={"blas": 1, "openmp": threads}),
        _seeded_numpy(seed),
        warnings.catch_warnings(record=True) as caught,
    ):
        warnings.simplefilter("default")
        try:
            result = job()
        except Exception as error:
            result = FoldResult(*place, error=f"{type(error).__name__}: {error}")
    return replace(result, warnings=sorted({str(warning.message) for warning in caught}))


@lru_cache(1)
def _libraries(modules_loaded: int) -> ThreadpoolController:
    """Finding the thread pools is slow, and only an import brings a new one."""
    return ThreadpoolController()


def fresh_copy(estimator: Any, seed: int, threads: int) -> Any:
    """With the seed given to the parts that leave it open, and no more threads than are free."""
    model = score_by_class(clone(estimator, safe=False))
    for part in [model, *(model.get_params().values() if hasattr(model, "get_params") else ())]:
        if isinstance(part, type) or not hasattr(part, "set_params"):
            continue
        params = part.get_params(deep=False)
        if params.get("random_state", 0) is None:
            part.set_params(random_state=seed)
        # None means all cores to our own parts, and one to scikit-learn's.
        ours = type(part).__module__.startswith("rareclass.")
        if "n_jobs" in params and (ours or params["n_jobs"] not in (None, 1)):
            part.set_params(n_jobs=threads)
    return model


@contextmanager
def _seeded_numpy(seed: int) -> Iterator[None]:
    """For parts with no `random_state` within reach, such as the splitter of a grid search."""
    state = np.random.get_state()
    np.random.seed(seed)
    try:
        yield
    finally:
        np.random.set_state(state)


@contextmanager
def stopwatch() -> Iterator[list[float]]:
    """Seconds that add up to the time taken, less Numba's compiling and loading of kernels."""
    laps: list[float] = []
    with install_timer("numba:compiler_lock", lambda seconds: laps.append(-seconds)):
        start = time.perf_counter()
        yield laps
        laps.append(time.perf_counter() - start)
