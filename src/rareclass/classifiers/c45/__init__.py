"""C4.5 decision trees."""

from rareclass.classifiers.c45.classifier import C45Classifier

__all__ = ["C45Classifier"]
