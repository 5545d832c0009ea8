"""Files that leave out their zeros: LIBSVM, and the limit on filling such a table in."""

import io
import re
from collections.abc import Iterable
from itertools import islice
from typing import Any

import numpy as np
import polars as pl

from rareclass.io.limits import MOST_CELLS, MOST_COLUMNS

_LIBSVM_ROW = re.compile(r"\s*[-+\d.eE]+(\s+qid:\d+)?(\s+\d+:[-+\d.eE]+)+\s*(#.*)?", re.DOTALL)


def can_fill_in(rows: int, columns: int) -> bool:
    return columns <= MOST_COLUMNS and rows * columns <= MOST_CELLS


def check_size(rows: int, columns: int, name: str) -> None:
    if not can_fill_in(rows, columns):
        raise ValueError(
            f"{name} has {rows:,} rows of {columns:,} columns, and the limits for its format are "
            f"{MOST_COLUMNS:,} columns and {MOST_CELLS:,} cells. Only profile and compare read a "
            "larger LIBSVM file, and then take no option that names a feature. In Python, load it "
            "as a SciPy sparse matrix, which the samplers and classifiers take."
        )


def is_libsvm(lines: Iterable[str]) -> bool:
    telling = (line for line in islice(lines, 100) if len(line.partition("#")[0].split()) > 1)
    return bool(_LIBSVM_ROW.fullmatch(next(telling, "")))


def load_libsvm(lines: Iterable[str], name: str) -> tuple[Any, pl.Series, int]:
    """The sparse rows, their labels as cells, and the file's index of the first column."""
    from sklearn.datasets import load_svmlight_file  # slow to import, and only needed here

    text = "".join(lines).encode()
    try:
        X, y = load_svmlight_file(io.BytesIO(text), zero_based=True)
    except OverflowError:
        raise ValueError(f"{name} has an index past the limit of {2**31 - 1:,}.") from None
    except ValueError as error:
        raise ValueError(
            f"{name} is not a valid LIBSVM file ({error}). Each line must be a label and then "
            "pairs such as 3:0.5, with rising indices."
        ) from None
    return X, _as_cells("class", y), 0 if (X.indices == 0).any() else 1


def read_libsvm(lines: Iterable[str], name: str) -> pl.DataFrame:
    """The cells of feature1, feature2 and so on, by the file's own indices, and then of class."""
    X, labels, first = load_libsvm(lines, name)
    check_size(X.shape[0], X.shape[1] - first, name)
    values = X.toarray(order="F")
    features = [_as_cells(f"feature{n}", values[:, n]) for n in range(first, X.shape[1])]
    return pl.DataFrame([*features, labels])


def used_columns(X: Any) -> Any:
    """Without the columns that no row mentions, of which hashed features leave billions."""
    used, indices = np.unique(X.indices, return_inverse=True)
    return type(X)((X.data, indices, X.indptr), (X.shape[0], len(used)))


def _as_cells(name: str, numbers: np.ndarray) -> pl.Series:
    return pl.Series(name, numbers).cast(pl.String).str.strip_suffix(".0")
