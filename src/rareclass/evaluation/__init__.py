"""Comparing methods on the same folds."""

from rareclass.evaluation.comparison import compare
from rareclass.evaluation.results import Comparison

__all__ = ["Comparison", "compare"]
