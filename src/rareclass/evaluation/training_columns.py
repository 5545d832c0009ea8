"""Which columns a model relies on: what it loses on held-out rows when one is shuffled."""

from typing import Any

import numpy as np
import polars as pl

from rareclass.classifiers.thresholds import Curve
from rareclass.evaluation.problem import Problem
from rareclass.evaluation.profile_columns import scan_columns
from rareclass.evaluation.profile_results import Suspect
from rareclass.evaluation.training_scores import Importance
from rareclass.tables import Schema

MOST_COLUMNS = 300
_PREDICTIONS = 60_000  # for each fold, shared among the columns
_FEWEST_ROWS = 200
_NEGLIGIBLE_LOSS = 0.02


def shuffling_losses(
    model: Any,
    rows: pl.DataFrame,
    classes: np.ndarray,
    outputs: list[int],
    seed: int,
    shares: np.ndarray | None = None,
) -> np.ndarray:
    """For each column, the fall in average precision, averaged over the rare classes.

    `outputs` gives each class's column of `predict_proba`. Large classes are sampled, and
    weighted back to their sizes. If the rows are a draw already, each stands for `shares` rows.
    """
    rng = np.random.default_rng(seed)
    present, sizes = np.unique(classes, return_counts=True)
    room = max(_FEWEST_ROWS, _PREDICTIONS // rows.width)
    chosen, weights = [], []
    for left, place in zip(range(len(sizes), 0, -1), np.argsort(sizes), strict=True):
        count = min(sizes[place], max(1, room // left))
        chosen.append(rng.choice(np.flatnonzero(classes == present[place]), count, replace=False))
        weights.append(np.full(count, sizes[place] / count))
        room -= count
    picked, weight = np.concatenate(chosen), np.concatenate(weights)
    sample, truth = rows[picked], classes[picked]
    # Values come from all rows, since the sample has too many rare ones.
    if shares is None:
        donors = rows[rng.permutation(rows.height)[: len(picked)]]
    else:
        donors = rows[rng.choice(rows.height, len(picked), p=shares / shares.sum())]
        weight *= shares[picked]
    versions = [sample, *(sample.with_columns(column) for column in donors)]
    chances = model.predict_proba(pl.concat(versions))[:, outputs]
    scores = np.array(
        [
            [Curve.of(part[:, c], truth == c, weight).average_precision for c in present if c]
            for part in np.split(chances, len(versions))
        ]
    ).mean(axis=1)
    return scores[0] - scores[1:]


def importances(columns: list[str], losses: list[np.ndarray]) -> list[Importance]:
    """From each fold's `shuffling_losses`, the largest first."""
    found = [
        Importance(column, float(by_fold.mean()), by_fold.tolist())
        for column, by_fold in zip(columns, np.transpose(losses), strict=False)
    ]
    return sorted(found, key=lambda column: -column.loss)


def find_suspects(problem: Problem, columns: list[Importance], n_jobs: int) -> list[Suspect]:
    """Columns that may flatter held-out scores: giveaways, and ids not shown to be harmless."""
    schema = Schema.of(problem.table)
    scans = scan_columns(problem, schema, schema.encode(problem.table), n_jobs)
    harmless = {column for column, loss, _ in columns if loss < _NEGLIGIBLE_LOSS}
    return [
        suspect
        for _, suspect in scans
        if suspect
        and (
            suspect.kind == "giveaway" or (suspect.kind == "id" and suspect.column not in harmless)
        )
    ]
