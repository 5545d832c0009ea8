"""Scores for classification with rare classes."""

from rareclass.metrics.scores import geometric_mean_score

__all__ = ["geometric_mean_score"]
