"""What boosters and baggers share: a learner, its members and their vote."""

from typing import Any, ClassVar, Self

import numpy as np

from rareclass.classifiers.base import Classifier
from rareclass.ensemble.learners import Learner, Member
from rareclass.geometry.points import Matrix
from rareclass.runtime.checks import Seed

SHARED_DOCS = {
    "{estimator}": """estimator : classifier, default=None
        The base learner. None is `C45Classifier()`. A classifier that takes no `sample_weight`
        learns from rows drawn by weight.""",
    "{seed_and_threads}": """random_state : int, RandomState or Generator, default=None
        Seeds every random step, also those of `estimator`.
    n_jobs : int, default=None
        The number of threads. None means all cores.""",
    "{members}": """estimators_ : list
        The members: trees as named tuples of arrays, or else objects that hold a fitted
        `estimator`. They work on encoded rows and class codes.
    estimator_weights_ : ndarray
        Each member's vote.""",
}


class Ensemble(Classifier):
    """Members that vote. Scores are shares of the vote."""

    estimator: Any
    n_estimators: int
    random_state: Seed
    n_jobs: int | None
    estimators_: list[Member]
    estimator_weights_: np.ndarray
    _learner: Learner

    shared_docs: ClassVar[dict[str, str]] = SHARED_DOCS | Classifier.shared_docs
    _soft: ClassVar[bool] = False  # whether a member divides its vote by its class shares

    def _scores(self, matrix: Matrix) -> np.ndarray:
        return self._learner.apply(self._vote_shares, matrix)

    def _vote_shares(self, matrix: Matrix) -> np.ndarray:
        votes = np.zeros((matrix.shape[0], len(self.classes_)))
        row_starts = np.arange(0, votes.size, votes.shape[1])
        for member, weight in zip(self.estimators_, self.estimator_weights_, strict=True):
            if self._soft:
                votes += weight * member.shares(matrix)
            else:
                votes.ravel()[row_starts + member.votes(matrix)] += weight
        return votes / votes.sum(axis=1, keepdims=True)

    @property
    def _scores_are_probabilities(self) -> bool:
        return True


class Unweighted(Ensemble):
    """An ensemble whose resampling counts rows, and so could not heed their weights."""

    def fit(self, X: Any, y: Any, *, groups: Any = None) -> Self:  # type: ignore[override]
        """Learn from any table. There is no `sample_weight`, as resampling could not heed it."""
        return super().fit(X, y, groups=groups)
