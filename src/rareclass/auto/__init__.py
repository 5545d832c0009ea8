"""A classifier that chooses and blends its own models."""

from rareclass.auto.classifier import AutoClassifier

__all__ = ["AutoClassifier"]
