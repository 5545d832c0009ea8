"""Train one method on all rows, having tested the whole recipe on held-out ones."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np

from rareclass.classifiers import ResampledClassifier
from rareclass.classifiers.costs import Costs, is_by_cost
from rareclass.classifiers.decision import Decider
from rareclass.classifiers.thresholds import Threshold, check_threshold
from rareclass.classifiers.training import usual_folds
from rareclass.evaluation.experiment import Progress
from rareclass.evaluation.folds import describe_folds, fresh_copy, outer_folds
from rareclass.evaluation.inner import fit_within
from rareclass.evaluation.methods import Method, make_methods
from rareclass.evaluation.problem import Problem
from rareclass.evaluation.scoring import Tested
from rareclass.evaluation.summary import DataSummary
from rareclass.evaluation.training_columns import (
    MOST_COLUMNS,
    find_suspects,
    importances,
    shuffling_losses,
)
from rareclass.evaluation.training_scores import (
    Assessment,
    calibration,
    estimate,
    precisions,
)
from rareclass.runtime.checks import check_count
from rareclass.runtime.threads import thread_count


def one_method(method: str) -> Method:
    [chosen, *others] = make_methods(method).values()
    if others:
        raise ValueError(f"Name one method to train, not {method!r}. 'compare' takes several.")
    return chosen


def make_model(method: str, threshold: Threshold = None) -> Any:
    """A method of the catalogue, calibrated and with an operating point; by default the best F1."""
    chosen = one_method(method)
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
    check_rare_are_small(data)
    costs = Costs.of(threshold, problem.table) if is_by_cost(threshold) else None
    if folds is None:
        folds = min(usual_folds(data.rows), max(2, problem.scarcest(problem.twins)[1]))
    asked = check_count(folds, "folds", least=2)
    problem.check_enough_rows(asked)
    splits = outer_folds(problem, asked, 1, check_count(seed, "The seed", least=0))
    if time_budget is not None:
        share_out(recipe, time_budget / (len(splits) + 1))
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
        with fitting_on(fold.number, len(fold.train)):
            model = fit(fold.train)
        rows, truth = problem.rows(fold.test), problem.classes[fold.test]
        decided, probabilities = model._decide(rows)
        chances.append(probabilities[:, outputs])
        decisions.append((decided[:, None] == labels).argmax(axis=1))
        if len(data.columns) <= MOST_COLUMNS:
            losses.append(shuffling_losses(model, rows, truth, outputs, fold.seed))
        progress(fold.number, len(splits) + 1, f"fold {fold.number}")
    model = fit(np.arange(data.rows))
    progress(len(splits) + 1, len(splits) + 1, "on all rows")

    held = np.concatenate([fold.test for fold in splits])
    units = problem.twins if problem.structure.groups is None else problem.structure.groups
    tested = Tested(
        problem.classes[held],
        np.concatenate(decisions),
        np.concatenate(chances),
        np.ones(len(held)),
        None if units is None else units[held],
        None if costs is None else np.column_stack(costs.per_row(problem.table))[held],
    )
    data = replace(data, split=describe_folds(problem, splits))
    assessment = assess(model, method, data, asked, tested, losses)
    return model, replace(assessment, suspects=find_suspects(problem, assessment.columns, threads))


def check_rare_are_small(data: DataSummary) -> None:
    if max(data.class_counts, key=data.class_counts.__getitem__) in data.rare:
        raise ValueError("The largest class cannot be the rare one. Name others with --rare.")


@contextmanager
def fitting_on(fold: int, rows: int) -> Iterator[None]:
    """The last fit's warnings speak for the saved model, and a fold's error is not the file's."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except ValueError as error:
        raise ValueError(
            f"Fold {fold}, learning from {rows:,} of the rows, failed: {error}"
        ) from error


def share_out(recipe: Any, seconds: float) -> None:
    keys = [key for key in recipe.get_params() if key.endswith("time_budget")]
    if not keys:
        raise ValueError("--time-budget is for --method auto. The others take the time they need.")
    recipe.set_params(**dict.fromkeys(keys, seconds))


def assess(
    model: Any, method: str, data: DataSummary, folds: int, tested: Tested, losses: list[np.ndarray]
) -> Assessment:
    """The final model's settings, with what the folds' models made of held-out rows."""
    truth, decisions, chances, weights, units, costs = tested
    rare, flagged, alarm = truth > 0, decisions > 0, chances[:, 1:].sum(axis=1)
    spent = {}
    if costs is not None:
        none = np.zeros_like(flagged)
        policies = {"with the model": flagged, "flagging none": none, "flagging all": ~none}
        for policy, alarms in policies.items():
            errors = np.where(alarms, costs[:, 1] * ~rare, costs[:, 0] * rare)
            spent[policy] = float(np.average(errors, weights=weights))
    return Assessment(
        data=data,
        method=method,
        goal=model.threshold,
        threshold=model.threshold_,
        folds=folds,
        alarm=estimate(rare, flagged, alarm, units, weights),
        classes={
            name: estimate(truth == code, decisions == code, chances[:, code], units, weights)
            for code, name in enumerate(data.class_counts)
            if code and len(data.class_counts) > 2
        },
        confusion=tested.confusion.tolist(),
        precisions=precisions(rare, alarm, weights),
        calibration=calibration(rare, alarm, weights),
        brier=float(np.average((alarm - rare) ** 2, weights=weights)),
        columns=importances(data.columns, losses),
        costs=spent,
        explanation=getattr(getattr(model, "estimator_", model), "explanation_", ""),
    )
