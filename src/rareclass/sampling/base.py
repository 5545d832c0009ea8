"""The sampler contract, kept in one place: a subclass holds only its algorithm."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from itertools import repeat
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, OneToOneFeatureMixin
from sklearn.utils import Tags

from rareclass.geometry.points import Points
from rareclass.runtime.checks import Seed, check_choice, make_rng
from rareclass.runtime.threads import thread_count
from rareclass.sampling.plan import Plan
from rareclass.sampling.targets import Strategy, Targets, resolve_targets
from rareclass.tables import Dataset, Labels, Schema, Table, as_table, read_weights
from rareclass.tables.containers import share_index, take


class Sampler(OneToOneFeatureMixin, BaseEstimator, ABC):
    """Base class of the samplers.

    Parameters
    ----------
    sampling_strategy : str, float, dict or callable, default="auto"
        Which classes change, and to what size: "all", "minority", "majority", "not minority" or
        "not majority"; the ratio wanted between the smallest class and the largest; the number
        of rows wanted for each label; or a function of `y` that returns those numbers.
    random_state : int, RandomState or Generator, optional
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

    sampling_strategy: Strategy
    random_state: Seed = None
    scale: bool
    n_jobs: int | None

    _reads_values: bool = True  # False spares encoding the table
    _only_selects: ClassVar[bool] = False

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
        check_choice(
            bool(self.scale) if self.scale in (0, 1) else self.scale, "scale", (True, False)
        )
        thread_count(self.n_jobs)
        targets = self._targets(data)
        labels = data.labels.tolist()
        self.sampling_strategy_ = {
            labels[code]: self._reported(count, int(data.counts[code]))
            for code, count in targets.items()
        }
        return self._plans(data, targets, rng)

    def _fit(self, table: Table, y: Any, sample_weight: Any) -> Dataset:
        labels, weights = Labels.of(y, len(table)), read_weights(sample_weight, len(table))
        matrix, n_levels = np.empty((len(table), 0)), np.empty(0, np.intp)
        if self._reads_values:
            schema = Schema.of(table, self._nominal_columns(table))
            matrix, n_levels = schema.encode(table), schema.n_levels
        data = Dataset(matrix, n_levels, labels.codes, labels.values, weights, table.names)
        self.plan_ = self.plan(data, make_rng(self.random_state))
        if self._only_selects:
            self.sample_indices_ = self.plan_.origins
        self.n_features_in_ = table.shape[1]
        self.__dict__.pop("feature_names_in_", None)
        if table.names and all(isinstance(name, str) for name in table.names):
            self.feature_names_in_ = np.array(table.names, dtype=object)
        return data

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


def side_by_side(data: Dataset, runs: list[Iterator[Plan]]) -> Iterator[Plan]:
    """Plans that each do what the next plan of every run does."""
    while True:
        yield Plan.together(data, [next(run) for run in runs])


class OverSampler(Sampler):
    """Base class of samplers that add rows, class by class."""

    def _targets(self, data: Dataset) -> Targets:
        return resolve_targets(self.sampling_strategy, data, share=1)

    def _reported(self, target: int, present: int) -> int:
        return target - present

    def _plans(self, data: Dataset, targets: Targets, rng: np.random.Generator) -> Iterator[Plan]:
        lacking = {code: target - int(data.counts[code]) for code, target in targets.items()}
        return side_by_side(
            data, [self._grow(data, code, n, rng) for code, n in lacking.items() if n > 0]
        )

    @abstractmethod
    def _grow(
        self, data: Dataset, code: int, n_new: int, rng: np.random.Generator
    ) -> Iterator[Plan]:
        """An endless run of plans that add `n_new` rows to one class."""


class UnderSampler(Sampler):
    """Base class of samplers that reduce classes to given sizes, class by class."""

    _only_selects = True

    def _targets(self, data: Dataset) -> Targets:
        return resolve_targets(self.sampling_strategy, data, share=0)

    def _plans(self, data: Dataset, targets: Targets, rng: np.random.Generator) -> Iterator[Plan]:
        runs = [
            self._shrink(data, code, size, rng)
            if size
            else repeat(Plan.reducing(data, code, np.empty(0, np.intp)))
            for code, size in targets.items()
            if size < data.counts[code]
        ]
        return side_by_side(data, runs)

    @abstractmethod
    def _shrink(
        self, data: Dataset, code: int, size: int, rng: np.random.Generator
    ) -> Iterator[Plan]:
        """An endless run of plans that leave one class with `size` rows."""
