"""Ensembles: one boosting loop, one bagging loop, and the named methods built on them."""

from rareclass.ensemble.adaboost import AdaBoostClassifier
from rareclass.ensemble.cwbusc import CWBUSCClassifier
from rareclass.ensemble.kacbag import KAcBagClassifier
from rareclass.ensemble.pcboost import PCBoostClassifier
from rareclass.ensemble.smoteboost import SMOTEBoostClassifier

__all__ = [
    "AdaBoostClassifier",
    "CWBUSCClassifier",
    "KAcBagClassifier",
    "PCBoostClassifier",
    "SMOTEBoostClassifier",
]
