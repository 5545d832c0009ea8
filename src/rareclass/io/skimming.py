"""Ways to spare most cells a close reading."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import polars as pl

_SAMPLE = 2000


def columns_where(table: pl.DataFrame, test: pl.Expr) -> list[pl.Series]:
    """One query of `pl.all()` is far quicker than a call for each of many columns."""
    passed = table.select(test).row(0) if table.width else ()
    return [column for column, passes in zip(table, passed, strict=True) if passes]


def once_per_value(convert: Callable[..., pl.Series]) -> Callable[..., pl.Series]:
    """Most columns of text repeat a few values, each of which needs reading only once.

    For a function of cells whose result for one does not depend on how often any occurs.
    """

    @wraps(convert)
    def converted(cells: pl.Series, *arguments: Any) -> pl.Series:
        if len(cells) < _SAMPLE or 4 * cells.head(_SAMPLE).n_unique() > _SAMPLE:
            return convert(cells, *arguments)
        distinct = cells.unique(maintain_order=True)
        values = convert(distinct, *arguments)
        if values.equals(distinct, check_dtypes=True):
            return cells
        return cells.replace_strict(distinct, values, return_dtype=values.dtype)

    return converted
