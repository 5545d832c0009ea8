"""Labels of a batch, which may hold one class, or one never seen before."""

import warnings
from typing import Any

import numpy as np
from sklearn.exceptions import DataConversionWarning

from rareclass.tables import Labels

MOST_CLASSES = 100


def read_labels(y: Any, n_rows: int) -> tuple[np.ndarray, np.ndarray]:
    """The distinct labels, sorted, and each row's position among them."""
    if getattr(y, "shape", ())[1:] == (1,):
        message = "A column-vector y was passed when a 1d array was expected."
        warnings.warn(message, DataConversionWarning, stacklevel=4)
    labels = Labels.of(y, n_rows, one_will_do=True)
    return labels.values, labels.codes


def merged_labels(labels: np.ndarray, known: np.ndarray | None, announced: Any) -> np.ndarray:
    """All distinct labels, sorted."""
    if known is not None and announced is None and set(labels.tolist()) <= set(known.tolist()):
        return known
    parts = [np.asarray(part) for part in (known, announced, labels) if part is not None]
    distinct = {label for part in parts for label in part.tolist()}
    if len({isinstance(label, str) for label in distinct}) > 1:
        raise ValueError(
            f"The labels mix text and numbers: {sorted(distinct, key=str)[:10]}. "
            "Make them all text."
        )
    if len(distinct) > MOST_CLASSES:
        raise ValueError(
            f"The labels hold {len(distinct)} classes, but a stream classifier keeps rows of at "
            f"most {MOST_CLASSES}. Check the target column, or merge classes."
        )
    return np.unique(np.concatenate(parts))
