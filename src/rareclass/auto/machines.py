"""Kernel extreme learning machines, with their width and C chosen on held-out rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from rareclass.auto.bins import Binner
from rareclass.auto.forest import relevance
from rareclass.auto.trials import OUT_OF_TIME, Bench, Clock, Part, Trial, average_precision
from rareclass.classifiers import ridge
from rareclass.classifiers.kelm import nystrom
from rareclass.classifiers.kernels import Basis, Kernel, natural_gamma
from rareclass.classifiers.regression import Regression, class_scores, spread_over_classes
from rareclass.geometry.points import Matrix, Points
from rareclass.runtime.threads import thread_map
from rareclass.tables import Scaler

MOST_ROWS = 30_000
MOST_EXACT_ROWS = 2000
SEARCH_LANDMARKS = 200
LANDMARKS = 800
FINAL_COST = 8  # the final fit takes about as long as the search of so many widths
COLUMNS_PER_RARE_ROW = 2
CS = (0.1, 0.4, 2.0, 10.0, 50.0, 300.0, 2000.0)


@dataclass(frozen=True)
class MachineModel:
    binner: Binner | None
    scaler: Scaler
    basis: ridge.Features
    coef: np.ndarray

    def scores(self, matrix: Matrix) -> np.ndarray:
        points = self.scaler.points(_view(matrix, self.binner))
        return class_scores(ridge.predict(self.basis, points, self.coef, 1))


@dataclass(frozen=True)
class Machine:
    """With `ranks`, a number counts by its place in its column, which tames long tails, and a
    column by how much it helps a forest.
    """

    name: str
    kernel: str
    gammas: Sequence[float]  # as multiples of the natural one
    ranks: bool = False

    def attempt(self, bench: Bench, clock: Clock, rng: np.random.Generator) -> Trial | str:
        if len(bench.whole.data) > MOST_ROWS:
            return f"it is for up to {MOST_ROWS:,} rows"
        if self.ranks and sparse.issparse(bench.whole.data.matrix):
            return "it is not for sparse tables"
        whole = _Task(self, bench.whole, rng, bench.n_jobs)
        alone = bench.training.may_leave_one_out
        tasks = [whole] if alone else [_Task(self, f, rng, bench.n_jobs) for f in bench.folds]
        order = bench.tested if alone else slice(None)
        merits = {}
        if not clock.allows():
            return OUT_OF_TIME
        for gamma in self.gammas:
            outputs = np.concatenate([task.search(gamma) for task in tasks])[order]
            for at, C in enumerate(CS):
                merits[gamma, C] = _merit(bench, outputs[:, at])
            if not clock.allows(FINAL_COST):
                return OUT_OF_TIME
        gamma, C = max(merits, key=merits.__getitem__)
        model, scores = whole.fit(gamma, C, alone)
        if not alone:
            scores = np.concatenate(
                thread_map(lambda task: task.fit(gamma, C, True)[1], tasks, bench.n_jobs)
            )
        return Trial(model, scores[order], f"C {C:g}, gamma {gamma:.3g} times the usual")


class _Task:
    """The regression of one part. Its unseen rows are a fold's, or else its own left out."""

    def __init__(
        self, machine: Machine, part: Part, rng: np.random.Generator, n_jobs: int | None
    ) -> None:
        self.part, self.n_jobs = part, n_jobs
        self.binner = part.binner if machine.ranks else None
        data = replace(part.data, matrix=_view(part.data.matrix, self.binner), weights=part.weights)
        totals = np.bincount(data.classes, data.weights)
        factors = np.sqrt(totals.max() / totals)
        by_label = dict(zip(data.labels.tolist(), factors.tolist(), strict=True))
        problem = Regression.of(data, by_label, True, n_jobs)
        # With many columns, some would be weighted for their luck on the very rows left out.
        rare_rows = len(problem.classes) - np.bincount(problem.classes).max()
        if machine.ranks and len(data.n_levels) <= COLUMNS_PER_RARE_ROW * rare_rows:
            weights = problem.scaler.weights * relevance(part, rng)
            scaler = replace(problem.scaler, weights=weights)
            problem = replace(
                problem, scaler=scaler, points=replace(problem.points, weights=weights)
            )
        self.problem = problem
        self.name = machine.kernel
        self.gamma = natural_gamma(self.name, problem.points, problem.row_weights)
        self.few, self.many = (
            problem.points[spread_over_classes(problem.classes, count, rng)]
            for count in (SEARCH_LANDMARKS, LANDMARKS)
        )

    def search(self, gamma: float) -> np.ndarray:
        """Outputs shaped (unseen row, C, target)."""
        equations = nystrom(self.problem, self._kernel(gamma), self.few, self.n_jobs)
        if self.part.unseen is None:
            return equations.leave_one_out(CS)[self.problem.distinct]
        coef = np.hstack([equations.solve(C) for C in CS])
        outputs = ridge.predict(equations.features, self._unseen_points(), coef, self.n_jobs)
        return outputs.reshape(len(outputs), len(CS), -1)

    def fit(self, gamma: float, C: float, score: bool) -> tuple[MachineModel, np.ndarray]:
        """The model and, if asked, the scores of the unseen rows."""
        problem, kernel = self.problem, self._kernel(gamma)
        basis: ridge.Features
        if len(problem.points) <= MOST_EXACT_ROWS:
            basis = exact = Basis(kernel, problem.points)
            matrix = exact.upper_triangle(problem.points, self.n_jobs)
            coef, left_out = ridge.solve_exact(
                matrix, problem.targets, problem.weights, C, self.n_jobs
            )
        else:
            equations = nystrom(problem, kernel, self.many, self.n_jobs)
            basis, coef = equations.features, equations.solve(C)

            def left_out() -> np.ndarray:
                return equations.leave_one_out([C])[:, 0]

        model = MachineModel(self.binner, problem.scaler, basis, coef)
        if not score:
            return model, np.empty(0)
        if self.part.unseen is None:
            return model, class_scores(left_out()[problem.distinct])
        return model, model.scores(self.part.unseen)

    def _kernel(self, gamma: float) -> Kernel:
        return Kernel(self.name, gamma * self.gamma, 1, 0.0)

    def _unseen_points(self) -> Points:
        return self.problem.scaler.points(_view(self.part.unseen, self.binner))


def _view(matrix: Matrix, binner: Binner | None) -> Matrix:
    if binner is None:
        return matrix
    return np.where(binner.nominal | np.isnan(matrix), matrix, binner(matrix).T)


def _merit(bench: Bench, outputs: np.ndarray) -> float:
    """Average precision, steadied by the squared error, which few rare rows shake less."""
    both = np.hstack([-outputs, outputs]) if outputs.shape[1] == 1 else outputs
    held_out = bench.held_out((both + 1) / 2)
    chances, codes, weights = held_out
    totals = held_out.class_totals
    weights = weights / np.sqrt(totals)[codes]
    errors = (chances.clip(0, 1) - (codes[:, None] == np.arange(len(totals)))) ** 2
    shares = np.sqrt(totals) / np.sqrt(totals).sum()
    error = weights @ errors.sum(axis=1) / weights.sum() / (1 - shares @ shares)
    return average_precision(held_out) - error
