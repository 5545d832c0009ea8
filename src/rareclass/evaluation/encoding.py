"""Lets scikit-learn's classifiers take the same tables as ours."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin

from rareclass.tables import Scaler, Schema, as_table


class TableEncoder(TransformerMixin, BaseEstimator):
    """Standardise numbers and dates, and turn categories into indicator columns.

    A gap among numbers takes the column's median, unless `keep_gaps` leaves it to the model.
    """

    def __init__(self, keep_gaps: bool = False) -> None:
        self.keep_gaps = keep_gaps

    def fit(self, X: Any, y: Any = None) -> Self:
        table = as_table(X)
        self.schema_ = Schema.of(table)
        scaler = Scaler.fit(self.schema_.encode(table), self.schema_.n_levels, names=table.names)
        if self.keep_gaps:
            scaler = replace(scaler, fills=np.where(scaler.n_levels > 0, scaler.fills, np.nan))
        self.scaler_ = scaler
        return self

    def transform(self, X: Any) -> Any:
        return self.scaler_.points(self.schema_.encode(as_table(X))).coordinates()
