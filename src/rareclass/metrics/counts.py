"""Each class's hits, misses and false alarms, from which every score of decisions follows."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.metrics import confusion_matrix
from sklearn.utils.multiclass import unique_labels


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
    def of_labels(
        cls, y_true: Any, y_pred: Any, labels: Any = None, sample_weight: Any = None
    ) -> Self:
        """For `labels` in their order, or for all that occur. Rows of other classes still count."""
        known = unique_labels(y_true, y_pred).tolist()
        wanted = known if labels is None else np.asarray(labels).tolist()
        known = list(dict.fromkeys(known + wanted))
        confusion = confusion_matrix(y_true, y_pred, labels=known, sample_weight=sample_weight)
        positions = [known.index(label) for label in wanted]
        return cls(*(count[positions] for count in vars(cls.of_matrix(confusion)).values()))

    def pooled(self) -> Self:
        """All classes added up, for a micro average."""
        return type(self)(*(count.sum(keepdims=True) for count in vars(self).values()))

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
