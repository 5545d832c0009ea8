"""Files that leave out their zeros: LIBSVM, and the limit on filling such a table in."""

import io
import re
from collections.abc import Iterable
from itertools import islice

import numpy as np
import polars as pl

MOST_COLUMNS = 100_000
MOST_CELLS = 100_000_000
_LIBSVM_ROW = re.compile(r"\s*[-+\d.eE]+(\s+qid:\d+)?(\s+\d+:[-+\d.eE]+)+\s*(#.*)?", re.DOTALL)


def check_size(rows: int, columns: int, name: str) -> None:
    if columns > MOST_COLUMNS or rows * columns > MOST_CELLS:
        raise ValueError(
            f"{name} has {rows:,} rows of {columns:,} columns, and the limits for its format are "
            f"{MOST_COLUMNS:,} columns and {MOST_CELLS:,} cells. In Python, load it as a SciPy "
            "sparse matrix, which the samplers and classifiers take."
        )


def is_libsvm(lines: Iterable[str]) -> bool:
    telling = (line for line in islice(lines, 100) if len(line.partition("#")[0].split()) > 1)
    return bool(_LIBSVM_ROW.fullmatch(next(telling, "")))


def read_libsvm(text: str, name: str) -> pl.DataFrame:
    """The cells of feature1, feature2 and so on, by the file's own indices, and then of class."""
    from sklearn.datasets import load_svmlight_file  # slow to import, and only needed here

    try:
        X, y = load_svmlight_file(io.BytesIO(text.encode()), zero_based=True)
    except (ValueError, OverflowError) as error:
        raise ValueError(
            f"{name} is not a valid LIBSVM file ({error}). Each line must be a label and then "
            "pairs such as 3:0.5, with rising indices."
        ) from None
    first = 0 if (X.indices == 0).any() else 1
    check_size(X.shape[0], X.shape[1] - first, name)
    values = X.toarray(order="F")
    features = [_as_cells(f"feature{n}", values[:, n]) for n in range(first, X.shape[1])]
    return pl.DataFrame([*features, _as_cells("class", y)])


def _as_cells(name: str, numbers: np.ndarray) -> pl.Series:
    return pl.Series(name, numbers).cast(pl.String).str.strip_suffix(".0")
