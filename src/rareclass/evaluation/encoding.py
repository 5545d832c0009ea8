"""Lets scikit-learn's classifiers take the same tables as ours."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin

from rareclass.classifiers.folds import find_twins
from rareclass.classifiers.levels import coordinates_and_codes, many_levelled
from rareclass.tables import Scaler, Schema, as_table

# Gradient boosting fails on a column that is all gaps in the rows it samples.
_FEWEST_VALUES = 20
_ENCODING_FOLDS = 5


class TableEncoder(TransformerMixin, BaseEstimator):
    """Standardise numbers and dates, and turn categories into indicator columns.

    A gap among numbers takes the column's median, unless `keep_gaps` leaves it to the model.
    Many levels make the output sparse, and then without gaps. For a model that needs it `dense`,
    such a column becomes its levels' class shares, which a training row gets from other rows.
    """

    def __init__(self, keep_gaps: bool = False, dense: bool = False) -> None:
        self.keep_gaps = keep_gaps
        self.dense = dense

    def fit(self, X: Any, y: Any = None) -> Self:
        self.fit_transform(X, y)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        table = as_table(X)
        self.schema_ = Schema.of(table)
        matrix, n_levels = self.schema_.encode(table), self.schema_.n_levels
        scaler, many = Scaler.fit(matrix, n_levels, names=table.names), many_levelled(n_levels)
        if self.keep_gaps and isinstance(matrix, np.ndarray) and (self.dense or not many.any()):
            known = np.count_nonzero(~np.isnan(matrix), axis=0)
            kept = (n_levels == 0) & (known >= _FEWEST_VALUES)
            scaler = replace(scaler, fills=np.where(kept, np.nan, scaler.fills))
        self.scaler_ = scaler
        self.shares_: list[np.ndarray] = []
        if not (self.dense and many.any()):
            return scaler.points(matrix).coordinates(None)

        others, columns = coordinates_and_codes(scaler.points(matrix))
        classes = np.unique(y, return_inverse=True)[1]
        twins = find_twins(matrix)
        folds = np.random.default_rng(0).integers(_ENCODING_FOLDS, size=len(table))
        folds = folds if twins is None else folds[twins]
        parts = [others]
        for codes, size in zip(columns, n_levels[many] + 2, strict=True):
            counts = np.zeros((_ENCODING_FOLDS, size, classes.max() + 1))
            np.add.at(counts, (folds, codes, classes), 1)
            total = counts.sum(axis=0)
            prior = total.sum(axis=0) / len(table)
            self.shares_.append(_shares(total, prior))
            parts.append(_shares(total - counts, prior)[folds, codes])
        return np.hstack(parts)

    def transform(self, X: Any) -> Any:
        points = self.scaler_.points(self.schema_.encode(as_table(X)))
        if not self.shares_:
            return points.coordinates(None)
        others, columns = coordinates_and_codes(points)
        shares = [known[codes] for known, codes in zip(self.shares_, columns, strict=True)]
        return np.hstack([others, *shares])


def _shares(counts: np.ndarray, prior: np.ndarray) -> np.ndarray:
    """The share of each class but the first, as if each level had one more, average row."""
    return ((counts + prior) / (counts.sum(axis=-1, keepdims=True) + 1))[..., 1:]
