"""Boosting with no resampling: the baseline."""

from typing import Any

from rareclass.classifiers.thresholds import Threshold
from rareclass.ensemble.boosting import BoostingClassifier
from rareclass.runtime.checks import Seed


class AdaBoostClassifier(BoostingClassifier):
    """Discrete AdaBoost over C4.5 trees; SAMME with more than two classes.

    Parameters
    ----------
    {boosting_parameters}
    {decision_parameters}

    Attributes
    ----------
    {boosting_attributes}
    {decision_attributes}
    """

    def __init__(
        self,
        estimator: Any = None,
        *,
        n_estimators: int = 30,
        random_state: Seed = None,
        n_jobs: int | None = None,
        threshold: Threshold = None,
        cv: Any = None,
        calibrate: bool = True,
    ) -> None:
        self.estimator = estimator
        self.n_estimators = n_estimators
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.threshold = threshold
        self.cv = cv
        self.calibrate = calibrate
