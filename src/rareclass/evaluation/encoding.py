"""Lets scikit-learn's classifiers take the same tables as ours."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin

from rareclass.tables import Scaler, Schema, as_table

# Gradient boosting fails on a column that is all gaps in the rows it samples.
_FEWEST_VALUES = 20


class TableEncoder(TransformerMixin, BaseEstimator):
    """Standardise numbers and dates, and turn categories into indicator columns.

    A gap among numbers takes the column's median, unless `keep_gaps` leaves it to the model.
    """

    def __init__(self, keep_gaps: bool = False) -> None:
        self.keep_gaps = keep_gaps

    def fit(self, X: Any, y: Any = None) -> Self:
        table = as_table(X)
        self.schema_ = Schema.of(table)
        matrix = self.schema_.encode(table)
        scaler = Scaler.fit(matrix, self.schema_.n_levels, names=table.names)
        if self.keep_gaps and isinstance(matrix, np.ndarray):
            known = np.count_nonzero(~np.isnan(matrix), axis=0)
            kept = (scaler.n_levels == 0) & (known >= _FEWEST_VALUES)
            scaler = replace(scaler, fills=np.where(kept, np.nan, scaler.fills))
        self.scaler_ = scaler
        return self

    def transform(self, X: Any) -> Any:
        return self.scaler_.points(self.schema_.encode(as_table(X))).coordinates()
