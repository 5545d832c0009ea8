"""pandas frames as tables, and the index of their output rows."""

from dataclasses import replace
from datetime import datetime, timedelta
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from rareclass.geometry.points import Matrix
from rareclass.tables.columns import SECONDS_PER_TICK, Column, read_array, read_objects
from rareclass.tables.recipe import Recipe
from rareclass.tables.table import Table


class PandasTable(Table):
    def __init__(self, native: pd.DataFrame) -> None:
        super().__init__(native, native.columns.tolist())

    @cached_property
    def _numbers(self) -> Matrix | None:
        dtype, *others = set(self.native.dtypes)
        if others or dtype.kind not in "fiub":
            return None
        if isinstance(dtype, pd.SparseDtype) and dtype.fill_value == 0:
            return sparse.csr_array(self.native.sparse.to_coo())
        return self.native.to_numpy() if isinstance(dtype, np.dtype) else None

    def numbers(self) -> Matrix | None:
        return self._numbers

    def take(self, rows: np.ndarray) -> Any:
        return self.native.take(rows)

    @cached_property
    def _series(self) -> list[pd.Series]:
        return [series for _, series in self.native.items()]

    def _read(self, column: int) -> Column:
        return read_series(self._series[column])

    def _take_column(self, column: int, rows: np.ndarray) -> Any:
        return self._series[column].array.take(rows)

    def _from_matrix(self, matrix: Matrix) -> Any:
        if not sparse.issparse(matrix):
            return pd.DataFrame(matrix, columns=self.native.columns, copy=False)
        by_column = matrix.tocsc()
        columns = (by_column[:, [column]] for column in range(self.shape[1]))
        return self._from_columns([pd.arrays.SparseArray.from_spmatrix(one) for one in columns])

    def _from_columns(self, columns: list[Any]) -> Any:
        # Naming the dtype stops pandas from inferring a new one for Python objects.
        typed = (
            pd.Series(column, dtype=object, copy=False) if dtype == np.dtype(object) else column
            for column, dtype in zip(columns, self.native.dtypes, strict=True)
        )
        frame = pd.DataFrame(dict(enumerate(typed)), copy=False)
        frame.columns = self.native.columns
        return frame


def read_series(series: pd.Series) -> Column:
    dtype = series.dtype
    if isinstance(dtype, np.dtype):
        return read_array(series.to_numpy())
    if isinstance(dtype, pd.CategoricalDtype) or pd.api.types.is_string_dtype(dtype):
        codes, levels = pd.factorize(series)
        return Column(codes, levels=levels.tolist())
    missing = series.isna().to_numpy()
    if isinstance(dtype, pd.PeriodDtype):
        return replace(read_series(series.dt.to_timestamp()), restore=None)
    if isinstance(dtype, pd.DatetimeTZDtype):
        instants = read_array(series.dt.tz_convert(None).to_numpy())
        return replace(instants, restore=lambda new, _: pd.array(new, dtype))
    if isinstance(dtype, pd.ArrowDtype) and issubclass(dtype.type, datetime | timedelta):
        ticks = read_series(series.astype("int64[pyarrow]"))
        whole: Any = ticks.restore
        return replace(
            ticks,
            tick=SECONDS_PER_TICK[dtype.pyarrow_dtype.unit],
            restore=lambda *new: whole(*new).astype(dtype),
        )
    if dtype.kind not in "fiub":
        return replace(read_objects(series.to_numpy(object)), restore=None)

    def restore(new: np.ndarray, sources: np.ndarray) -> Any:
        if isinstance(dtype, pd.SparseDtype):
            return pd.arrays.SparseArray(new, dtype=dtype)
        array = pd.array(new, dtype)
        array[missing[sources]] = None
        return array

    if isinstance(dtype, pd.SparseDtype):
        return Column(series.to_numpy(dtype.subtype), restore=restore)
    values = series.to_numpy(dtype.numpy_dtype, na_value=dtype.numpy_dtype.type(0))
    return Column(values, missing, restore=restore)


def output_index(index: pd.Index, recipe: Recipe) -> pd.Index:
    """The kept rows' own labels, then labels that no input row has."""
    kept = index if len(recipe.kept) == len(index) else index.take(recipe.kept)
    if len(recipe.parents) == 0:
        return kept
    return kept.append(_unused_labels(index, recipe.parents[:, 0]))


def _unused_labels(index: pd.Index, origins: np.ndarray) -> pd.Index:
    """Labels past the greatest one, of the same type, or else "synthetic-0" and so on."""
    count = len(origins)
    if isinstance(index, pd.MultiIndex):
        outer, *inner = (index.get_level_values(level) for level in range(index.nlevels))
        levels = [_unused_labels(outer, origins), *(level.take(origins) for level in inner)]
        return pd.MultiIndex.from_arrays(levels)
    if isinstance(index, pd.CategoricalIndex):
        return _unused_labels(index.categories, origins).rename(index.name)
    steps, known = np.arange(1, count + 1), index.dropna()
    if len(known) and index.dtype.kind in "iuf":
        limits = np.iinfo(np.uint64 if index.dtype.kind == "u" else np.int64)
        first = int(min(known.max(), limits.max)) + 1
        if first + count > (2**53 if index.dtype.kind == "f" else limits.max):  # as hashes are
            free = np.setdiff1d(np.arange(len(index) + count), known[known < 2**53])[:count]
            return pd.Index(free, limits.dtype, name=index.name)
        if index.dtype.kind == "u":
            return pd.Index(np.arange(first, first + count, dtype=np.uint64), name=index.name)
        return pd.RangeIndex(first, first + count, name=index.name)
    if len(known) and isinstance(index, pd.DatetimeIndex | pd.TimedeltaIndex):
        return (known.max() + pd.Index(steps.astype(f"m8[{index.unit}]"))).rename(index.name)
    if len(known) and isinstance(index, pd.PeriodIndex):
        return pd.period_range(known.max() + 1, periods=count, name=index.name)
    if known.inferred_type == "date":
        return pd.Index((np.datetime64(known.max()) + steps).astype(object), name=index.name)
    prefix = "synthetic-"
    while index.astype(str).str.startswith(prefix).any():
        prefix = f"re{prefix}"
    return (prefix + pd.RangeIndex(count).astype(str)).rename(index.name)
