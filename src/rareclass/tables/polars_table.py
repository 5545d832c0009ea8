"""polars frames as tables."""

from typing import Any

import numpy as np
import polars as pl

from rareclass.tables.columns import SECONDS_PER_TICK, Column, factorize
from rareclass.tables.table import Table

LAST_TIME = 86400 * 10**9 - 1  # noise must not carry a time past midnight


class PolarsTable(Table):
    def __init__(self, native: pl.DataFrame) -> None:
        super().__init__(native, native.columns)

    def take(self, rows: np.ndarray) -> Any:
        return self.native[rows]

    def _read(self, column: int) -> Column:
        return read_series(self.native.to_series(column))

    def _take_column(self, column: int, rows: np.ndarray) -> Any:
        return self.native.to_series(column).rename("").gather(rows)

    def _from_columns(self, columns: list[Any]) -> Any:
        return pl.DataFrame(dict(zip(self.native.columns, columns, strict=True)))


def read_series(series: pl.Series) -> Column:
    series, dtype = series.rename(""), series.dtype  # a name such as ^a.*$ would be a pattern
    if isinstance(dtype, pl.String | pl.Categorical | pl.Enum):
        text = series.cast(pl.String)
        levels = text.drop_nulls().unique(maintain_order=True)
        codes = text.cast(pl.Enum(levels)).to_physical().cast(pl.Int64).fill_null(-1)
        return Column(codes.to_numpy(), levels=levels.to_list())
    if isinstance(dtype, pl.Decimal | pl.Int128 | pl.UInt128):
        return Column(series.cast(pl.Float64).to_numpy())
    if not (dtype.is_numeric() or dtype.is_temporal() or dtype == pl.Boolean):
        object_codes, objects = factorize(series.to_list())
        return Column(object_codes, levels=objects)
    missing = series.is_null().to_numpy() if series.has_nulls() else None

    def restore(new: np.ndarray, sources: np.ndarray) -> pl.Series:
        result = pl.Series(new.clip(0, LAST_TIME) if dtype == pl.Time else new)
        if missing is not None:
            result = result.scatter(np.flatnonzero(missing[sources]), None)
        return result.cast(dtype)

    tick = None
    if dtype.is_temporal():
        tick = 86400 if dtype == pl.Date else SECONDS_PER_TICK[getattr(dtype, "time_unit", "ns")]
    values = series.to_physical()
    filled = values if missing is None else values.fill_null(strategy="zero")
    return Column(filled.to_numpy(), missing, tick=tick, restore=restore)
