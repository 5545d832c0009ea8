"""Samplers that add rows to the small classes."""

from rareclass.over_sampling.interpolation import RandomInterpolation
from rareclass.over_sampling.random import RandomOverSampler
from rareclass.over_sampling.safe_level import SafeLevelSMOTE
from rareclass.over_sampling.smote import SMOTE

__all__ = ["SMOTE", "RandomInterpolation", "RandomOverSampler", "SafeLevelSMOTE"]
