"""Classifiers that take any table and give probabilities on the real class prior."""

from rareclass.classifiers.kelm import KELMClassifier
from rareclass.classifiers.kelm_cv import KELMClassifierCV

__all__ = ["KELMClassifier", "KELMClassifierCV"]
