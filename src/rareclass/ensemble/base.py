"""What boosters and baggers share: a learner, its members and their vote."""

from typing import Any, ClassVar, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from rareclass.classifiers.base import Classifier
from rareclass.ensemble.learners import Learner, learner_for
from rareclass.ensemble.members import Member, unwrapped
from rareclass.geometry.points import Matrix
from rareclass.runtime.checks import Seed
from rareclass.tables import Dataset

SHARED_DOCS = {
    "{estimator}": """estimator : classifier, default=None
        The base learner. None is `C45Classifier()`. A classifier that takes no `sample_weight`
        learns from rows drawn by weight. Members are not calibrated; the ensemble is.""",
    "{seed_and_threads}": """random_state : int, RandomState or Generator, default=None
        Seeds every random step, also those of `estimator`.
    n_jobs : int, default=None
        The number of threads. None means all cores.""",
    "{members}": """estimators_ : list
        The members: fitted copies of `estimator`, or our own trees as named tuples of arrays.
        They work on encoded rows and class codes, or on the labels if a setting such as
        `class_weight` may name them.
    estimator_weights_ : ndarray
        Each member's vote.
    feature_importances_ : ndarray
        The members' importances, averaged by vote, for each column of the table. Only where the
        members have them, which C4.5 trees do not.""",
}


class Ensemble(Classifier):
    """Members that vote. Scores are shares of the vote."""

    estimator: Any
    n_estimators: int
    random_state: Seed
    estimator_weights_: np.ndarray
    _learner: Learner
    _members: list[Member]

    shared_docs: ClassVar[dict[str, str]] = SHARED_DOCS | Classifier.shared_docs
    _soft: ClassVar[bool] = False  # whether a member divides its vote by its class shares

    @property
    def estimators_(self) -> list[Any]:
        return [unwrapped(member) for member in self._members]

    @property
    def feature_importances_(self) -> np.ndarray:
        check_is_fitted(self)
        members: list[Any] = self._members
        taken = self.estimator_weights_ @ [member.feature_importances_ for member in members]
        importances = np.bincount(self._learner.sources(self.n_features_in_), taken)
        return importances / (importances.sum() or 1)

    def predict_log_proba(self, X: Any) -> np.ndarray:
        """The logarithm of `predict_proba`."""
        with np.errstate(divide="ignore"):
            return np.log(self.predict_proba(X))

    def _make_learner(self, data: Dataset) -> Learner:
        return learner_for(self.estimator, data, self.n_jobs)

    def _scores(self, matrix: Matrix) -> np.ndarray:
        return self._learner.apply(self._vote_shares, matrix)

    def _vote_shares(self, matrix: Matrix) -> np.ndarray:
        votes = np.zeros((matrix.shape[0], len(self.classes_)))
        row_starts = np.arange(0, votes.size, votes.shape[1])
        for member, weight in zip(self._members, self.estimator_weights_, strict=True):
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
