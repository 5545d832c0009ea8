"""`evaluation.training.train`, for a partitioned table."""

from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from rareclass.classifiers.thresholds import Threshold, check_threshold
from rareclass.classifiers.training import usual_folds
from rareclass.evaluation.cluster.methods import INNER_FOLDS, Recipe, method_notes, room
from rareclass.evaluation.cluster.problem import TallFold, TallProblem
from rareclass.evaluation.cluster.scoring import held_out, thinning_notes
from rareclass.evaluation.experiment import Progress
from rareclass.evaluation.problem import Problem
from rareclass.evaluation.profile_results import Suspect
from rareclass.evaluation.scoring import Tested
from rareclass.evaluation.training import (
    assess,
    check_rare_are_small,
    fitting_on,
    one_method,
    share_out,
)
from rareclass.evaluation.training_columns import MOST_COLUMNS, find_suspects, shuffling_losses
from rareclass.evaluation.training_scores import Assessment, Importance
from rareclass.runtime.checks import check_count
from rareclass.runtime.threads import thread_count

SHUFFLED_ROWS = 20_000


def train(
    problem: TallProblem,
    method: str,
    threshold: Threshold = None,
    *,
    folds: int | None = None,
    time_budget: float | None = None,
    seed: int = 0,
    n_jobs: int | None = None,
    progress: Progress = lambda *_: None,
) -> tuple[Any, Assessment]:
    """A single-machine model of the whole table, and what to expect of it."""
    check_threshold(threshold)
    goal = "f1" if threshold is None else threshold
    recipe = replace(Recipe.of(one_method(method)), threshold=goal, calibrate=True)
    data, threads = problem.summary, thread_count(n_jobs)
    check_rare_are_small(data)
    asked = check_count(usual_folds(data.rows) if folds is None else folds, "folds", least=2)
    splits = problem.folds(asked, 1, check_count(seed, "The seed", least=0))
    steps = len(splits) + 1
    if "random_state" in recipe.estimator.get_params():
        recipe.estimator.set_params(random_state=seed)
    if time_budget is not None:
        share_out(recipe.estimator, time_budget / steps / (INNER_FOLDS + 1))

    parts, losses = [], []
    progress(0, steps, "")
    for fold in splits:
        with fitting_on(fold.number, len(fold.train.table)):
            model = recipe.fit(problem, fold.train, seed, threads)
        parts.append(held_out(model, problem, fold))
        if len(data.columns) <= MOST_COLUMNS:
            losses.append(_losses(model, problem, fold))
        progress(fold.number, steps, f"fold {fold.number}")
    model = recipe.fit(problem, problem.whole, seed, threads)
    progress(steps, steps, "on all rows")

    tested = Tested.join(parts)
    if tested.units is not None and len(np.unique(tested.units)) == len(tested.units):
        tested = tested._replace(units=None)
    notes = method_notes([recipe], problem.whole.table) + thinning_notes(splits)
    found = assess(model, method, problem.described(splits, notes), asked, tested, losses)
    return model, replace(found, suspects=_suspects(problem, found.columns, seed, threads))


def _losses(model: Any, problem: TallProblem, fold: TallFold) -> np.ndarray:
    rows, shares = fold.test.draw(fold.test.capped(SHUFFLED_ROWS), fold.seed)
    X, truth = pl.from_pandas(rows.piece.X), np.argsort(problem.outputs)[rows.classes]
    return shuffling_losses(model, X, truth, problem.outputs.tolist(), fold.seed, shares)


def _suspects(
    problem: TallProblem, columns: list[Importance], seed: int, threads: int
) -> list[Suspect]:
    """From a draw at the real class sizes, since any other would flatter a rule's precision."""
    table, data = problem.whole.table, problem.summary
    quotas = np.ceil(table.counts * min(1, room(table) / len(table))).astype(np.intp)
    X, y, _ = problem.whole.draw(quotas, seed)[0].piece
    return find_suspects(Problem.of(X, y, data.rare, data.name, False), columns, threads)
