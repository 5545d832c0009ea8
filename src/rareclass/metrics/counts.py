"""Each class's hits, misses and false alarms, from which every score of decisions follows."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from rareclass.metrics.outcomes import Outcomes


@dataclass(frozen=True)
class Counts:
    """Rows, or their weights, for each class against the rest. A share of no rows is 0."""

    hits: np.ndarray
    misses: np.ndarray
    false_alarms: np.ndarray
    rejections: np.ndarray

    @classmethod
    def of_matrix(cls, confusion: np.ndarray) -> Self:
        """From a confusion matrix whose rows are the true classes."""
        hits = np.diag(confusion)
        misses = confusion.sum(axis=1) - hits
        false_alarms = confusion.sum(axis=0) - hits
        # Sums of weights round, and must not take a count below zero.
        rejections = np.maximum(confusion.sum() - hits - misses - false_alarms, 0)
        return cls(hits, misses, false_alarms, rejections)

    @classmethod
    def of(cls, outcomes: Outcomes, labels: Any = None) -> Self:
        """For `labels` in their order, or for all that occur. Rows of other classes still count."""
        truth, predicted, weights = outcomes.truth, outcomes.predicted, outcomes.weights
        absent = len(outcomes.labels)  # a spare class without rows
        support = np.bincount(truth, weights, absent + 1)
        wrong = np.flatnonzero(truth != predicted)
        weights = None if weights is None else weights[wrong]
        misses = np.bincount(truth[wrong], weights, absent + 1)
        false_alarms = np.bincount(predicted[wrong], weights, absent + 1)
        hits = support - misses
        rejections = np.maximum(support.sum() - support - false_alarms, 0)
        code_of = {label: code for code, label in enumerate(outcomes.labels)}
        codes = [code_of.get(label, absent) for label in outcomes.chosen(labels)]
        return cls(hits[codes], misses[codes], false_alarms[codes], rejections[codes])

    def pooled(self) -> Self:
        """All classes added up, for a micro average."""
        return type(self)(*(count.sum(keepdims=True) for count in vars(self).values()))

    def mean(self, scores: np.ndarray, weighted: bool) -> float:
        """The mean of a score for each class, perhaps weighted by the classes' sizes."""
        if weighted:
            return float(scores @ self.support / (self.support.sum() or 1))
        return float(scores.mean())

    @property
    def support(self) -> np.ndarray:
        return self.hits + self.misses

    @property
    def recall(self) -> np.ndarray:
        return _share(self.hits, self.misses)

    @property
    def specificity(self) -> np.ndarray:
        return _share(self.rejections, self.false_alarms)

    @property
    def precision(self) -> np.ndarray:
        return _share(self.hits, self.false_alarms)

    @property
    def f1(self) -> np.ndarray:
        return _share(2 * self.hits, self.misses + self.false_alarms)

    @property
    def gmean(self) -> np.ndarray:
        return np.sqrt(self.recall * self.specificity)


def _share(part: np.ndarray, rest: np.ndarray) -> np.ndarray:
    whole = part + rest
    return np.divide(part, whole, out=np.zeros(len(part)), where=whole > 0)
