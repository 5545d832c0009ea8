"""Made-up tables of awkward shapes. In each, class 0 is the largest, and the classes overlap."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

Labelled = tuple[Any, np.ndarray]


def dense(n_rows: int, width: int = 20, rare: float = 0.05, n_classes: int = 2) -> Labelled:
    """Columns that mix at most 8 hidden factors, with noise. Each class has three clusters."""
    rng = np.random.default_rng(n_rows + width)
    y = np.zeros(n_rows, int)
    y[: round(rare * n_rows)] = 1 + np.arange(round(rare * n_rows)) % (n_classes - 1)
    rng.shuffle(y)
    n_factors = min(width, 8)
    centres = rng.normal(size=(n_classes, 3, n_factors))
    factors = centres[y, rng.integers(3, size=n_rows)] + rng.normal(size=(n_rows, n_factors))
    return factors @ rng.normal(size=(n_factors, width)) + rng.normal(0, 0.3, (n_rows, width)), y


def words(n_rows: int, width: int = 100_000) -> Labelled:
    """Counts of about 40 words a row, by Zipf's law. The rare class has favourites of its own."""
    rng, y = np.random.default_rng(n_rows), dense(n_rows, 1)[1]
    columns = (width ** rng.random((n_rows, 40))).astype(np.int32) - 1
    columns[y == 1, :3] = rng.integers(100, 150, (y.sum(), 3))
    rows = np.repeat(np.arange(n_rows, dtype=np.int32), 40)
    return sparse.csr_matrix((np.ones(rows.size), (rows, columns.ravel())), (n_rows, width)), y


def duplicates(n_rows: int) -> Labelled:
    """Each of the distinct rows about 50 times."""
    X, y = dense(n_rows // 50)
    rows = np.random.default_rng(0).integers(len(y), size=n_rows)
    return X[rows], y[rows]


def categories(n_rows: int) -> Labelled:
    """A DataFrame of 12 categorical columns, with 2 to 24 levels."""
    X, y = dense(n_rows, 12)
    cut = {f"x{at}": pd.qcut(X[:, at], 2 + 2 * at, labels=False) for at in range(12)}
    return pd.DataFrame(cut).map("level {}".format).astype("category"), y


# Each takes a factor on the number of rows.
SHAPES: dict[str, Callable[[float], Labelled]] = {
    "200 rows": lambda size=1: dense(round(200 * size), rare=0.1),
    "2 million rows": lambda size=1: dense(round(2_000_000 * size), 6, rare=0.01),
    "1,000 columns": lambda size=1: dense(round(3000 * size), 1000),
    "Sparse": lambda size=1: words(round(5000 * size)),
    "Duplicates": lambda size=1: duplicates(round(30_000 * size)),
    "Categories": lambda size=1: categories(round(10_000 * size)),
    "30 classes": lambda size=1: dense(round(10_000 * size), rare=0.4, n_classes=30),
    "1:2": lambda size=1: dense(round(10_000 * size), rare=1 / 3),
    "1:10,000": lambda size=1: dense(round(200_000 * size), rare=1e-4),
}
