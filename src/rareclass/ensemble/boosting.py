"""The one boosting loop: discrete AdaBoost, SAMME for more classes, and AdaBoost.M2."""

import math
from collections.abc import Callable
from dataclasses import KW_ONLY, replace
from typing import Any, ClassVar, NamedTuple

import numpy as np

from rareclass.classifiers.c45.classifier import row_counts
from rareclass.classifiers.parameters import with_parameters
from rareclass.classifiers.training import weights_of
from rareclass.ensemble.base import Ensemble
from rareclass.ensemble.learners import Learner
from rareclass.ensemble.members import Member
from rareclass.runtime.checks import Seed, check_count, make_rng
from rareclass.tables import Dataset

SHARED_DOCS = {
    "{boosting_parameters}": """{estimator}
    n_estimators : int, default=30
        The most rounds. A flawless member ends boosting, and one no better than chance is left out.
    {seed_and_threads}""",
    "{boosting_attributes}": """{members}
    estimator_errors_ : ndarray
        Each member's weighted error.""",
}


# A row's weight never underflows to zero, whatever the learning rate.
LEAST_WEIGHT = 1e-200


class Round(NamedTuple):
    member: Member
    vote: float  # 0 for a member that was passed over
    error: float


# Makes the weighted rows that a round learns from, given the real rows under their current
# weights and the round before, if any.
RoundRows = Callable[[Dataset, Round | None], Dataset]


class Mistakes:
    """Discrete AdaBoost and SAMME: a row has one weight, and is either right or wrong."""

    def __init__(self, learner: Learner, data: Dataset) -> None:
        self.learner, self.data = learner, data
        self.weights_per_row, self.chance = 1, 1 - 1 / len(data.labels)

    def __call__(self, member: Member) -> np.ndarray:
        return self.learner.apply(member.votes, self.data.matrix) != self.data.classes

    def factors(self, losses: np.ndarray, step: float) -> np.ndarray:
        """What each weight is multiplied by: the less its row lost, the more it shrinks."""
        return np.maximum(losses, math.exp(-step), dtype=np.float64)


class PseudoLoss:
    """AdaBoost.M2: a row has a weight for each wrong class, and loses as that class gains on it."""

    def __init__(self, learner: Learner, data: Dataset) -> None:
        self.learner, self.data = learner, data
        n_classes = len(data.labels)
        self.weights_per_row, self.chance = n_classes - 1, 0.5
        # Where each row's share of its own class is, and below that its shares of the others.
        codes = (data.classes + np.arange(n_classes)[:, None]) % n_classes
        self.cells = np.arange(len(data)) * n_classes + codes

    def __call__(self, member: Member) -> np.ndarray:
        shares = self.learner.apply(member.shares, self.data.matrix).take(self.cells)
        return (1 - shares[0] + shares[1:]) / 2

    def factors(self, losses: np.ndarray, step: float) -> np.ndarray:
        return np.exp(step * (losses - 1))


def boost(
    learner: Learner,
    data: Dataset,
    n_rounds: int,
    rng: np.random.Generator,
    round_rows: RoundRows | None = None,
    loss: type[Mistakes | PseudoLoss] = Mistakes,
    only_adds: bool = False,
    learning_rate: float = 1.0,
) -> list[Round]:
    """Add members until one is flawless or no better than chance. Failing all, keep the first.

    Errors and weights are always those of `data`, whatever rows a round learns from. Where those
    rows change, the next round may do better, so a useless member is only passed over. If they
    always start with all of `data`, `only_adds` spares sorting those again.
    """
    data = replace(data, weights=row_counts(data))
    rounds: list[Round] = []
    if round_rows is None:
        data = learner.condense(data)
        train = learner.trainer(data, rng)
    else:
        fit = learner.fitter(rng, data if only_adds else None)

        def train(weights: np.ndarray) -> Member:
            return fit(round_rows(replace(data, weights=weights), rounds[-1] if rounds else None))

    losses_of = loss(learner, data)
    chance, per_row = losses_of.chance, losses_of.weights_per_row
    weights = np.tile(row_counts(data) / per_row, (per_row, 1))
    total = weights.sum()
    for _ in range(n_rounds):
        member = train(weights.sum(axis=0) if per_row > 1 else weights[0].copy())
        losses = losses_of(member)
        error = float((weights * losses).sum() / total)
        if 0 < error < chance - 1e-9:
            log_odds = math.log((1 - error) * chance / (1 - chance)) - math.log(error)
            rounds.append(Round(member, learning_rate * log_odds / 2, error))
            weights *= losses_of.factors(losses, learning_rate * log_odds)
            np.maximum(weights, LEAST_WEIGHT, out=weights)
            weights *= total / weights.sum()
        else:
            rounds.append(Round(member, 0.0, error))
            if round_rows is None or error == 0:
                break
    return [round_ for round_ in rounds if round_.vote] or [rounds[0]._replace(vote=1.0)]


def with_class_totals(data: Dataset, totals: np.ndarray) -> Dataset:
    """Rescale the weights to a mean of 1, with the classes' totals in the given proportions."""
    weights = weights_of(data)
    weights = weights / np.bincount(data.classes, weights)[data.classes] * totals[data.classes]
    return replace(data, weights=weights / weights.mean())


def standing_for(drawn: Dataset, weighted: Dataset) -> Dataset:
    """The drawn rows of a class stand for all of it, so they take on its whole weight."""
    weights = weights_of(weighted)
    totals = [weights.sum(where=weighted.classes == code) for code in range(len(weighted.labels))]
    return with_class_totals(drawn, np.array(totals))


@with_parameters
class BoostingClassifier(Ensemble):
    """The base of the boosters, which differ in `_rows`. `_soft` ones run AdaBoost.M2."""

    estimator: Any = None
    _: KW_ONLY
    n_estimators: int = 30
    random_state: Seed = None

    shared_docs: ClassVar[dict[str, str]] = SHARED_DOCS | Ensemble.shared_docs
    _only_adds: ClassVar[bool] = False  # see `boost`
    _only_draws: ClassVar[bool] = False  # if so, levels become indicators once for all rounds

    def _rows(self, data: Dataset, rng: np.random.Generator) -> tuple[Dataset, RoundRows | None]:
        """The rows to boost on, and how each round makes its own from them, if it does."""
        return data, None

    def _learning_rate(self) -> float:
        return 1.0

    def _fit(self, data: Dataset) -> None:
        n_rounds, rng = check_count(self.n_estimators, "n_estimators"), make_rng(self.random_state)
        self._learner = learner = self._make_learner(data)
        if self._only_draws:
            learner, data = learner.prepared(data)
        data, round_rows = self._rows(data, rng)
        loss = PseudoLoss if self._soft else Mistakes
        rate = self._learning_rate()
        rounds = boost(learner, data, n_rounds, rng, round_rows, loss, self._only_adds, rate)
        self._members = [round_.member for round_ in rounds]
        self.estimator_weights_ = np.array([round_.vote for round_ in rounds])
        self.estimator_errors_ = np.array([round_.error for round_ in rounds])
