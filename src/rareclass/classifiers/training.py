"""Everything that `fit` was given, read and checked once."""

import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from numbers import Integral
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.exceptions import DataConversionWarning
from sklearn.model_selection import check_cv

from rareclass.classifiers.calibration import HeldOut
from rareclass.classifiers.folds import Split, find_twins, stratified_splits, usable_splits
from rareclass.geometry.points import Matrix, take_rows
from rareclass.runtime.checks import check_count
from rareclass.runtime.limits import check_memory
from rareclass.tables import Dataset, Labels, Schema, Table, as_table, read_weights
from rareclass.tables.containers import is_from, read_vector
from rareclass.tables.scaling import check_finite

MANY_ROWS = 20_000  # from here on, three folds say as much as five
SCORE_BYTES = 32  # for a row and a class: a few arrays of floats are held at once
ENOUGH_TO_CALIBRATE = 1000  # distinct held-out rows of each class


def usual_folds(n_rows: int) -> int:
    return 5 if n_rows < MANY_ROWS else 3


def weights_of(data: Dataset) -> np.ndarray:
    return np.ones(len(data)) if data.weights is None else data.weights


def encode_like(table: Table, schema: Schema, as_sparse: bool) -> Matrix:
    """The table as a matrix like the one at fit time, which was sparse or dense."""
    matrix = schema.encode(table)
    check_finite(matrix, schema.names)
    if sparse.issparse(matrix) == as_sparse:
        return matrix
    return sparse.csr_array(matrix) if as_sparse else matrix.toarray()


