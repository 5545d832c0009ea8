"""Classifiers that take any table and give probabilities on the real class prior."""

from rareclass.classifiers.c45.classifier import C45Classifier
from rareclass.classifiers.kelm import KELMClassifier
from rareclass.classifiers.kelm_cv import KELMClassifierCV
from rareclass.classifiers.resampled import ResampledClassifier

__all__ = ["C45Classifier", "KELMClassifier", "KELMClassifierCV", "ResampledClassifier"]
