"""The folds, and the job of running one method on one of them."""

import heapq
import sys
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np
from numba.core.event import install_timer
from sklearn.base import clone
from sklearn.model_selection import StratifiedKFold
from threadpoolctl import ThreadpoolController

from rareclass.classifiers.settings import score_by_class
from rareclass.evaluation.methods import Method
from rareclass.evaluation.problem import Problem
from rareclass.evaluation.results import FoldResult
from rareclass.evaluation.scoring import score_fold


@dataclass(frozen=True)
class Fold:
    """A fold's place, and the seed that every method gets on it.

    `assignment` is each row's fold in this repeat, which all its folds share to save memory.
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
        return np.flatnonzero(self.assignment != self.number)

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


def make_folds(
    classes: np.ndarray, folds: int, repeats: int, seed: int, twins: np.ndarray | None = None
) -> Iterator[Fold]:
    """Stratified folds that keep `twins` together. More repeats leave the earlier ones alone."""
    for repeat in range(1, repeats + 1):
        shuffle, *seeds = np.random.default_rng([seed, repeat]).integers(2**31, size=folds + 1)
        assignment = np.empty(len(classes), np.min_scalar_type(folds))
        if twins is None:
            splitter = StratifiedKFold(folds, shuffle=True, random_state=shuffle)
            for number, (_, test) in enumerate(splitter.split(classes, classes), 1):
                assignment[test] = number
        else:
            assignment[:] = 1 + _pack(classes, twins, folds, np.random.default_rng(shuffle))[twins]
        for number, fold_seed in enumerate(seeds, 1):
            yield Fold(repeat, number, assignment, int(fold_seed))


def _pack(
    classes: np.ndarray, twins: np.ndarray, folds: int, rng: np.random.Generator
) -> np.ndarray:
    """A fold for each set of twins: rare classes and large sets first, each to the emptiest."""
    fold_of = np.full(twins.max() + 1, -1)
    for code in np.argsort(np.bincount(classes), kind="stable"):
        sizes = np.bincount(twins[classes == code], minlength=len(fold_of))
        placed = fold_of >= 0
        loads = np.bincount(fold_of[placed], sizes[placed], folds)
        heap = sorted(zip(loads.tolist(), rng.random(folds).tolist(), range(folds), strict=True))
        waiting = rng.permutation(np.flatnonzero(~placed & (sizes > 0)))
        waiting = waiting[np.argsort(-sizes[waiting], kind="stable")]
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
        # BLAS rounds differently with each number of threads.
        with (
            _libraries(len(sys.modules)).limit(limits={"blas": 1, "openmp": threads}),
            _seeded_numpy(fold.seed),
            warnings.catch_warnings(record=True) as caught,
        ):
            warnings.simplefilter("default")
            try:
                result = self._fit_and_score(threads)
            except Exception as error:
                message = f"{type(error).__name__}: {error}"
                result = FoldResult(fold.repeat, fold.number, error=message)
        return replace(result, warnings=sorted({str(warning.message) for warning in caught}))

    def _fit_and_score(self, threads: int) -> FoldResult:
        problem, fold = self.problem, self.fold
        model = _fresh_copy(self.method.estimator, fold.seed, threads)
        # A user's estimator may name labels, as in class_weight, so it gets the user's labels.
        labels = problem.labels if self.method.written is None else np.arange(len(problem.labels))
        train = fold.share_of_train(self.share, problem.classes)
        rows = problem.rows(train)
        with stopwatch() as laps:
            model.fit(rows, labels[problem.classes[train]])
        result = FoldResult(fold.repeat, fold.number, fit_seconds=sum(laps))
        return replace(result, **score_fold(model, problem, fold.test, labels))


@lru_cache(1)
def _libraries(modules_loaded: int) -> ThreadpoolController:
    """Finding the thread pools is slow, and only an import brings a new one."""
    return ThreadpoolController()


def _fresh_copy(estimator: Any, seed: int, threads: int) -> Any:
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
