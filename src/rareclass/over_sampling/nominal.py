from collections.abc import Iterator
from dataclasses import field, replace
from typing import Any

import numpy as np
from scipy import sparse

from rareclass.over_sampling.smote import SMOTE
from rareclass.runtime.checks import did_you_mean
from rareclass.sampling import Plan
from rareclass.sampling.categories import (
    commonest_donors,
    sparse_modes,
    value_differences,
)
from rareclass.sampling.draws import breed
from rareclass.sampling.targets import Targets
from rareclass.tables import Dataset, Table


class SMOTENC(SMOTE):
    """SMOTE in which a new row takes the commonest category among its seed's neighbours.

    Parameters
    ----------
    categorical_features : "auto", or column positions, names or a mask, default="auto"
        Columns of numbers that stand for categories. Text and category dtypes always do.
    categorical_encoder : ignored
        Categories are compared directly, so none is needed.
    k_neighbors : int, default=5
        A seed's partner is one of this many nearest rows of its class, and all of them vote.
    sampling_strategy, random_state, scale, n_jobs
        See `rareclass.sampling.Sampler`, also for more fitted attributes.

    Attributes
    ----------
    categorical_features_, continuous_features_ : ndarray
        Column positions.
    n_features_ : int
    """

    categorical_features: Any = field(default="auto", kw_only=False)
    categorical_encoder: Any = None

    def _nominal_columns(self, table: Table) -> np.ndarray | None:
        given, width = self.categorical_features, table.shape[1]
        if isinstance(given, str) and given == "auto":
            return None
        if isinstance(given, slice):
            given = range(width)[given]
        given = list(given) if np.ndim(given) else [given]
        if given and all(isinstance(item, bool | np.bool_) for item in given):
            if len(given) != width:
                raise ValueError(
                    f"categorical_features is a mask of {len(given)}, but X has {width} columns."
                )
            return np.array(given)
        mask, names = np.zeros(width, bool), table.names or []
        for item in given:
            if isinstance(item, int | np.integer) and -width <= item < width:
                mask[item] = True
            elif item in names:
                mask[names.index(item)] = True
            else:
                raise ValueError(
                    f"categorical_features holds {item!r}, which is neither the name nor the "
                    f"position of one of X's {width} columns.{did_you_mean(item, names)}"
                )
        return mask

    def _plans(self, data: Dataset, targets: Targets, rng: np.random.Generator) -> Iterator[Plan]:
        self.n_features_ = len(data.n_levels)
        self.categorical_features_ = np.flatnonzero(data.n_levels)
        self.continuous_features_ = np.flatnonzero(data.n_levels == 0)
        return super()._plans(data, targets, rng)

    def _grow(
        self, data: Dataset, code: int, n_new: int, rng: np.random.Generator
    ) -> Iterator[Plan]:
        members, partners = self._partners(data, code)
        position = np.cumsum(data.classes == code) - 1
        for plan in breed(data, members, partners, n_new, rng):
            seeds = position[plan.parents[:, 0]]
            yield replace(plan, donors=commonest_donors(data, partners, seeds, rng))


class SMOTEN(SMOTE):
    """For tables of categories: a new row is the commonest of each around a random seed.

    Every column counts as nominal. Two levels are as far apart as their mixes of classes are
    (the value difference metric), so `scale` has no effect.

    Parameters
    ----------
    categorical_encoder : ignored
        Categories are compared directly, so none is needed.
    k_neighbors : int, default=5
        The seed and this many nearest rows of its class vote.
    sampling_strategy, random_state, scale, n_jobs
        See `rareclass.sampling.Sampler`, also for the fitted attributes.
    """

    categorical_encoder: Any = field(default=None, kw_only=False)

    def _nominal_columns(self, table: Table) -> np.ndarray | None:
        return np.full(table.shape[1], not sparse.issparse(table.numbers()))

    def _grow(
        self, data: Dataset, code: int, n_new: int, rng: np.random.Generator
    ) -> Iterator[Plan]:
        members = data.members(code)
        nearest = self._finder("k_neighbors").among(value_differences(data, members))
        voters = np.column_stack([members, members[nearest]])
        while True:
            seeds = rng.integers(len(members), size=n_new)
            plan = Plan.repeating(data, members[seeds])
            if sparse.issparse(data.matrix):
                changes = sparse_modes(data.matrix, voters) - data.matrix[members]
                yield replace(plan, offsets=changes[seeds])
            else:
                yield replace(plan, donors=commonest_donors(data, voters, seeds, rng))
