"""Read class labels and row weights."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import sparse

from rareclass.tables.columns import Column
from rareclass.tables.containers import as_array, read_vector, take


@dataclass(frozen=True)
class Labels:
    """The distinct labels, sorted, and each row's position among them."""

    values: np.ndarray
    codes: np.ndarray

    @classmethod
    def of(cls, y: Any, n_rows: int, *, one_will_do: bool = False) -> Self:
        """Read a vector, a single column or one-hot rows; a whole table needs two classes."""
        if y is None:
            raise ValueError("This requires y to be passed, but the target y is None.")
        vector = y if len(getattr(y, "shape", ())) == 1 else _as_vector(y)
        if len(vector) != n_rows:
            raise ValueError(
                f"X has {n_rows} rows but y has {len(vector)} labels: "
                "inconsistent numbers of samples. Give one label for each row."
            )
        codes, examples = code_labels(read_vector(vector))
        values = as_array(take(vector, examples))
        if values.dtype == object and not any(isinstance(value, str) for value in values):
            values = np.array(values.tolist())
        try:
            order = np.argsort(values)
        except TypeError:
            raise ValueError(
                f"The labels mix text and numbers: {values[:10].tolist()}. Make them all text."
            ) from None
        if len(values) < 2 and not one_will_do:
            raise ValueError(
                f"The labels hold only one class, {values.tolist()[0]!r}. At least two are "
                "needed: check the target column, and that no filter removed the rare rows."
            )
        is_sorted = (order == np.arange(len(order))).all()
        return cls(values[order], codes if is_sorted else np.argsort(order)[codes])


def read_weights(sample_weight: Any, n_rows: int) -> np.ndarray | None:
    """One finite, non-negative float for each row, or None if none were given."""
    if sample_weight is None:
        return None
    weights = np.asarray(sample_weight, dtype=np.float64)
    if weights.ndim == 0:
        weights = np.full(n_rows, weights)
    if weights.shape != (n_rows,):
        raise ValueError(
            f"sample_weight has shape {weights.shape}, but one weight for each of the "
            f"{n_rows} rows is needed."
        )
    bad = np.flatnonzero(~np.isfinite(weights) | (weights < 0))
    if len(bad):
        raise ValueError(
            f"sample_weight is {weights[bad[0]]} at row {bad[0]} counting from 0. "
            "Weights must be finite and not negative."
        )
    if not weights.any():
        raise ValueError("sample_weight is zero for every row. Some weight must be above zero.")
    return weights


def _as_vector(y: Any) -> np.ndarray:
    array = y.toarray() if sparse.issparse(y) else as_array(y)
    if array.ndim == 1 or array.shape[1:] == (1,):
        return array.ravel()
    if array.ndim == 2 and np.isin(array, (0, 1)).all() and (array.sum(axis=1) == 1).all():
        return array.argmax(axis=1)
    raise ValueError(
        f"y has shape {array.shape} and is not one-hot. Give one label for each row: "
        "multilabel and multioutput targets are not supported."
    )


def code_labels(column: Column) -> tuple[np.ndarray, np.ndarray]:
    """Codes from 0 in any order, and a row that has each."""
    values = column.values
    missing = values < 0 if column.levels is not None else values != values
    if column.missing is not None:
        missing |= column.missing
    if missing.any():
        raise ValueError(
            f"{missing.sum()} of the {len(values)} labels are missing (NaN), the first at "
            f"row {missing.argmax()} counting from 0. Label those rows or drop them."
        )
    if values.dtype.kind == "f":
        odd = ~np.isfinite(values) | (values != np.floor(values))
        if odd.any():
            raise ValueError(
                f"Unknown label type: continuous. The labels hold {values[odd][0]}, so they look "
                "like measurements. Cut them into classes, or write them as text."
            )
    low, high = int(values.min()), int(values.max())
    if max(-low, high) > 2**31 or high - low > len(values):
        _, examples, codes = np.unique(values, return_index=True, return_inverse=True)
        return codes, examples
    codes = values.astype(np.intp)
    if low:
        codes -= low
    if high - low == 1:
        return codes, np.array([codes.argmin(), codes.argmax()])
    examples = np.full(high - low + 1, -1)
    examples[codes] = np.arange(len(codes))
    used = examples >= 0
    return codes if used.all() else (np.cumsum(used) - 1)[codes], examples[used]
