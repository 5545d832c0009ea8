"""Bagging of boosters, each on its own random under-sample."""

from typing import Any

import numpy as np
from sklearn.ensemble import AdaBoostClassifier

from rareclass.classifiers.parameters import with_parameters
from rareclass.ensemble.bagging import Bag, Drawer
from rareclass.ensemble.draws import Stage, Urn
from rareclass.ensemble.learners import Learner
from rareclass.ensemble.random_bags import RandomBags
from rareclass.ensemble.stumps import BoostedStumpLearner
from rareclass.tables import Dataset


@with_parameters
class EasyEnsembleClassifier(RandomBags):
    """AdaBoost on each of several random under-samples (Liu, Wu and Zhou, 2009).

    Parameters
    ----------
    n_estimators : int, default=10
        The number of under-samples.
    estimator : classifier, default=None
        What learns from each. None is 50 rounds of AdaBoost over trees of one Gini test.
    {warm_start_and_verbose}
    {strategy}
    {replacement}
    {seed_and_threads}
    {decision_parameters}

    Attributes
    ----------
    {bagging_attributes}
    estimator_ : classifier
        The base learner, unfitted.
    {n_classes}
    {decision_attributes}
    """

    n_estimators: int = 10
    estimator: Any = None

    def _default_estimator(self) -> Any:
        return AdaBoostClassifier()

    def _make_learner(self, data: Dataset) -> Learner:
        if self.estimator is None:
            return BoostedStumpLearner.of(data, self.n_jobs)
        return super()._make_learner(data)

    def _drawer(self, data: Dataset, rng: np.random.Generator) -> Drawer:
        stage = Stage.under_sampling(data, self.sampling_strategy, self._flag("replacement"))
        urn = Urn(data, stage)
        return lambda _, rng: Bag.of(data, urn.draw(rng))
