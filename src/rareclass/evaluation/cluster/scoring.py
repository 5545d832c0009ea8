"""A model's verdicts on a partitioned fold, thinned to what one machine can score."""

import numpy as np

from rareclass.classifiers.decision import Decider
from rareclass.distributed import deciding
from rareclass.distributed.pieces import Piece
from rareclass.distributed.rows import Coding, Rows
from rareclass.distributed.spread import Spread
from rareclass.distributed.tall import seeds
from rareclass.distributed.units import unit_hashes
from rareclass.evaluation.cluster.problem import TallFold, TallProblem
from rareclass.evaluation.scoring import Tested
from rareclass.tables import as_table


def held_out(model: Decider, problem: TallProblem, fold: TallFold) -> Tested:
    """The hardest rows of each class, and ever fewer of the others, with exact confusion counts."""
    table = fold.test.table
    budgets = Spread.of(deciding.HARDEST_ROWS * table.sizes / table.counts)
    parts = fold.test.pieces.map(
        _judge,
        budgets,
        seeds(len(budgets), np.random.default_rng(fold.seed)),
        model=model,
        coding=table.coding,
        outputs=problem.outputs,
        with_units=problem.units is not None and not problem.units.recur,
    )
    return Tested.join([part for part in parts.compute() if part is not None])


def thinning_notes(folds: list[TallFold]) -> list[str]:
    if max(fold.test.table.counts.max() for fold in folds) <= deciding.HARDEST_ROWS:
        return []
    return [
        "Counts of rows, recall, precision, F1 and G-mean are exact. Other scores rest on about "
        f"the {deciding.HARDEST_ROWS:,} hardest test rows of each class in a fold, and a weighted "
        "sample of the rest."
    ]


def _judge(
    piece: Piece,
    budgets: np.ndarray,
    seed: int,
    model: Decider,
    coding: Coding,
    outputs: np.ndarray,
    with_units: bool,
) -> Tested | None:
    if len(piece.y) == 0:
        return None
    predicted, chances = model._decide(piece.X)
    truth, decisions = Rows(piece, coding).classes, model.classes_.searchsorted(predicted)
    keeping = deciding.keeping_chances(np.log(chances.clip(1e-300)), truth, budgets)

    # Each cell of the confusion matrix keeps a row, and its weights add up to its exact count.
    pairs = truth * len(outputs) + decisions
    _, firsts, cells, sizes = np.unique(
        pairs, return_index=True, return_inverse=True, return_counts=True
    )
    keeping[firsts] = 1
    kept = np.flatnonzero(np.random.default_rng(seed).random(len(truth)) < keeping)
    weights, cells = 1 / keeping[kept], cells[kept]
    weights *= (sizes / np.bincount(cells, weights))[cells]

    piece, recode, costs = piece.take(kept), np.argsort(outputs), model._costs
    return Tested(
        recode[truth[kept]],
        recode[decisions[kept]],
        chances[kept][:, outputs],
        weights,
        unit_hashes(piece) if with_units else None,
        None if costs is None else np.column_stack(costs.per_row(as_table(piece.X))),
    )
