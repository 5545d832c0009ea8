"""Comparing methods on the same folds."""

from rareclass.evaluation.comparison import compare
from rareclass.evaluation.profile_results import Profile
from rareclass.evaluation.profiler import profile
from rareclass.evaluation.results import Comparison

__all__ = ["Comparison", "Profile", "compare", "profile"]
