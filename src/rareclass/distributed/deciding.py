"""Calibrate a fitted model on a partitioned table, and score one."""

from abc import abstractmethod
from typing import Any

import numpy as np
import pandas as pd
from dask.dataframe.utils import make_meta

from rareclass.classifiers.calibration import HeldOut
from rareclass.classifiers.costs import Costs, is_by_cost
from rareclass.classifiers.decision import Decider
from rareclass.classifiers.training import Training
from rareclass.distributed.pieces import Piece, as_frame, is_dask
from rareclass.distributed.rows import Rows
from rareclass.distributed.spread import Spread
from rareclass.distributed.tall import Tall, seeds
from rareclass.tables import Dataset, as_table

HARDEST_ROWS = 10_000  # of each class are all kept; ten times as many rows add 23,000 more
TYPICAL_ROWS = 5000


class ScoresPartitions:
    """Scoring by a single-machine model, lazily for a Dask DataFrame."""

    @abstractmethod
    def to_local(self) -> Any:
        """The fitted model as a single-machine classifier, which needs no Dask."""

    def predict(self, X: Any) -> Any:
        """Each row's class; for a Dask DataFrame, as a lazy Series."""
        return self._scored("predict", X)

    def predict_proba(self, X: Any) -> Any:
        """Each class's probability; for a Dask DataFrame, as a lazy one with a column per label."""
        return self._scored("predict_proba", X)

    def decision_function(self, X: Any) -> Any:
        """Scores that agree with `predict`; for a Dask DataFrame, lazily."""
        return self._scored("decision_function", X)

    def _scored(self, method: str, X: Any) -> Any:
        model = self.to_local()
        if not is_dask(X):
            return getattr(model, method)(X)
        parts = Spread.of_frame(X).map(_score, model=model, method=method)
        return as_frame(parts, _score(make_meta(X), model, method))


def _score(X: pd.DataFrame, model: Any, method: str) -> pd.DataFrame | pd.Series:
    scores = getattr(model, method)(X) if len(X) else None
    if method == "predict":
        return pd.Series(model.classes_[:0] if scores is None else scores, X.index)
    if method == "decision_function" and len(model.classes_) == 2:
        return pd.Series(scores, X.index, float)
    return pd.DataFrame(scores, X.index, model.classes_, float)


def telling_rows(
    table: Tall, model: Decider, rng: np.random.Generator
) -> tuple[Rows, np.ndarray, np.ndarray]:
    """Rows that stand for all, with their weights and scores.

    Thresholds depend on the few rows that a model gets wrong, so the hardest of each class are
    all kept, and the others ever more thinly.
    """
    budgets = Spread.of(HARDEST_ROWS * table.sizes / table.counts.clip(1))
    parts = table.rows.map(_telling, budgets, seeds(len(budgets), rng), model=model).compute()
    pieces, weights, scores = zip(*parts, strict=True)
    return Rows(Piece.join(pieces), table.coding), np.concatenate(weights), np.vstack(scores)


def _telling(
    rows: Rows, budgets: np.ndarray, seed: int, model: Decider
) -> tuple[Piece, np.ndarray, np.ndarray]:
    if len(rows) == 0:
        return rows.piece, np.empty(0), np.empty((0, len(model.classes_)))
    scores = model._table_scores(as_table(rows.piece.X))
    columns = model.classes_.searchsorted(rows.coding.labels)
    chances = keeping_chances(scores[:, columns], rows.classes, budgets)
    kept = np.random.default_rng(seed).random(len(rows)) < chances
    return rows.piece.take(kept), 1 / chances[kept], scores[kept]


def keeping_chances(scores: np.ndarray, classes: np.ndarray, budgets: np.ndarray) -> np.ndarray:
    """1 for as many of each class's hardest rows as its budget, and ever less for the others."""
    chances = np.ones(len(classes))
    for code, budget in enumerate(budgets):
        members = np.flatnonzero(classes == code)
        leads = scores[members, code] - np.delete(scores[members], code, axis=1).max(axis=1)
        chances[members[np.argsort(leads)]] = np.minimum(1, budget / np.arange(1, len(members) + 1))
    return chances


def as_training(rows: Rows, weights: np.ndarray | None) -> Training:
    data, schema = rows.data, rows.coding.schema
    data = Dataset(data.matrix, data.n_levels, data.classes, data.labels, weights, data.names)
    return Training(as_table(rows.piece.X), schema, data, np.arange(len(rows)))


def settle_decision(model: Decider, table: Tall, held_out: HeldOut | None, rows: Training) -> None:
    """Calibrate the model, and place its threshold. `rows` are those that were held out."""
    model._common, model._costs = int(table.counts.argmax()), None
    if is_by_cost(model.threshold):
        typical = table.fetch(np.arange(0, len(table), 1 + len(table) // TYPICAL_ROWS))
        model._costs = Costs.of(model.threshold, as_table(typical.piece.X))
    model._place_decision(held_out, rows)
