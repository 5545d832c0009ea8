"""True and predicted labels, read and checked once."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from rareclass.tables import read_weights
from rareclass.tables.containers import as_array, read_vector, take
from rareclass.tables.labels import code_labels


@dataclass(frozen=True)
class Outcomes:
    """Each row's true and predicted class, as positions among the sorted labels of both."""

    labels: list[Any]
    truth: np.ndarray
    predicted: np.ndarray
    weights: np.ndarray | None

    @classmethod
    def read(cls, y_true: Any, y_pred: Any, sample_weight: Any = None) -> Self:
        true_labels, truth = _distinct(y_true, "y_true")
        predicted_labels, predicted = _distinct(y_pred, "y_pred")
        if len(truth) != len(predicted):
            raise ValueError(
                f"y_true has {len(truth)} labels but y_pred has {len(predicted)}: "
                "inconsistent numbers of samples. Give one prediction for each row."
            )
        found = list(dict.fromkeys(true_labels + predicted_labels))
        try:
            labels = sorted(found)
        except TypeError:
            raise ValueError(
                f"The labels mix text and numbers: {found[:10]}. "
                "Write y_true and y_pred in the same way."
            ) from None
        code_of = {label: code for code, label in enumerate(labels)}

        def recoded(own_labels: list[Any], codes: np.ndarray) -> np.ndarray:
            if own_labels == labels:
                return codes.astype(np.intp, copy=False)
            return np.array([code_of[label] for label in own_labels])[codes]

        weights = read_weights(sample_weight, len(truth))
        return cls(
            labels, recoded(true_labels, truth), recoded(predicted_labels, predicted), weights
        )

    def chosen(self, labels: Any) -> list[Any]:
        """The classes to score: those asked for, or else all."""
        if labels is None:
            return self.labels
        chosen = as_array(labels).tolist()
        if not isinstance(chosen, list) or not chosen:
            raise ValueError(f"labels must be a list of one class or more, not {labels!r}.")
        if any(isinstance(label, str) != isinstance(self.labels[0], str) for label in chosen):
            raise ValueError(
                f"labels={chosen} and the data's labels {self.labels[:10]} mix text and numbers. "
                "Write them in the same way."
            )
        return chosen


def _distinct(y: Any, name: str) -> tuple[list[Any], np.ndarray]:
    if len(getattr(y, "shape", ())) != 1:
        y = as_array(y)
        y = y.ravel() if y.shape[1:] == (1,) else y
    if len(y.shape) != 1 or len(y) == 0:
        raise ValueError(
            f"{name} has shape {y.shape}, but one label for each of one or more rows is needed. "
            "Multilabel targets and probabilities are not supported."
        )
    codes, examples = code_labels(read_vector(y))
    return as_array(take(y, examples)).tolist(), codes
