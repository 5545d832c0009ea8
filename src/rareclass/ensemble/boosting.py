"""The one boosting loop: discrete AdaBoost, and SAMME for more than two classes."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from rareclass.classifiers.base import Classifier
from rareclass.classifiers.c45.classifier import row_counts
from rareclass.ensemble.learners import Learner, Member, learner_for
from rareclass.geometry.points import Matrix
from rareclass.runtime.checks import Seed, check_count, make_rng
from rareclass.tables import Dataset

# Given the rows under their current weights, makes the weighted rows that a round learns from.
RoundRows = Callable[[Dataset], Dataset]

SHARED_DOCS = {
    "{boosting_parameters}": """estimator : classifier, default=None
        The base learner. None is `C45Classifier()`. A classifier that takes no `sample_weight`
        learns from rows drawn by weight.
    n_estimators : int, default=30
        The most rounds. Boosting ends sooner when a member is flawless or no better than chance.
    random_state : int, RandomState or Generator, default=None
        Seeds every random step, also those of `estimator`.
    n_jobs : int, default=None
        The number of threads. None means all cores.""",
    "{boosting_attributes}": """estimators_ : list
        The members: trees as named tuples of arrays, or else objects that hold a fitted
        `estimator`. They work on encoded rows and class codes.
    estimator_weights_ : ndarray
        Each member's vote.
    estimator_errors_ : ndarray
        Each member's weighted error.""",
}


class Round(NamedTuple):
    member: Member
    vote: float
    error: float


def boost(
    learner: Learner,
    data: Dataset,
    n_rounds: int,
    rng: np.random.Generator,
    round_rows: RoundRows | None = None,
) -> list[Round]:
    """Add members until one is flawless or no better than chance. Failing all, keep the first.

    Errors and weights are always those of `data`, whatever rows a round learns from. Where those
    rows change, the next round may do better, so a useless member is only passed over.
    """
    data = replace(data, weights=row_counts(data))
    if round_rows is None:
        data = learner.condense(data)
        train = learner.trainer(data, rng)
    else:

        def train(weights: np.ndarray) -> Member:
            rows = round_rows(replace(data, weights=weights))
            return learner.trainer(rows, rng)(row_counts(rows))

    weights, chance = row_counts(data), 1 - 1 / len(data.labels)
    total = weights.sum()
    rounds: list[Round] = []
    fallback: list[Round] = []
    for _ in range(n_rounds):
        member = train(weights)
        wrong = learner.apply(member.votes, data.matrix) != data.classes
        error = weights[wrong].sum() / total
        fallback = fallback or [Round(member, 1.0, error)]
        if 0 < error < chance - 1e-9:
            # The mistakes come to weigh what guessing would get wrong, and the total stays.
            up, down = chance / error, (1 - chance) / (1 - error)
            rounds.append(Round(member, np.log(up / down) / 2, error))
            weights = weights * np.where(wrong, up, down)
        elif round_rows is None or error == 0:
            break
    return rounds or fallback


class BoostingClassifier(Classifier):
    """The base of the boosters, which differ in `_rows`. Scores are shares of the vote."""

    estimator: Any
    n_estimators: int
    random_state: Seed
    n_jobs: int | None

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        for key, text in SHARED_DOCS.items():
            cls.__doc__ = cls.__doc__ and cls.__doc__.replace(key, text)

    def _rows(self, data: Dataset, rng: np.random.Generator) -> tuple[Dataset, RoundRows | None]:
        """The rows to boost on, and how each round makes its own from them, if it does."""
        return data, None

    def _fit(self, data: Dataset) -> None:
        n_rounds, rng = check_count(self.n_estimators, "n_estimators"), make_rng(self.random_state)
        self._learner = learner_for(self.estimator, data, self.n_jobs)
        data, round_rows = self._rows(data, rng)
        rounds = boost(self._learner, data, n_rounds, rng, round_rows)
        self.estimators_ = [round_.member for round_ in rounds]
        self.estimator_weights_ = np.array([round_.vote for round_ in rounds])
        self.estimator_errors_ = np.array([round_.error for round_ in rounds])

    def _scores(self, matrix: Matrix) -> np.ndarray:
        return self._learner.apply(self._vote_shares, matrix)

    def _vote_shares(self, matrix: Matrix) -> np.ndarray:
        votes = np.zeros((matrix.shape[0], len(self.classes_)))
        row_starts = np.arange(0, votes.size, votes.shape[1])
        for member, weight in zip(self.estimators_, self.estimator_weights_, strict=True):
            votes.ravel()[row_starts + member.votes(matrix)] += weight
        return votes / votes.sum(axis=1, keepdims=True)

    @property
    def _scores_are_probabilities(self) -> bool:
        return True
