"""Try a portfolio, and blend what does well."""

import math
import time
from dataclasses import KW_ONLY
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.special import log_softmax

from rareclass.auto.blend import blend_weights
from rareclass.auto.explanation import Outcome, explain
from rareclass.auto.portfolio import PORTFOLIO
from rareclass.auto.trees import compile_kernels
from rareclass.auto.trials import OUT_OF_TIME, Bench, Clock, Model, Trial, average_precision
from rareclass.classifiers.base import Classifier
from rareclass.classifiers.calibration import HeldOut, fit_calibration
from rareclass.classifiers.parameters import with_parameters
from rareclass.classifiers.training import Training
from rareclass.geometry.points import Matrix
from rareclass.runtime.blas import serial_blas
from rareclass.runtime.checks import Seed, check_number, make_rng
from rareclass.runtime.threads import spans, thread_map
from rareclass.tables import Dataset, as_table

SEARCH_SHARE = 0.9  # of the budget; the rest is for reading the table
FINISHING_COST = 8  # blending and the threshold take at most as long as so many calibrations
BLOCK_ROWS = 8192


class Member(NamedTuple):
    """A model with its calibration."""

    model: Model
    slope: float
    intercepts: np.ndarray

    def logits(self, matrix: Matrix) -> np.ndarray:
        return self.slope * self.model.scores(matrix) + self.intercepts


class Entrant(NamedTuple):
    member: Member
    logits: HeldOut
    outcome: Outcome


@with_parameters
class AutoClassifier(Classifier):
    """A blend of forests, boosted trees and kernel machines, weighted on held-out rows.

    Parameters
    ----------
    time_budget : float or None, default=60
        The most seconds for `fit`; None sets no limit. Reading the table and a few trees are
        never skipped. Where the budget does not bind, results repeat exactly.
    random_state : int, Generator, RandomState or None, default=0
        Draws rows, columns, cuts and landmarks.
    n_jobs : int, default=None
        Threads; None is all cores.
    {decision_parameters}

    Attributes
    ----------
    explanation_ : str
        What was tried and chosen, in plain words.
    candidates_ : list of Outcome
        Each candidate's `name`, `note`, held-out `average_precision` and `weight` in the blend.
    {decision_attributes}
    """

    time_budget: float | None = 60
    _: KW_ONLY
    random_state: Seed = 0

    _tunes_itself = True

    def fit(self, X: Any, y: Any, *, groups: Any = None) -> Self:  # type: ignore[override]
        """Learn from any table. Rows that share a value of `groups` share an inner fold."""
        return super().fit(X, y, groups=groups)

    def _fit(self, data: Dataset) -> None:
        table = as_table(data.matrix)
        self._fit_training(Training(table, self._schema, data, np.arange(len(data))), False)

    @serial_blas()
    def _fit_training(self, training: Training, hold_out: bool) -> HeldOut | None:
        entrants, excuses, hurried = self._try_portfolio(Bench(training, self.n_jobs))
        weights = blend_weights([entrant.logits for entrant in entrants]).tolist()
        weighted = list(zip(entrants, weights, strict=True))
        self._members = [(entrant.member, weight) for entrant, weight in weighted if weight]
        logits = np.average([entrant.logits.scores for entrant in entrants], 0, weights)
        blend = entrants[0].logits._replace(scores=logits)
        self.candidates_ = [e.outcome._replace(weight=weight) for e, weight in weighted] + excuses
        self.explanation_ = explain(self.candidates_, _precision(blend), training, hurried)
        return blend if hold_out else None

    def _try_portfolio(self, bench: Bench) -> tuple[list[Entrant], list[Outcome], bool]:
        """The candidates that gave a model, those that did not, and whether any lacked time."""
        compile_kernels()  # off the clock, or an installation's first fit would be a worse one
        end = math.inf
        if self.time_budget is not None:
            budget = check_number(self.time_budget, "time_budget, in seconds,", above=True)
            end = time.monotonic() + SEARCH_SHARE * budget
        entrants: list[Entrant] = []
        excuses, hurried, reserve = [], False, 0.0
        seeds = make_rng(self.random_state).integers(2**63, size=len(PORTFOLIO))
        for (candidate, claim), seed in zip(PORTFOLIO, seeds, strict=True):
            clock = Clock(claim * (end - reserve - time.monotonic()))
            trial: Trial | str = OUT_OF_TIME
            if clock.allows() or not entrants:
                trial = candidate.attempt(bench, clock, make_rng(seed))
            hurried |= clock.ran_out
            if isinstance(trial, str):
                excuses.append(Outcome(candidate.name, trial))
                continue
            start = time.monotonic()
            entrants.append(_calibrated(candidate.name, trial, bench))
            reserve = FINISHING_COST * (time.monotonic() - start)
        return entrants, excuses, hurried

    @serial_blas()
    def _scores(self, matrix: Matrix) -> np.ndarray:
        def score(rows: slice) -> np.ndarray:
            return np.sum([weight * m.logits(matrix[rows]) for m, weight in self._members], axis=0)

        return np.concatenate(thread_map(score, spans(matrix.shape[0], BLOCK_ROWS), self.n_jobs))


def _calibrated(name: str, trial: Trial, bench: Bench) -> Entrant:
    slope, intercepts = fit_calibration(bench.held_out(trial.scores))
    logits = bench.held_out(slope * trial.scores + intercepts)
    outcome = Outcome(name, trial.settings, _precision(logits))
    return Entrant(Member(trial.model, slope, intercepts), logits, outcome)


def _precision(logits: HeldOut) -> float:
    return average_precision(logits._replace(scores=log_softmax(logits.scores, axis=1)))
