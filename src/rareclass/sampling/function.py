"""A function as a sampler. It returns rows, so it has no plan."""

import inspect
from collections.abc import Callable
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, OneToOneFeatureMixin
from sklearn.utils import Tags

from rareclass.tables import Labels, Table, as_table, read_weights
from rareclass.tables.containers import as_array, is_from
from rareclass.tables.schema import record_columns

EXACT_IN_FLOAT = 2**53


class FunctionSampler(OneToOneFeatureMixin, BaseEstimator):
    """Resample with a function of your own, for example to drop outliers during `fit` only.

    Parameters
    ----------
    func : callable, optional
        Takes `X, y` and returns them resampled. To carry weights, it also takes `sample_weight`
        and returns them third. None changes nothing.
    accept_sparse : bool, default=True
        Whether `validate` lets sparse input through.
    kw_args : dict, optional
        Further arguments of `func`.
    validate : bool, default=True
        Whether `y` must hold classes, `func` gets arrays, and its results go back into the
        containers given, with a new index. False hands everything on as it is, as regression
        targets and functions of DataFrames need.

    Attributes
    ----------
    n_features_in_ : int
        If validated.
    feature_names_in_ : ndarray
        If validated, and all column names are text.
    """

    def __init__(
        self,
        *,
        func: Callable[..., Any] | None = None,
        accept_sparse: bool = True,
        kw_args: dict[str, Any] | None = None,
        validate: bool = True,
    ) -> None:
        self.func = func
        self.accept_sparse = accept_sparse
        self.kw_args = kw_args
        self.validate = validate

    def fit(self, X: Any, y: Any) -> Self:
        """Check the input without calling the function."""
        if self.validate:
            self._read(X, y)
        return self

    def fit_resample(self, X: Any, y: Any, sample_weight: Any = None) -> tuple[Any, ...]:
        """Return what the function makes of `(X, y)`, or of `(X, y, sample_weight)`."""
        if self.func is None:
            self.fit(X, y)
            return (X, y) if sample_weight is None else (X, y, sample_weight)
        if not self.validate:
            return self._call(self.func, X, y, sample_weight)
        table, labels = self._read(X, y)
        weights = read_weights(sample_weight, len(table))
        X_out, y_out, *rest = self._call(
            self.func, _matrix(table), labels.values[labels.codes], weights
        )
        if np.shape(X_out)[0] != len(y_out):
            raise ValueError(
                f"func returned {np.shape(X_out)[0]} rows but {len(y_out)} labels. "
                "Select the same rows of X and y."
            )
        if np.ndim(y) == 2 and (width := np.shape(y)[1]) > 1:
            y_out = np.eye(width, dtype=y.dtype if hasattr(y, "dtype") else int)[y_out]
        return _like(X, X_out), _like(y, y_out), *rest

    def _call(self, func: Callable[..., Any], X: Any, y: Any, weights: Any) -> tuple[Any, ...]:
        if not callable(func):
            raise TypeError(f"func must be a function of X and y, or None, not {func!r}.")
        options = dict(self.kw_args or {})
        if weights is not None:
            if "sample_weight" not in inspect.signature(func).parameters:
                raise ValueError(
                    "func cannot carry sample_weight to the rows it returns. Let it take "
                    "sample_weight and return (X, y, sample_weight), or leave out the weights."
                )
            options["sample_weight"] = weights
        result = func(X, y, **options)
        if not isinstance(result, tuple | list) or len(result) < 2 + (weights is not None):
            wanted = "(X, y)" if weights is None else "(X, y, sample_weight)"
            raise ValueError(f"func must return {wanted}.")
        return tuple(result)

    def _read(self, X: Any, y: Any) -> tuple[Table, Labels]:
        if sparse.issparse(X) and not self.accept_sparse:
            raise TypeError("X is sparse, but accept_sparse=False. Convert it with X.toarray().")
        table = as_table(X)
        try:
            labels = Labels.of(y, len(table))
        except ValueError as error:
            error.add_note("FunctionSampler(validate=False) takes any target, as for regression.")
            raise
        record_columns(self, table.shape[1], table.names)
        return table, labels

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.estimator_type, tags.requires_fit = "sampler", False
        tags.input_tags.sparse = self.accept_sparse
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags


def _matrix(table: Table) -> Any:
    """The table as numbers if they hold it exactly, or else as objects."""
    X = table.native
    if sparse.issparse(X):
        return X if X.format in ("csr", "csc") else X.tocsr()
    if table.names is None or table.numbers() is not None:
        return as_array(X)
    columns = [X.iloc[:, i] if hasattr(X, "iloc") else X[:, i] for i in range(table.shape[1])]
    arrays = [column.to_numpy() for column in columns]
    if all(
        array.dtype.kind in "fb"
        or (array.dtype.kind in "iu" and np.abs(array).max() <= EXACT_IN_FLOAT)
        for array in arrays
    ):
        return np.array(arrays).T
    return np.column_stack([np.fromiter(column.to_list(), object) for column in columns])


def _like(original: Any, result: Any) -> Any:
    """An array in the original's container. Anything else is as the function meant it."""
    if not isinstance(result, np.ndarray):
        return result
    if isinstance(original, list):
        return result.tolist()
    in_pandas = is_from("pandas", original, "Series", "DataFrame")
    if not (in_pandas or is_from("polars", original, "Series", "DataFrame")):
        return result
    if len(original.shape) == 1:
        return _series_like(original, result)
    result = result[:, None] if result.ndim == 1 else result
    if result.shape[1] != original.shape[1]:
        raise ValueError(
            f"func returned {result.shape[1]} columns for {original.shape[1]}. "
            "Use validate=False for a function that changes the columns."
        )
    if in_pandas and (original.dtypes == result.dtype).all():
        return type(original)(result, columns=original.columns, copy=not result.flags.writeable)
    if in_pandas:
        parts = {i: _series_like(original.iloc[:, i], cells) for i, cells in enumerate(result.T)}
        return type(original)(parts, copy=False).set_axis(original.columns, axis=1)
    return type(original)([_series_like(original[:, i], cells) for i, cells in enumerate(result.T)])


def _series_like(original: Any, cells: np.ndarray) -> Any:
    """In the original's dtype, unless that would change what the function returned."""
    series, dtype = type(original), original.dtype
    if is_from("pandas", original, "Series"):
        plain = series(cells, name=original.name)
        if dtype == "category" and not plain.dropna().isin(dtype.categories).all():
            return plain
        try:
            typed = plain.astype(dtype)
        except (TypeError, ValueError):
            return plain
        return typed if dtype.kind not in "iub" or (typed == plain).all() else plain
    values = cells.tolist() if cells.dtype == object else cells
    plain = series(original.name, values, strict=False, nan_to_null=not dtype.is_float())
    typed = plain.cast(dtype, strict=False)
    return typed if dtype.is_float() or typed.cast(plain.dtype).equals(plain) else plain
