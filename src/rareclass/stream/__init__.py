"""Classifiers for rows that keep arriving, and that drift, in bounded memory."""

from rareclass.stream.kelm import OnlineKELMClassifier
from rareclass.stream.windowed import WindowedCWBUSCClassifier, WindowedRBNRClassifier

__all__ = ["OnlineKELMClassifier", "WindowedCWBUSCClassifier", "WindowedRBNRClassifier"]
