"""Trees of one Gini test, alone or boosted, on rows that are sorted once."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from rareclass.classifiers.blocks import Scorer, in_blocks
from rareclass.ensemble.boosting import boost
from rareclass.ensemble.learners import EstimatorLearner, Trainer, scaler_for
from rareclass.geometry.points import Matrix
from rareclass.runtime.compiled import as_input, kernel
from rareclass.tables import Dataset

ZEROS = -1  # in place of a row: all those that a sparse column does not store
ROUNDS = 50  # as in scikit-learn's AdaBoostClassifier


class Stump(NamedTuple):
    """`leaves` has the class shares up to `edge` in one of `width` columns, and those above it."""

    column: int
    edge: float
    leaves: np.ndarray
    width: int

    def votes(self, matrix: Matrix) -> np.ndarray:
        below, above = self.leaves.argmax(axis=1)
        return self._is_above(matrix) * (above - below) + below

    def shares(self, matrix: Matrix) -> np.ndarray:
        return self.leaves.take(self._is_above(matrix), axis=0)

    @property
    def feature_importances_(self) -> np.ndarray:
        return np.bincount([self.column], [np.isfinite(self.edge)], self.width)

    def _is_above(self, matrix: Matrix) -> np.ndarray:
        if sparse.issparse(matrix):
            values = np.zeros(matrix.shape[0])
            cells = np.flatnonzero(matrix.indices == self.column)
            values[matrix.indptr.searchsorted(cells, "right") - 1] = matrix.data[cells]
            return values > self.edge
        return matrix[:, self.column] > np.float64(self.edge)


class BoostedStumps(NamedTuple):
    """Stumps, and each one's share of the vote."""

    stumps: list[Stump]
    weights: np.ndarray

    def votes(self, matrix: Matrix) -> np.ndarray:
        return self.shares(matrix).argmax(axis=1)

    def shares(self, matrix: Matrix) -> np.ndarray:
        columns, edges, leaves, _ = map(np.array, zip(*self.stumps, strict=True))
        votes = np.eye(leaves.shape[2])[leaves.argmax(axis=2)] * self.weights[:, None, None]
        tested = matrix[:, columns]
        is_above = (tested.toarray() if sparse.issparse(tested) else tested) > edges
        shares = np.zeros((matrix.shape[0], leaves.shape[2]))
        _add_votes(as_input(is_above), votes, shares)
        return shares

    @property
    def feature_importances_(self) -> np.ndarray:
        return self.weights @ [stump.feature_importances_ for stump in self.stumps]


@dataclass(frozen=True)
class StumpLearner(EstimatorLearner):
    """Finds the test that `DecisionTreeClassifier(max_depth=1)` does."""

    @classmethod
    def of(cls, data: Dataset, n_jobs: int | None) -> Self:
        return cls(None, scaler_for(data), n_jobs)

    def trainer(self, data: Dataset, rng: np.random.Generator) -> Trainer:
        starts, rows, values = _sorted_cells(self._numbers(data.matrix))
        classes, width = as_input(data.classes, np.intp), len(starts) - 1

        def train(weights: np.ndarray) -> Stump:
            totals = np.bincount(classes, weights, len(data.labels))
            work = np.zeros((3, len(totals)))
            cut = _best_cut(starts, rows, values, classes, as_input(weights, float), totals, *work)
            if cut < 0:
                return Stump(0, np.inf, np.tile(totals / totals.sum(), (2, 1)), width)
            low, high = values[cut : cut + 2].tolist()
            edge = middle if (middle := (low + high) / 2) < high else low
            leaves = np.maximum([work[0], totals - work[0]], 0)
            column = int(starts.searchsorted(cut, "right")) - 1
            return Stump(column, edge, leaves / leaves.sum(axis=1, keepdims=True), width)

        return train

    def _numbers(self, matrix: Matrix) -> Matrix:
        return matrix if self.scaler is None else self.scaler.points(matrix).coordinates(None)


@dataclass(frozen=True)
class BoostedStumpLearner(StumpLearner):
    """Finds the stumps and votes that scikit-learn's `AdaBoostClassifier()` does."""

    def trainer(self, data: Dataset, rng: np.random.Generator) -> Trainer:
        _, plain = self.prepared(data)

        def train(weights: np.ndarray) -> BoostedStumps:
            weighted = Dataset(plain.matrix, plain.n_levels, plain.classes, plain.labels, weights)
            rounds = boost(StumpLearner(None, None, 1), weighted, ROUNDS, rng)
            stumps, votes, _ = zip(*rounds, strict=True)
            return BoostedStumps(list(stumps), np.array(votes) / sum(votes))

        return train

    def apply(self, score: Scorer, matrix: Matrix) -> np.ndarray:
        return in_blocks(lambda block: score(self._numbers(block)), matrix, self.n_jobs)


def _sorted_cells(matrix: Matrix) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Where each column starts, and the cells' rows and values by column and rising value."""
    height, width = matrix.shape
    if not sparse.issparse(matrix):
        columns = np.ascontiguousarray(matrix.T, np.float64)
        rows = columns.argsort(axis=1)
        return height * np.arange(width + 1), rows.ravel(), np.sort(columns, axis=1).ravel()
    cells = matrix.tocoo()
    stored = np.bincount(cells.col, minlength=width)
    partial = np.flatnonzero((stored > 0) & (stored < height))
    columns, values = np.r_[cells.col, partial], np.r_[cells.data, np.zeros(len(partial))]
    order = np.lexsort((values, columns))
    rows = np.r_[cells.row, np.full(len(partial), ZEROS)]
    stored[partial] += 1
    return np.r_[0, stored.cumsum()], rows[order], values[order]


@kernel(_nrt=False)
def _best_cut(
    starts: np.ndarray,
    rows: np.ndarray,
    values: np.ndarray,
    classes: np.ndarray,
    weights: np.ndarray,
    totals: np.ndarray,
    best_below: np.ndarray,
    below: np.ndarray,
    zeros: np.ndarray,
) -> int:
    """The cell after which a cut leaves the least Gini impurity, or -1 if there is no cut.

    `best_below` gets the class weights below that cut. The last two arguments are work space.
    """
    total = 0.0
    for c in range(len(totals)):
        total += totals[c]
    best, best_purity, slack = -1, 0.0, 1e-12 * total
    for column in range(len(starts) - 1):
        start, end = starts[column], starts[column + 1]
        for c in range(len(totals)):
            below[c], zeros[c] = 0.0, totals[c]
        for cell in range(start, end - 1):
            if rows[cell] == ZEROS:
                for row in rows[start:end]:
                    if row != ZEROS:
                        zeros[classes[row]] -= weights[row]
                for c in range(len(totals)):
                    below[c] += zeros[c]
            else:
                below[classes[rows[cell]]] += weights[rows[cell]]
            if values[cell] == values[cell + 1]:
                continue
            weight, left, right = 0.0, 0.0, 0.0
            for c in range(len(totals)):
                weight += below[c]
                left += below[c] ** 2
                right += (totals[c] - below[c]) ** 2
            purity = left / weight + right / (total - weight)
            if purity > best_purity + slack and slack < weight < total - slack:
                best, best_purity = cell, purity
                for c in range(len(totals)):
                    best_below[c] = below[c]
    return best


@kernel(_nrt=False)
def _add_votes(is_above: np.ndarray, votes: np.ndarray, shares: np.ndarray) -> None:
    for row in range(len(shares)):
        for c in range(shares.shape[1]):
            share = 0.0
            for stump in range(len(votes)):
                share += votes[stump, np.intp(is_above[row, stump]), c]
            shares[row, c] = share
