"""The folds, and the job of running one method on one of them."""

import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numba.core.event import install_timer
from sklearn.base import BaseEstimator, clone
from sklearn.metrics import average_precision_score, confusion_matrix, roc_auc_score
from sklearn.model_selection import StratifiedKFold

from rareclass.classifiers import ResampledClassifier
from rareclass.evaluation.problem import Problem
from rareclass.evaluation.results import FoldResult, summarise
from rareclass.metrics.counts import Counts


@dataclass(frozen=True)
class Fold:
    """The positions of a fold's rows, and the seed that every method gets on it."""

    repeat: int
    number: int
    train: np.ndarray
    test: np.ndarray
    seed: int


def make_folds(classes: np.ndarray, folds: int, repeats: int, seed: int) -> Iterator[Fold]:
    """Stratified folds. More repeats leave the earlier ones as they were."""
    for repeat in range(1, repeats + 1):
        shuffle, *seeds = np.random.default_rng([seed, repeat]).integers(2**31, size=folds + 1)
        splits = StratifiedKFold(folds, shuffle=True, random_state=shuffle).split(classes, classes)
        for number, (train, test) in enumerate(splits):
            yield Fold(repeat, number + 1, train, test, int(seeds[number]))


def run_fold(estimator: Any, problem: Problem, fold: Fold, n_jobs: int | None) -> FoldResult:
    """Fit a fresh copy on the training rows and score it on the others; errors are recorded."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("default")
        try:
            model = _fresh_copy(estimator, fold.seed, n_jobs)
            result = _fit_and_score(model, problem, fold)
        except Exception as error:
            result = FoldResult(fold.repeat, fold.number, error=f"{type(error).__name__}: {error}")
    return replace(result, warnings=sorted({str(warning.message) for warning in caught}))


def _fresh_copy(estimator: Any, seed: int, n_jobs: int | None) -> Any:
    """With the seed and the threads given to the parts that leave them open."""
    model = clone(estimator)
    for part in [model, *model.get_params().values()]:
        if not isinstance(part, BaseEstimator):
            continue
        settings: dict[str, int | None] = {"random_state": seed}
        # Only our own parts promise the same result for any number of threads.
        if type(part).__module__.startswith("rareclass."):
            settings["n_jobs"] = n_jobs
        unset = {name for name, value in part.get_params(deep=False).items() if value is None}
        part.set_params(**{name: settings[name] for name in unset & settings.keys()})
    return model


def _fit_and_score(model: Any, problem: Problem, fold: Fold) -> FoldResult:
    training = problem.rows(fold.train)
    with _stopwatch() as laps:
        model.fit(training, problem.classes[fold.train])
    rows, truth = problem.rows(fold.test), problem.classes[fold.test]
    labels = list(problem.summary.class_counts)
    confusion = confusion_matrix(truth, model.predict(rows), labels=range(len(labels)))
    counts, ranking = Counts.of_matrix(confusion), _ranking(model, rows)
    classes = {
        label: {
            "average_precision": float(average_precision_score(truth == code, ranking[:, code])),
            "roc_auc": float(roc_auc_score(truth == code, ranking[:, code])),
            "f1": float(counts.f1[code]),
            "gmean": float(counts.gmean[code]),
            "recall": float(counts.recall[code]),
            "precision": float(counts.precision[code]),
        }
        for code, label in enumerate(labels)
    }
    scores = summarise(classes[label] for label in problem.summary.rare)
    return FoldResult(fold.repeat, fold.number, scores, classes, confusion.tolist(), sum(laps))


def _ranking(model: Any, rows: Any) -> np.ndarray:
    """A column for each class, higher where the class is more likely."""
    if isinstance(model, ResampledClassifier):
        model = model.estimator_  # so that it is ranked the same way with and without a sampler
    # Of three classes or more, only probabilities are sure to be comparable from row to row.
    ways = ["decision_function", "predict_proba"]
    if len(model.classes_) > 2:
        ways.reverse()
    scores = np.asarray(next(getattr(model, way) for way in ways if hasattr(model, way))(rows))
    return np.column_stack([-scores, scores]) if scores.ndim == 1 else scores


@contextmanager
def _stopwatch() -> Iterator[list[float]]:
    """Seconds that add up to the time taken, less Numba's compiling and loading of kernels."""
    laps: list[float] = []
    with install_timer("numba:compiler_lock", lambda seconds: laps.append(-seconds)):
        start = time.perf_counter()
        yield laps
        laps.append(time.perf_counter() - start)
