"""Scores for classification with rare classes."""

from rareclass.metrics.index_balanced import make_index_balanced_accuracy
from rareclass.metrics.scores import (
    geometric_mean_score,
    macro_averaged_mean_absolute_error,
    sensitivity_score,
    sensitivity_specificity_support,
    specificity_score,
)
from rareclass.metrics.summary import classification_report_imbalanced

__all__ = [
    "classification_report_imbalanced",
    "geometric_mean_score",
    "macro_averaged_mean_absolute_error",
    "make_index_balanced_accuracy",
    "sensitivity_score",
    "sensitivity_specificity_support",
    "specificity_score",
]
