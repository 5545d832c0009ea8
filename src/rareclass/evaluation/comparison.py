"""`compare`: every method on the same folds."""

from collections.abc import Callable, Iterable
from numbers import Integral
from typing import Any

from threadpoolctl import threadpool_limits

from rareclass.evaluation.catalogue import DEFAULT_METHODS, make_methods
from rareclass.evaluation.folds import make_folds, run_fold
from rareclass.evaluation.problem import Problem
from rareclass.evaluation.results import Comparison, FoldResult, MethodResult, ranked
from rareclass.runtime.checks import Seed, check_count, make_rng
from rareclass.runtime.threads import thread_count


def compare(
    X: Any,
    y: Any,
    methods: str | Iterable[str] | None = None,
    *,
    rare: Any = None,
    folds: int = 10,
    repeats: int = 1,
    random_state: Seed = 0,
    n_jobs: int | None = None,
    name: str = "data",
    progress: Callable[[int, int, str], None] | None = None,
) -> Comparison:
    """Cross-validate methods on the same stratified folds, and rank them by average precision.

    Scaling, resampling, tuning and thresholds are learnt from each fold's training rows alone.

    Parameters
    ----------
    X : array, sparse matrix, or pandas or polars frame
        The rows. Numbers, text, categories, dates and missing values are all accepted.
    y : array-like
        Each row's label.
    methods : list of str, optional
        Names such as "cwbusc" or "smote+forest"; `rareclass methods` lists them. By default
        both papers' methods, their classifiers alone, and gradient boosting.
    rare : label or list of labels, optional
        The classes that matter; the others become one class. By default all but the largest.
    folds : int, default=10
        The number of folds.
    repeats : int, default=1
        How often the folds are drawn.
    random_state : int, Generator or None, default=0
        Fixes the folds and the methods' random draws.
    n_jobs : int, optional
        Threads to use; by default all cores.
    name : str, default="data"
        What the result calls the data set.
    progress : callable, optional
        Called before each fit with the number of fits done, their total, and a description.

    Returns
    -------
    Comparison
    """
    folds, repeats = check_count(folds, "folds", least=2), check_count(repeats, "repeats")
    seed, threads = _as_seed(random_state), thread_count(n_jobs)
    estimators = make_methods(DEFAULT_METHODS if methods is None else methods)
    problem = Problem.of(X, y, _as_list(rare), name)
    problem.check_enough_rows(folds)

    records: dict[str, list[FoldResult]] = {method: [] for method in estimators}
    total = folds * repeats * len(estimators)
    with threadpool_limits(None if n_jobs is None else threads):
        for position, fold in enumerate(make_folds(problem.classes, folds, repeats, seed)):
            step = f"fold {position + 1} of {folds * repeats}"
            for method, estimator in estimators.items():
                if progress:
                    progress(sum(map(len, records.values())), total, f"{method}, {step}")
                records[method].append(run_fold(estimator, problem, fold, threads))
    results = [MethodResult.of_folds(name, method, done) for method, done in records.items()]
    return Comparison([problem.summary], ranked(results, "average_precision"), folds, repeats, seed)


def _as_seed(random_state: Seed) -> int:
    """A number that the result can state, so that any run can be repeated."""
    if isinstance(random_state, Integral):
        return check_count(random_state, "The seed", least=0)
    return int(make_rng(random_state).integers(2**31))


def _as_list(labels: Any) -> list[Any]:
    if labels is None:
        return []
    return (
        list(labels) if isinstance(labels, Iterable) and not isinstance(labels, str) else [labels]
    )
