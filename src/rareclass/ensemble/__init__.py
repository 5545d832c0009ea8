"""Ensembles: one boosting loop, one bagging loop, and the named methods built on them."""

from rareclass.ensemble.adaboost import AdaBoostClassifier
from rareclass.ensemble.balanced_bagging import BalancedBaggingClassifier
from rareclass.ensemble.balanced_forest import BalancedRandomForestClassifier
from rareclass.ensemble.cwbusc import CWBUSCClassifier
from rareclass.ensemble.easy_ensemble import EasyEnsembleClassifier
from rareclass.ensemble.kacbag import KAcBagClassifier
from rareclass.ensemble.pcboost import PCBoostClassifier
from rareclass.ensemble.rusboost import RUSBoostClassifier
from rareclass.ensemble.self_paced import SelfPacedEnsembleClassifier
from rareclass.ensemble.smoteboost import SMOTEBoostClassifier

__all__ = [
    "AdaBoostClassifier",
    "BalancedBaggingClassifier",
    "BalancedRandomForestClassifier",
    "CWBUSCClassifier",
    "EasyEnsembleClassifier",
    "KAcBagClassifier",
    "PCBoostClassifier",
    "RUSBoostClassifier",
    "SMOTEBoostClassifier",
    "SelfPacedEnsembleClassifier",
]
