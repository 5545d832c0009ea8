"""Extremely randomised trees, with or without under-sampling."""

import math
from dataclasses import dataclass

import numpy as np

from rareclass.auto.bins import Binner
from rareclass.auto.trees import Growth, Trees
from rareclass.auto.trials import Bench, Clock, Part, Trial
from rareclass.classifiers.decision import PROBABILITY_FLOOR
from rareclass.geometry.points import Matrix
from rareclass.runtime.threads import thread_map

BAG_SHARE = 0.7
MOST_BAG_ROWS = 20_000
FEWEST_CLASS_ROWS = 30  # under-sampling leaves at least about so many
CELLS_PER_TREE = 50_000  # bounds the leaves' values, and so the size of a model
BATCH = 8


@dataclass(frozen=True)
class ForestModel:
    binner: Binner
    trees: Trees

    def scores(self, matrix: Matrix) -> np.ndarray:
        return _evidence(self.trees.total(self.binner(matrix)) / len(self.trees.starts))


@dataclass(frozen=True)
class Forest:
    """No class gives a tree more than about `ratio` times the size of the rarest.

    A node tries the number of columns to the `power`.
    """

    name: str
    n_trees: int
    ratio: float = math.inf
    power: float = 0.5

    def attempt(self, bench: Bench, clock: Clock, rng: np.random.Generator) -> Trial:
        whole, out_of_bag = bench.whole, bench.training.may_leave_one_out
        units = bench.training.twins if out_of_bag else None
        bench.bin([whole] if out_of_bag else [whole, *bench.folds], clock)
        trees: list[Trees] = []
        shape = len(whole.data) if out_of_bag else len(bench.tested), whole.targets.shape[1]
        votes, counts = np.zeros(shape), np.zeros((shape[0], 1))

        def score_fold(rng: np.random.Generator, fold: Part) -> np.ndarray:
            return self._grow(fold, None, rng)[0].total(fold.unseen_bins)

        def grow_and_vote(rng: np.random.Generator) -> tuple[Trees, np.ndarray, np.ndarray]:
            tree, unseen = self._grow(whole, units, rng)
            if out_of_bag:
                return tree, tree.total(whole.bins), unseen
            # A row gets about as many votes from its fold as it would out of bag.
            if trees and rng.random() < BAG_SHARE:
                return tree, np.zeros(1), np.zeros(1)
            return tree, np.concatenate([score_fold(rng, f) for f in bench.folds]), np.ones(1)

        while not trees or (len(trees) < self.n_trees and clock.allows()):
            for tree, shares, voted in thread_map(grow_and_vote, rng.spawn(BATCH), bench.threads):
                trees.append(tree)
                votes += shares * voted
                counts += voted
        shares = np.where(counts > 0, votes / counts.clip(1), whole.targets.mean(axis=0))
        scores = _evidence(shares[bench.tested] if out_of_bag else shares)
        return Trial(ForestModel(whole.binner, Trees.join(trees)), scores, f"{len(trees)} trees")

    def _grow(
        self,
        part: Part,
        units: np.ndarray | None,
        rng: np.random.Generator,
        gains: np.ndarray | None = None,
    ) -> tuple[Trees, np.ndarray]:
        """A tree, and a column that marks rows of which it saw no duplicate."""
        counts, classes = part.data.counts, part.data.classes
        most = min(max(self.ratio * counts.min(), FEWEST_CLASS_ROWS), MOST_BAG_ROWS / len(counts))
        chances = np.minimum(BAG_SHARE, most / counts)
        units = np.arange(len(classes)) if units is None else units
        draws = rng.random(len(units))[units]
        rows = np.flatnonzero(draws < chances[classes])
        targets, weights = part.targets[rows], part.weights[rows, None]
        n_columns = math.ceil(len(part.bins) ** self.power)
        growth = Growth(60, 2 + targets.size // CELLS_PER_TREE, n_columns, True, 1e-9)
        pulls, weights = targets * weights, np.broadcast_to(weights, targets.shape)
        tree = Trees.grow(part.bins, part.binner.nominal, rows, pulls, weights, growth, rng, gains)
        # Were all rows out of the bag to count, a row's number of votes would tell its class.
        return tree, draws[:, None] >= BAG_SHARE


def relevance(part: Part, rng: np.random.Generator) -> np.ndarray:
    """How much each column helps a small forest, 1 on average."""
    forest, gains = Forest("", 24, ratio=4, power=0.8), np.zeros(len(part.bins))
    for _ in range(forest.n_trees):
        forest._grow(part, None, rng, gains)
    return gains.clip(1e-9) / gains.clip(1e-9).mean()


def _evidence(shares: np.ndarray) -> np.ndarray:
    shares = np.hstack([1 - shares, shares]) if shares.shape[1] == 1 else shares
    return np.log(shares + PROBABILITY_FLOOR)
