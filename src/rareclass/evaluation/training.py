"""Train one method on all rows, having tested the whole recipe on held-out ones."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.metrics import confusion_matrix

from rareclass.classifiers import ResampledClassifier
from rareclass.classifiers.costs import Costs, is_by_cost
from rareclass.classifiers.decision import Decider
from rareclass.classifiers.thresholds import Threshold, check_threshold
from rareclass.classifiers.training import usual_folds
from rareclass.evaluation.experiment import Progress
from rareclass.evaluation.folds import Fold, describe_folds, fresh_copy, outer_folds
from rareclass.evaluation.inner import fit_within
from rareclass.evaluation.methods import make_methods
from rareclass.evaluation.problem import Problem
from rareclass.evaluation.training_columns import MOST_COLUMNS, find_suspects, shuffling_losses
from rareclass.evaluation.training_scores import (
    Assessment,
    Importance,
    calibration,
    estimate,
    precisions,
)
from rareclass.runtime.checks import check_count
from rareclass.runtime.threads import thread_count


def make_model(method: str, threshold: Threshold = None) -> Any:
    """A method of the catalogue, calibrated and with an operating point; by default the best F1."""
    [chosen, *others] = make_methods(method).values()
    if others:
        raise ValueError(f"Name one method to train, not {method!r}. 'compare' takes several.")
    model = chosen.estimator
    if not isinstance(model, Decider):
        model = ResampledClassifier(None, model)
    if "threshold" in model.get_params():
        check_threshold(threshold)
        return model.set_params(threshold="f1" if threshold is None else threshold, calibrate=True)
    if threshold is not None:
        raise ValueError(
            f"{chosen.written} decides by costs of its own, and takes no operating point. Choose "
            "another method, such as kelm."
        )
    return model


def train(
    problem: Problem,
    method: str,
    threshold: Threshold = None,
    *,
    folds: int | None = None,
    time_budget: float | None = None,
    seed: int = 0,
    n_jobs: int | None = None,
    progress: Progress = lambda *_: None,
) -> tuple[Any, Assessment]:
    """The model of all rows of a polars frame, and what to expect of it.

    Each fold tunes, calibrates and sets its threshold without the rows that test it. All fits
    share `time_budget` equally.
    """
    recipe, data = make_model(method, threshold), problem.summary
    if problem.classes.min() or np.bincount(problem.classes).argmax():
        raise ValueError("The largest class cannot be the rare one. Name others with --rare.")
    costs = Costs.of(threshold, problem.table) if is_by_cost(threshold) else None
    if folds is None:
        folds = min(usual_folds(data.rows), max(2, problem.scarcest(problem.twins)[1]))
    asked = check_count(folds, "folds", least=2)
    problem.check_enough_rows(asked)
    splits = outer_folds(problem, asked, 1, check_count(seed, "The seed", least=0))
    if time_budget is not None:
        _share_out(recipe, time_budget / (len(splits) + 1))
    threads = thread_count(n_jobs)
    labels = np.array(list(data.class_counts), object) if data.pooled else problem.labels
    outputs = np.argsort(np.argsort(labels)).tolist()

    def fit(rows: np.ndarray) -> Any:
        model = fresh_copy(recipe, seed, threads)
        if "random_state" in model.get_params():
            model.set_params(random_state=seed)
        y = labels[problem.classes[rows]]
        return fit_within(problem.structure.take(rows), model, problem.rows(rows), y)

    chances, decisions, losses = [], [], []
    progress(0, len(splits) + 1, "")
    for fold in splits:
        with _fitting_on(fold):
            model = fit(fold.train)
        rows, truth = problem.rows(fold.test), problem.classes[fold.test]
        chances.append(model.predict_proba(rows)[:, outputs])
        decisions.append((model.predict(rows)[:, None] == labels).argmax(axis=1))
        if len(data.columns) <= MOST_COLUMNS:
            losses.append(shuffling_losses(model, rows, truth, outputs, fold.seed))
        progress(fold.number, len(splits) + 1, f"fold {fold.number}")
    model = fit(np.arange(data.rows))
    progress(len(splits) + 1, len(splits) + 1, "on all rows")

    tested = np.concatenate([fold.test for fold in splits])
    scores = _score(problem, tested, np.concatenate(chances), np.concatenate(decisions), costs)
    columns = [
        Importance(column, float(by_fold.mean()), by_fold.tolist())
        for column, by_fold in zip(data.columns, np.transpose(losses), strict=False)
    ]
    return model, Assessment(
        data=replace(data, split=describe_folds(problem, splits)),
        method=method,
        goal=model.threshold,
        threshold=model.threshold_,
        folds=asked,
        columns=sorted(columns, key=lambda column: -column.loss),
        suspects=find_suspects(problem, columns, threads),
        explanation=getattr(getattr(model, "estimator_", model), "explanation_", ""),
        **scores,
    )


@contextmanager
def _fitting_on(fold: Fold) -> Iterator[None]:
    """The last fit's warnings speak for the saved model, and a fold's error is not the file's."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except ValueError as error:
        raise ValueError(
            f"Fold {fold.number}, learning from {len(fold.train):,} of the rows, failed: {error}"
        ) from error


def _share_out(recipe: Any, seconds: float) -> None:
    keys = [key for key in recipe.get_params() if key.endswith("time_budget")]
    if not keys:
        raise ValueError("--time-budget is for --method auto. The others take the time they need.")
    recipe.set_params(**dict.fromkeys(keys, seconds))


def _score(
    problem: Problem,
    tested: np.ndarray,
    chances: np.ndarray,
    decisions: np.ndarray,
    costs: Costs | None,
) -> dict[str, Any]:
    """The fields of an `Assessment` that the held-out predictions decide."""
    truth, names = problem.classes[tested], list(problem.summary.class_counts)
    rare, flagged, alarm = truth > 0, decisions > 0, chances[:, 1:].sum(axis=1)
    units = problem.twins if problem.structure.groups is None else problem.structure.groups
    units = None if units is None else units[tested]
    spent = {}
    if costs is not None:
        miss, false_alarm = (cost[tested] for cost in costs.per_row(problem.table))
        none = np.zeros_like(flagged)
        policies = {"with the model": flagged, "flagging none": none, "flagging all": ~none}
        for policy, alarms in policies.items():
            spent[policy] = float(np.where(alarms, false_alarm * ~rare, miss * rare).mean())
    return {
        "alarm": estimate(rare, flagged, alarm, units),
        "classes": {
            name: estimate(truth == code, decisions == code, chances[:, code], units)
            for code, name in enumerate(names)
            if code and len(names) > 2
        },
        "confusion": confusion_matrix(truth, decisions, labels=range(len(names))).tolist(),
        "precisions": precisions(rare, alarm),
        "calibration": calibration(rare, alarm),
        "brier": float(np.mean((alarm - rare) ** 2)),
        "costs": spent,
    }
