"""Classifiers that take any table and give probabilities on the real class prior."""

from rareclass.classifiers.c45.classifier import C45Classifier
from rareclass.classifiers.cost_sensitive import CostSensitiveClassifier
from rareclass.classifiers.elm import ELMClassifier
from rareclass.classifiers.kelm import KELMClassifier
from rareclass.classifiers.kelm_cv import KELMClassifierCV
from rareclass.classifiers.penalty_svm import PenaltySVMClassifier
from rareclass.classifiers.resampled import ResampledClassifier
from rareclass.classifiers.wusvm import WUSVMClassifier

__all__ = [
    "C45Classifier",
    "CostSensitiveClassifier",
    "ELMClassifier",
    "KELMClassifier",
    "KELMClassifierCV",
    "PenaltySVMClassifier",
    "ResampledClassifier",
    "WUSVMClassifier",
]
