"""Ensembles: one boosting loop, and the named methods built on it."""

from rareclass.ensemble.adaboost import AdaBoostClassifier
from rareclass.ensemble.cwbusc import CWBUSCClassifier

__all__ = ["AdaBoostClassifier", "CWBUSCClassifier"]