@dataclass(frozen=True, eq=False)
class Training:
    """The real rows of a fit, and how to split and resample them.

    Attributes
    ----------
    data : Dataset
        The rows of `table` with a weight above zero. Splits count these rows.
    positions : ndarray
        Where each row of `data` is in `table`.
    resample : callable, optional
        Turns rows of `data` into what a model learns from.
    prepare_fold : callable, optional
        Replaces `fold`, where each fold has columns of its own.
    fit_params : dict
        For the `fit` of an estimator that is not ours; it takes the weights by `weight_keys`.
    series : pandas or polars Series, optional
        The labels of `table`, if they came as one.
    """

    table: Table
    schema: Schema
    data: Dataset
    positions: np.ndarray
    cv: Any = None
    groups: np.ndarray | None = None
    resample: Callable[[np.ndarray | None], Dataset] | None = None
    prepare_fold: Callable[[Split], tuple[Dataset, Matrix]] | None = None
    fit_params: dict[str, Any] = field(default_factory=dict)
    weight_keys: tuple[str, ...] = ()
    series: Any = None

    @classmethod
    def read(
        cls, X: Any, y: Any, sample_weight: Any, groups: Any, cv: Any, *, finite: bool = True
    ) -> Self:
        """`finite=False` leaves it to the model whether it can take an infinity."""
        table = as_table(X)
        if getattr(y, "shape", ())[1:] == (1,):
            message = "A column-vector y was passed when a 1d array was expected."
            warnings.warn(message, DataConversionWarning, stacklevel=3)
        labels, weights = Labels.of(y, len(table)), read_weights(sample_weight, len(table))
        check_memory(
            SCORE_BYTES * len(table) * len(labels.values),
            f"The scores of {len(table):,} rows for {len(labels.values):,} classes",
            "Check that y holds classes, and merge the smallest.",
        )
        schema = Schema.of(table)
        matrix = schema.encode(table)
        if finite:
            check_finite(matrix, schema.names)
        codes, values, positions = labels.codes, labels.values, np.arange(len(table))
        if weights is not None and not weights.all():
            positions = np.flatnonzero(weights)
            matrix, weights = take_rows(matrix, positions), weights[positions]
            present, codes = np.unique(codes[positions], return_inverse=True)
            values = values[present]
            if len(values) < 2:
                raise ValueError(
                    f"sample_weight is above zero for only one class, {values.tolist()[0]!r}. "
                    "At least two classes are needed."
                )
        if isinstance(cv, Integral):
            check_count(cv, "cv", least=2)
        elif cv is not None:
            cv = check_cv(cv)
        data = Dataset(matrix, schema.n_levels, codes, values, weights, schema.names)
        series = y if is_from("pandas", y, "Series") or is_from("polars", y, "Series") else None
        groups = _read_groups(groups, len(table))
        return cls(table, schema, data, positions, cv, groups, series=series)

    def part(self, rows: np.ndarray | None = None) -> Dataset:
        """What a model learns from, given these real rows or, by default, all."""
        if self.resample is not None:
            return self.resample(rows)
        return self.data if rows is None else self.data.take(rows)

    def fold(self, split: Split) -> tuple[Dataset, Matrix]:
        """What a split's model learns from, and the rows that it then scores."""
        if self.prepare_fold is not None:
            return self.prepare_fold(split)
        return self.part(split[0]), take_rows(self.data.matrix, split[1])

    def held_out(self, rows: np.ndarray, scores: np.ndarray) -> HeldOut:
        return HeldOut(scores, self.data.classes[rows], weights_of(self.data)[rows])

    @property
    def tested(self) -> np.ndarray:
        """The held-out rows of all splits, one split after another."""
        return np.concatenate([test for _, test in self.splits])

    @cached_property
    def may_leave_one_out(self) -> bool:
        """Whether leaving out one row, with its duplicates, is a fair test."""
        plain = self.cv is None and self.groups is None and self.resample is None
        if not plain or (twins := self.twins) is None:
            return False
        # Leaving out a class's only distinct row would leave nothing to learn it from.
        return all(np.ptp(twins[self.data.members(c)]) for c in range(len(self.data.labels)))

    @cached_property
    def twins(self) -> np.ndarray | None:
        return find_twins(self.data.matrix)

    @cached_property
    def splits(self) -> list[Split]:
        if self.cv is not None and not isinstance(self.cv, Integral):
            return usable_splits(self.data, self._users_splits())
        if self.groups is not None:
            units = np.unique(self.groups[self.positions], return_inverse=True)[1]
        else:
            units = np.arange(len(self.data)) if self.twins is None else self.twins
        n_folds = int(self.cv or usual_folds(len(self.data)))
        return usable_splits(self.data, stratified_splits(self.data, units, n_folds))

    def scored_splits(self, only_to_calibrate: bool) -> list[Split]:
        """The splits, or only the first if its rows settle the few numbers of a calibration."""
        data, plain = self.data, self.cv is None and self.groups is None
        if not (only_to_calibrate and plain and data.weights is None):
            return self.splits
        test = self.splits[0][1]
        counts = np.bincount(data.classes[test], minlength=len(data.labels))
        if not np.allclose(counts * len(self.splits), data.counts, rtol=0.05):
            return self.splits  # many copies of one row have given this fold another class prior
        if self.twins is not None:
            test = test[np.unique(self.twins[test], return_index=True)[1]]
        counts = np.bincount(data.classes[test], minlength=len(data.labels))
        return self.splits[:1] if counts.min() >= ENOUGH_TO_CALIBRATE else self.splits

    def _users_splits(self) -> Iterator[Split]:
        row_at = np.full(len(self.table), -1)
        row_at[self.positions] = np.arange(len(self.data))
        classes = np.where(row_at < 0, -1, self.data.classes[row_at])
        for split in self.cv.split(self.table.native, classes, self.groups):
            train, test = (row_at[side] for side in split)
            yield train[train >= 0], test[test >= 0]


def _read_groups(groups: Any, n_rows: int) -> np.ndarray | None:
    if groups is None:
        return None
    if np.shape(groups) != (n_rows,):
        raise ValueError(
            f"groups has shape {np.shape(groups)}, but one group for each of the {n_rows} rows "
            "is needed."
        )
    codes = read_vector(groups).as_nominal().values
    if (codes < 0).any():
        raise ValueError(
            f"groups is missing at row {np.argmax(codes < 0)} counting from 0. "
            "Give every row a group."
        )
    if codes.min() == codes.max():
        raise ValueError("groups holds only one group, so none can be held out. Leave it out.")
    return codes
