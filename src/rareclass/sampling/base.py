"""The sampler contract, kept in one place: a subclass holds only its algorithm."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Self, dataclass_transform

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, clone
from sklearn.utils import Tags

from rareclass.geometry.points import Points
from rareclass.runtime.checks import check_flag, make_rng
from rareclass.runtime.limits import check_memory
from rareclass.runtime.threads import thread_count
from rareclass.sampling.neighborhoods import Finder
from rareclass.sampling.plan import Plan
from rareclass.sampling.targets import Strategy, Targets
from rareclass.tables import Dataset, Labels, Schema, Table, as_table, read_weights
from rareclass.tables.containers import share_index, take
from rareclass.tables.schema import record_columns

PLAN_BYTES = 80  # for each new row, with the draws that it is made from


@dataclass_transform(kw_only_default=True, eq_default=False, field_specifiers=(field,))
@dataclass(kw_only=True, eq=False, repr=False)
class Sampler(OneToOneFeatureMixin, BaseEstimator, ABC):
    """Base class of the samplers.

    Samplers that imbalanced-learn has also take, for a number of neighbours, an estimator such as
    `NearestNeighbors(n_neighbors=6, metric="cosine")`, whose count includes the row itself.

    Parameters
    ----------
    sampling_strategy : str, float, dict or callable, default="auto"
        Which classes change, and to what size: "all", "minority", "majority", "not minority" or
        "not majority"; the ratio wanted between the smallest class and the largest; the number
        of rows wanted for each label; or a function of `y` that returns those numbers.
    random_state : int, RandomState or Generator, optional
        Of samplers that draw.
    scale : bool, default=True
        Measure distances on standardised columns. The output is in the original units either way.
    n_jobs : int, optional
        The number of threads; all cores by default. It does not change the result.

    Attributes
    ----------
    plan_ : Plan
        Where every output row came from.
    sample_indices_ : ndarray
        The input position of each output row, if the sampler only selects or repeats rows.
    sampling_strategy_ : dict
        For each label named, the rows to add (over-samplers) or to end with (the others).
    n_features_in_ : int
    feature_names_in_ : ndarray
        If all column names are text.
    """

    sampling_strategy: Strategy = "auto"
    scale: bool = True
    n_jobs: int | None = None

    _reads_values = True  # False spares encoding the table
    _only_selects = False

    def __init_subclass__(cls, **kwargs: Any) -> None:
        """A subclass declares its parameters as annotated attributes, and inherits the others."""
        dataclass(kw_only=True, eq=False, repr=False)(cls)
        super().__init_subclass__(**kwargs)

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Make the plan without building its rows."""
        self._fit(as_table(X), y, sample_weight)
        return self

    def fit_resample(self, X: Any, y: Any, sample_weight: Any = None) -> tuple[Any, ...]:
        """Return the resampled `(X, y)`, or `(X, y, sample_weight)` if weights are given.

        Each comes back in its own container and dtypes. The kept rows come first, unchanged and
        in input order, and new rows follow.
        """
        table = as_table(X)
        nominal = self._fit(table, y, sample_weight).n_levels > 0
        origins = self.plan_.origins
        inputs = [table.native, y]
        outputs = [table.follow(self.plan_, nominal, self.n_jobs), take(y, origins)]
        if sample_weight is not None:
            inputs.append(
                sample_weight if np.ndim(sample_weight) else np.full(len(table), sample_weight)
            )
            outputs.append(take(inputs[-1], origins))
        share_index(inputs, outputs, self.plan_)
        return tuple(outputs)

    def plan(self, data: Dataset, rng: np.random.Generator) -> Plan:
        """Plan for data that is already encoded, as ensembles and combined samplers have it."""
        return next(self.plans(data, rng))

    def plans(self, data: Dataset, rng: np.random.Generator) -> Iterator[Plan]:
        """Any number of independent plans for the same data."""
        targets = self._aim(data)
        _check_room(data.matrix, data, targets)
        return self._plans(data, targets, rng)

    def _aim(self, data: Dataset) -> Targets:
        """Check the common parameters, and settle the size of each class."""
        check_flag(self.scale, "scale")
        thread_count(self.n_jobs)
        targets = self._targets(data)
        labels = data.labels.tolist()
        self.sampling_strategy_ = {
            labels[code]: self._reported(count, int(data.counts[code]))
            for code, count in targets.items()
        }
        return targets

    def _fit(self, table: Table, y: Any, sample_weight: Any) -> Dataset:
        labels, weights = Labels.of(y, len(table)), read_weights(sample_weight, len(table))
        matrix, n_levels = np.empty((len(table), 0)), np.empty(0, np.intp)
        if self._reads_values:
            schema = Schema.of(table, self._nominal_columns(table))
            matrix, n_levels = schema.encode(table), schema.n_levels
        data = Dataset(matrix, n_levels, labels.codes, labels.values, weights, table.names)
        targets = self._aim(data)
        numbers = table.numbers()
        _check_room(table if numbers is None else numbers, data, targets)
        self.plan_ = next(self._plans(data, targets, self._rng()))
        self.__dict__.pop("sample_indices_", None)
        if self._only_selects and self.plan_.only_copies:
            self.sample_indices_ = self.plan_.origins
        record_columns(self, table.shape[1], table.names)
        return data

    def _rng(self) -> np.random.Generator:
        return make_rng(getattr(self, "random_state", 0))

    def _finder(self, parameter: str, own: int = 1) -> Finder:
        return Finder.of(getattr(self, parameter), parameter, self.n_jobs, own=own)

    def _inner(self, parameter: str, kind: type, default: Any = None) -> Any:
        """A copy of the sampler given as a parameter, raw or serial if this one is."""
        inner = getattr(self, parameter) or default
        if not isinstance(inner, kind):
            raise ValueError(
                f"{parameter} must be one of rareclass's {kind.__name__} classes, not {inner!r}. "
                "Import it from rareclass."
            )
        inner = clone(inner)
        n_jobs = self.n_jobs if inner.n_jobs is None else inner.n_jobs
        return inner.set_params(scale=self.scale and inner.scale, n_jobs=n_jobs)

    def _points(self, data: Dataset, rows: np.ndarray | None = None) -> Points:
        points = data.points(self.scale, self.n_jobs)
        return points if rows is None else points[rows]

    def _nominal_columns(self, table: Table) -> np.ndarray | None:
        """A mask of columns to treat as nominal although they hold numbers."""
        return None

    def _reported(self, target: int, present: int) -> int:
        return target

    @abstractmethod
    def _targets(self, data: Dataset) -> Targets: ...

    @abstractmethod
    def _plans(self, data: Dataset, targets: Targets, rng: np.random.Generator) -> Iterator[Plan]:
        """An endless run of plans. Work that they share, such as a search, is done once."""

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.estimator_type = "sampler"
        tags.target_tags.required = True
        inputs = tags.input_tags
        inputs.sparse = inputs.allow_nan = inputs.string = True
        return tags


def _check_room(rows: Any, data: Dataset, targets: Targets) -> None:
    """Refuse more new rows like these than memory holds."""
    n_new = sum(max(0, size - int(data.counts[code])) for code, size in targets.items())
    cell_bytes = getattr(getattr(rows, "dtype", None), "itemsize", 8)
    row_bytes = cell_bytes * rows.shape[1]
    if sparse.issparse(rows):
        row_bytes = (cell_bytes + 4) * rows.nnz // len(data)
    what = f"The {n_new:,} new rows that sampling_strategy asks for"
    check_memory(n_new * (PLAN_BYTES + row_bytes), what, "Ask for fewer, or under-sample.")
