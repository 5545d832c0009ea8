"""Samplers that add rows to the small classes."""

from rareclass.over_sampling.adasyn import ADASYN
from rareclass.over_sampling.borderline import BorderlineSMOTE
from rareclass.over_sampling.interpolation import RandomInterpolation
from rareclass.over_sampling.kmeans import KMeansSMOTE
from rareclass.over_sampling.nominal import SMOTEN, SMOTENC
from rareclass.over_sampling.polynom_fit import PolynomFitSMOTE
from rareclass.over_sampling.prowsyn import ProWSyn
from rareclass.over_sampling.random import RandomOverSampler
from rareclass.over_sampling.safe_level import SafeLevelSMOTE
from rareclass.over_sampling.smote import SMOTE
from rareclass.over_sampling.svm import SVMSMOTE

__all__ = [
    "ADASYN",
    "SMOTE",
    "SMOTEN",
    "SMOTENC",
    "SVMSMOTE",
    "BorderlineSMOTE",
    "KMeansSMOTE",
    "PolynomFitSMOTE",
    "ProWSyn",
    "RandomInterpolation",
    "RandomOverSampler",
    "SafeLevelSMOTE",
]
