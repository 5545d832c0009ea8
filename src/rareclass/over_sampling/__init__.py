"""Samplers that add rows to the small classes."""

from rareclass.over_sampling.safe_level import SafeLevelSMOTE
from rareclass.over_sampling.smote import SMOTE

__all__ = ["SMOTE", "SafeLevelSMOTE"]
