"""Turn a table into a matrix of floats, the same way for training rows and for new ones."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from rareclass.geometry.points import Matrix
from rareclass.tables.columns import read_objects
from rareclass.tables.table import Table


@dataclass(frozen=True)
class Schema:
    """The columns of a training table: their names, kinds and, if nominal, levels."""

    names: list[Any] | None
    levels: list[list[Any] | None]
    n_levels: np.ndarray  # at least 1 for a nominal column, and 0 for a numeric one
    kinds: list[str | None]

    @classmethod
    def of(cls, table: Table, nominal: np.ndarray | None = None) -> Self:
        """Text and categories are nominal, and so is any column that the mask marks."""
        width = table.shape[1]
        levels: list[list[Any] | None] = [None] * width
        if table.numbers() is None:
            levels = [table.column(column).levels for column in range(width)]
        if nominal is not None:
            for column in np.flatnonzero(nominal).tolist():
                levels[column] = table.column(column).as_nominal().levels
        n_levels = np.zeros(width, np.intp)
        if levels.count(None) < width:  # a sparse table may have a million columns
            n_levels[:] = [0 if known is None else len(known) or 1 for known in levels]
        return cls(table.names, levels, n_levels, _kinds(table))

    def encode(self, table: Table) -> Matrix:
        """The table as float32 if that holds it exactly, else float64; CSR if it is sparse.

        Times become seconds, gaps NaN, and levels their codes; an unseen level has the code
        `n_levels`. The result may be the user's own array, so it must not be written to.
        """
        self._check_columns(table)
        numbers = table.numbers()
        if numbers is not None and not self.n_levels.any():
            return numbers.astype(_float_dtype([numbers.dtype]), copy=False)
        columns = [self._encode_column(table, column) for column in range(len(self.levels))]
        matrix: np.ndarray = np.empty(
            table.shape, _float_dtype([c.dtype for c in columns]), order="F"
        )
        for position, column in enumerate(columns):
            matrix[:, position] = column
        return matrix

    def _check_columns(self, table: Table) -> None:
        if self.names and table.names and list(map(str, self.names)) != list(map(str, table.names)):
            absent = [name for name in self.names if name not in table.names]
            extra = [name for name in table.names if name not in self.names]
            found = f"missing {absent}, unexpected {extra}" if absent or extra else "another order"
            raise ValueError(
                f"The columns differ from those at fit time: {found}. "
                "Pass the same columns in the same order."
            )
        if table.shape[1] != len(self.levels):
            raise ValueError(
                f"X has {table.shape[1]} features, but the model is expecting "
                f"{len(self.levels)} features as input."
            )
        if (kinds := _kinds(table)) == self.kinds:
            return
        for position, (then, now) in enumerate(zip(self.kinds, kinds, strict=True)):
            if then and now and then != now:
                raise ValueError(
                    f"Column {table.name(position)} held {then} at fit time, but now holds {now}. "
                    f"Convert it to {then}."
                )

    def _encode_column(self, table: Table, position: int) -> np.ndarray:
        column, known = table.column(position), self.levels[position]
        if known is not None:
            column = column.as_nominal()
            code_of = {level: code for code, level in enumerate(known)}
            codes = [code_of.get(level, len(known) or 1) for level in column.levels or []]
            return np.array([*codes, np.nan], _float_dtype([], len(known)))[column.values]
        if column.levels is not None:
            if self.kinds[position] is None or not column.levels:  # nothing was or is known of it
                return np.full(len(table), np.nan, np.float32)
            column = read_objects(np.array([*column.levels, None], object)[column.values])
            if column.levels is not None:
                raise ValueError(
                    f"Column {table.name(position)} held numbers at fit time, but now holds "
                    f"values such as {column.levels[0]!r}. Convert it to numbers."
                )
        values = column.values if column.tick is None else column.values * float(column.tick)
        if column.missing is not None and column.missing.any():
            values = np.where(column.missing, np.float32(np.nan), values)
        return values


def record_columns(estimator: Any, width: int, names: list[Any] | None) -> None:
    """Set scikit-learn's `n_features_in_`, and `feature_names_in_` only if all names are text."""
    estimator.n_features_in_ = width
    vars(estimator).pop("feature_names_in_", None)
    if names and all(isinstance(name, str) for name in names):
        estimator.feature_names_in_ = np.array(names, dtype=object)


def _kinds(table: Table) -> list[str | None]:
    if (numbers := table.numbers()) is None:
        return [table.column(column).kind for column in range(table.shape[1])]
    kinds: list[str | None] = ["numbers"] * table.shape[1]
    if isinstance(numbers, np.ndarray):  # a column of gaps alone may be one of text
        for column in np.flatnonzero(np.isnan(numbers[0])).tolist():
            kinds[column] = table.column(column).kind
    return kinds


def _float_dtype(dtypes: list[np.dtype], largest_code: int = 0) -> type:
    fits = largest_code < 2**24 and all(np.can_cast(dtype, np.float32) for dtype in set(dtypes))
    return np.float32 if fits else np.float64
