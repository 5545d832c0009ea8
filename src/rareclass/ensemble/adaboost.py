"""Boosting with no resampling: the baseline."""

from rareclass.ensemble.boosting import BoostingClassifier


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
