"""Gradient boosting, stopped where the folds' loss is least."""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.special import expit, softmax

from rareclass.auto.bins import Binner
from rareclass.auto.trees import Growth, Trees
from rareclass.auto.trials import Bench, Clock, Part, Trial, log_loss
from rareclass.classifiers.regression import class_scores
from rareclass.geometry.points import Matrix
from rareclass.runtime.threads import thread_map

STRIDE = 10  # rounds between two looks at the loss and the clock
PATIENCE = 30
MOST_ROUNDS = 600
LEAST_GAIN = 0.2  # in log-likelihood over all held-out rows
MOST_COLUMNS = 64  # tried at a node
SAMPLE_SHARE = 0.5
MOST_SAMPLE_ROWS = 30_000


@dataclass(frozen=True)
class BoostedModel:
    binner: Binner
    prior: np.ndarray
    trees: Trees

    def scores(self, matrix: Matrix) -> np.ndarray:
        return class_scores(self.prior + self.trees.total(self.binner(matrix)))


@dataclass(frozen=True)
class Boosting:
    """Random cuts make a smooth model. The best cuts make a sharp one, which needs many rows."""

    name: str
    depth: int
    rate: float
    penalty: float
    random_cuts: bool
    least_rows: int = 0

    def attempt(self, bench: Bench, clock: Clock, rng: np.random.Generator) -> Trial | str:
        if len(bench.whole.data) < self.least_rows:
            return f"it is for {self.least_rows:,} rows or more"
        # The model of all rows keeps pace with the folds', so time can run out at any stride.
        parts = [bench.whole, *bench.folds]
        bench.bin(parts, clock)
        runs = [_Run(self, part, *rng.spawn(1)) for part in parts]
        whole, least, best = runs[0], math.inf, 0
        for rounds in (1, *range(STRIDE, MOST_ROUNDS + 1, STRIDE)):
            thread_map(partial(_Run.advance, rounds=rounds), runs, bench.threads)
            latest = class_scores(np.concatenate([run.unseen for run in runs[1:]]))
            loss = log_loss(bench.held_out(latest))
            if loss < least * 0.999 - LEAST_GAIN / len(latest):
                least, best, scores = loss, rounds, latest
            done = rounds >= min(best + PATIENCE, MOST_ROUNDS)
            if done or not clock.allows(STRIDE if rounds == 1 else 1):
                break
        trees = whole.trees[: best + best // 10]  # more rows bear a few more rounds
        model = BoostedModel(bench.whole.binner, whole.prior, Trees.join(trees))
        return Trial(model, scores, f"{len(trees)} trees" if len(trees) > 1 else "one tree")


class _Run:
    """Boosting on one part."""

    def __init__(self, settings: Boosting, part: Part, rng: np.random.Generator) -> None:
        self.part, self.rng, self.rate = part, rng, np.float32(settings.rate)
        n_columns = min(math.ceil(len(part.bins) / 2), MOST_COLUMNS)
        self.growth = Growth(settings.depth, 2, n_columns, settings.random_cuts, settings.penalty)
        logs = np.log(np.bincount(part.data.classes, part.weights))
        self.prior = logs[1:] - logs[0] if len(logs) == 2 else logs
        self.margins = np.tile(self.prior, (len(part.data), 1))
        self.unseen = np.tile(self.prior, (part.unseen_bins.shape[1], 1))
        self.trees: list[Trees] = []

    def advance(self, rounds: int) -> None:
        done = len(self.trees)
        for _ in range(done, rounds):
            self.trees.append(self._next_tree())
            self.margins += self.trees[-1].total(self.part.bins)
        if len(self.unseen):
            self.unseen += Trees.join(self.trees[done:]).total(self.part.unseen_bins)

    def _next_tree(self) -> Trees:
        part, binary = self.part, self.margins.shape[1] == 1
        chances = expit(self.margins) if binary else softmax(self.margins, axis=1)
        errors = part.targets - chances
        # Rows that are already right are drawn seldom, and weigh more when they are.
        need = np.sqrt(np.abs(errors).sum(axis=1) + 1e-9)
        size = min(SAMPLE_SHARE * len(need), MOST_SAMPLE_ROWS)
        need *= size / need.sum()
        rows = np.flatnonzero(self.rng.random(len(need)) < need)
        weights, chances = (part.weights[rows] / np.minimum(need[rows], 1))[:, None], chances[rows]
        curvatures = (chances * (1 - chances) + 1e-9) * weights
        pulls = errors[rows] * weights
        tree = Trees.grow(
            part.bins, part.binner.nominal, rows, pulls, curvatures, self.growth, self.rng
        )
        # A very rare class has so little curvature that a full Newton step would overshoot.
        return tree._replace(values=tree.values.clip(-5, 5) * self.rate)
