"""Tell the containers apart, without importing pandas or polars for users of neither."""

import sys
from typing import Any

import numpy as np
from scipy import sparse

from rareclass.tables.columns import Column, read_array
from rareclass.tables.recipe import Recipe
from rareclass.tables.table import ArrayTable, ListTable, SparseTable, Table


def as_table(X: Any) -> Table:
    """Wrap a NumPy array, nested lists, a SciPy sparse matrix, or a pandas or polars frame."""
    if isinstance(X, Table):
        return X
    table: Table
    if is_from("pandas", X, "DataFrame"):
        from rareclass.tables.pandas_table import PandasTable

        table = PandasTable(X)
    elif is_from("polars", X, "DataFrame"):
        from rareclass.tables.polars_table import PolarsTable

        table = PolarsTable(X)
    elif is_from("polars", X, "LazyFrame"):
        raise TypeError("X is a polars LazyFrame. Call .collect() on it first.")
    else:
        matrix = X if sparse.issparse(X) else as_array(X)
        if matrix.ndim != 2:
            raise ValueError(
                f"X must be a 2D table of rows and columns, but has shape {matrix.shape}. "
                "Reshape your data: X.reshape(-1, 1) is one column, X.reshape(1, -1) one row."
            )
        if sparse.issparse(X):
            table = SparseTable(X)
        else:
            table = ListTable(matrix) if isinstance(X, list) else ArrayTable(matrix)
    if 0 in table.shape:
        what = "sample" if len(table) == 0 else "feature"
        raise ValueError(
            f"X is empty: 0 {what}(s) (shape={table.shape}) while a minimum of 1 is required."
        )
    return table


def as_array(items: Any) -> np.ndarray:
    """`numpy.asarray`, except that numbers beside text stay numbers and masked cells are gaps."""
    if np.ma.is_masked(items):
        return np.ma.filled(items.astype(float if items.dtype.kind in "fiub" else object), np.nan)
    array = np.asarray(items)
    if array.dtype.kind == "U" and isinstance(items, list | tuple):
        return np.array(items, dtype=object)
    return array


def read_vector(vector: Any) -> Column:
    """Read a one-dimensional container."""
    if is_from("pandas", vector, "Series"):
        from rareclass.tables import pandas_table

        return pandas_table.read_series(vector)
    if is_from("polars", vector, "Series"):
        from rareclass.tables import polars_table

        return polars_table.read_series(vector)
    return read_array(as_array(vector))


def take(container: Any, rows: np.ndarray) -> Any:
    """These rows of labels or weights, in the container that they came in."""
    if is_from("pandas", container, "Series", "DataFrame", "Index") or is_from(
        "pandas.api.extensions", container, "ExtensionArray"
    ):
        return container.take(rows)
    if is_from("polars", container, "Series", "DataFrame"):
        return container[rows]
    if sparse.issparse(container):
        return SparseTable(container).take(rows)
    taken = as_array(container).take(rows, axis=0)
    return taken.tolist() if isinstance(container, list) else taken


def share_index(inputs: list[Any], outputs: list[Any], recipe: Recipe) -> None:
    """Give all pandas outputs one index, made from that of the first pandas input."""
    pairs = zip(inputs, outputs, strict=True)
    indexed = [pair for pair in pairs if is_from("pandas", pair[0], "Series", "DataFrame")]
    if indexed:
        from rareclass.tables.pandas_table import output_index

        index = output_index(indexed[0][0].index, recipe)
        for _, output in indexed:
            output.index = index


def is_from(library: str, thing: Any, *classes: str) -> bool:
    module = sys.modules.get(library)
    return module is not None and isinstance(thing, tuple(getattr(module, c) for c in classes))
