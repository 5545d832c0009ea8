"""Boosting with a fresh random under-sample in every round."""

from collections.abc import Iterator
from copy import copy
from dataclasses import KW_ONLY
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.tree import DecisionTreeClassifier

from rareclass.classifiers.parameters import with_parameters
from rareclass.ensemble.balanced import BalancedEnsemble
from rareclass.ensemble.boosting import (
    BoostingClassifier,
    Round,
    RoundRows,
    standing_for,
    with_class_totals,
)
from rareclass.ensemble.draws import Stage, Urn
from rareclass.ensemble.learners import Learner
from rareclass.ensemble.stumps import StumpLearner
from rareclass.runtime.checks import check_choice, check_number
from rareclass.tables import Dataset


@with_parameters
class RUSBoostClassifier(BalancedEnsemble, BoostingClassifier):
    """AdaBoost in which each round learns from a random under-sample (Seiffert et al., 2010).

    The classes start with total weights in the proportions of a draw, and the drawn rows of a
    class carry its whole weight. So a member is judged, on all rows, by the measure that it was
    trained for. One that is no better than chance is passed over, and boosting goes on.

    Parameters
    ----------
    estimator : classifier, default=None
        The base learner. None is a tree of one test, chosen by Gini impurity.
    n_estimators : int, default=50
        The most rounds. A flawless member ends boosting.
    learning_rate : float, default=1.0
        Scales each member's vote, and with it the change of the weights.
    algorithm : {"deprecated", "SAMME"}, default="deprecated"
        Both mean SAMME.
    {strategy}
    {replacement}
    {seed_and_threads}
    {decision_parameters}

    Attributes
    ----------
    {boosting_attributes}
    estimator_ : classifier
        The base learner, unfitted.
    {n_classes}
    {decision_attributes}
    """

    _: KW_ONLY
    n_estimators: int = 50
    learning_rate: float = 1.0
    algorithm: str = "deprecated"
    replacement: bool = False

    shared_docs: ClassVar[dict[str, str]] = (
        BoostingClassifier.shared_docs | BalancedEnsemble.shared_docs
    )
    _only_draws = True

    def staged_decision_function(self, X: Any) -> Iterator[np.ndarray]:
        """`decision_function` after each member."""
        return (stage.decision_function(X) for stage in self._stages(X))

    def staged_predict(self, X: Any) -> Iterator[np.ndarray]:
        """`predict` after each member."""
        return (stage.predict(X) for stage in self._stages(X))

    def staged_predict_proba(self, X: Any) -> Iterator[np.ndarray]:
        """`predict_proba` after each member, under the calibration of the whole ensemble."""
        return (stage.predict_proba(X) for stage in self._stages(X))

    def staged_score(self, X: Any, y: Any, sample_weight: Any = None) -> Iterator[float]:
        """`score` after each member."""
        return (stage.score(X, y, sample_weight) for stage in self._stages(X))

    def _stages(self, X: Any) -> Iterator[Self]:
        """Stand-ins for the ensemble so far, which answer for these rows from a running vote."""
        matrix, stage = self._encoded(X), copy(self)
        votes = np.zeros((matrix.shape[0], self.n_classes_))
        stage.__dict__["_checked_scores"] = lambda _: votes / votes.sum(axis=1, keepdims=True)
        for member, weight in zip(self._members, self.estimator_weights_, strict=True):
            votes[np.arange(len(votes)), self._learner.apply(member.votes, matrix)] += weight
            yield stage

    def _default_estimator(self) -> Any:
        return DecisionTreeClassifier(max_depth=1)

    def _make_learner(self, data: Dataset) -> Learner:
        if self.estimator is None:
            return StumpLearner.of(data, self.n_jobs)
        return super()._make_learner(data)

    def _learning_rate(self) -> float:
        return check_number(self.learning_rate, "learning_rate", above=True)

    def _rows(self, data: Dataset, rng: np.random.Generator) -> tuple[Dataset, RoundRows | None]:
        stage = Stage.under_sampling(data, self.sampling_strategy, self._flag("replacement"))
        urn = Urn(data, stage)

        def draw(weighted: Dataset, last: Round | None) -> Dataset:
            return standing_for(weighted.take(urn.draw(rng)), weighted)

        mean_weights = np.bincount(data.classes, data.weights) / data.counts
        return with_class_totals(data, stage.sizes * mean_weights), draw

    def _fit(self, data: Dataset) -> None:
        check_choice(self.algorithm, "algorithm", ("deprecated", "SAMME"))
        super()._fit(data)
        self.estimator_weights_ *= 2  # SAMME states a vote as the whole log-odds.
