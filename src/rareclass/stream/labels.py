"""Labels of a batch, which may hold one class, or one never seen before."""

import warnings
from typing import Any

import numpy as np
from sklearn.exceptions import DataConversionWarning

from rareclass.tables import Labels
from rareclass.tables.containers import as_array, read_vector, take
from rareclass.tables.labels import code_labels

MOST_CLASSES = 100


def read_labels(y: Any, n_rows: int) -> tuple[np.ndarray, np.ndarray]:
    """The distinct labels, sorted, and each row's position among them."""
    vector = y if hasattr(y, "shape") else as_array(y)
    if vector.shape[1:] == (1,):
        message = "A column-vector y was passed when a 1d array was expected."
        warnings.warn(message, DataConversionWarning, stacklevel=4)
        vector = as_array(vector).ravel()
    if vector.shape == (n_rows,):
        codes, examples = code_labels(read_vector(vector))
        if len(examples) == 1:  # which `Labels` refuses
            return np.array(as_array(take(vector, examples)).tolist()), codes
    labels = Labels.of(y, n_rows)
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
