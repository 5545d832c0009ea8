"""river's way of calling a classifier, on top of scikit-learn's."""

import pickle
from abc import ABC, abstractmethod
from contextlib import suppress
from copy import deepcopy
from numbers import Real
from typing import Any, Self

import numpy as np

from rareclass.classifiers.decision import Decider
from rareclass.tables import Schema, Table
from rareclass.tables.table import ArrayTable


class RiverClassifier(Decider, ABC):
    """A row is a dict, in which an absent key is a gap. Batches are pandas frames."""

    _supervised = _multiclass = True
    _schema: Schema

    @abstractmethod
    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """Learn from the next rows."""

    @abstractmethod
    def _add_columns(self, names: list[Any]) -> None:
        """Take on columns that were gaps in all earlier rows."""

    def learn_one(self, x: dict[Any, Any], y: Any, w: float = 1.0) -> None:
        """Learn from one row. A new key adds a column."""
        known = self.__sklearn_is_fitted__() and self._schema.names
        if not (known and (new := x.keys() - known)):
            self.partial_fit(self._table_of(x), [y], sample_weight=w)
            return
        wider = deepcopy(self)  # so that a refused row adds no column
        wider._add_columns([name for name in x if name in new])
        wider.learn_one(x, y, w)
        self.__dict__ = wider.__dict__

    def predict_one(self, x: dict[Any, Any]) -> Any:
        """The row's class, or None before anything was learnt."""
        return self.predict(self._table_of(x)).tolist()[0] if self.__sklearn_is_fitted__() else None

    def predict_proba_one(self, x: dict[Any, Any]) -> dict[Any, float]:
        """The probability of each class seen so far."""
        if not self.__sklearn_is_fitted__():
            return {}
        chances = self.predict_proba(self._table_of(x))[0]
        return dict(zip(self.classes_.tolist(), chances.tolist(), strict=True))

    def learn_many(self, X: Any, y: Any, w: Any = None) -> None:
        """`partial_fit`, under river's name."""
        self.partial_fit(X, y, sample_weight=w)

    def predict_many(self, X: Any) -> Any:
        """`predict` as a pandas Series, which holds None before anything was learnt."""
        import pandas as pd

        labels = self.predict(X) if self.__sklearn_is_fitted__() else [None] * len(X)
        return pd.Series(labels, index=X.index)

    def predict_proba_many(self, X: Any) -> Any:
        """`predict_proba` as a pandas frame, with a column for each class seen so far."""
        import pandas as pd

        if not self.__sklearn_is_fitted__():
            return pd.DataFrame(index=X.index)
        return pd.DataFrame(self.predict_proba(X), index=X.index, columns=self.classes_)

    @property
    def _raw_memory_usage(self) -> int:
        """What river's `show_memory` reports."""
        return len(pickle.dumps(self))

    def _table_of(self, x: dict[Any, Any]) -> Table:
        names = (self.__sklearn_is_fitted__() and self._schema.names) or list(x)
        if not names:
            raise ValueError("The first row is an empty dict. Give it at least one value.")
        values = [x.get(name) for name in names]
        # NaN may be a gap in a column of text.
        plain = all(isinstance(value, float | Real) and value == value for value in values)
        return ArrayTable(np.fromiter(values, float if plain else object)[None], names)


with suppress(ImportError):
    from river.base import Classifier

    Classifier.register(RiverClassifier)  # type: ignore[type-abstract]
