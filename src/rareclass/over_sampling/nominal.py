from collections.abc import Iterator
from dataclasses import field
from typing import Any

import numpy as np
from scipy import sparse

from rareclass.geometry.points import Points
from rareclass.over_sampling.smote import SMOTE
from rareclass.runtime.checks import did_you_mean
from rareclass.sampling import Plan
from rareclass.sampling.categories import sparse_points, value_differences, with_votes
from rareclass.sampling.draws import Couples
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
        if sparse.issparse(table.numbers()):  # whose categories are handled without codes
            return None
        mask = self._named_columns(table.shape[1], table.names or [])
        return mask if mask.any() else None

    def _named_columns(self, width: int, names: list[Any]) -> np.ndarray:
        given = self.categorical_features
        if isinstance(given, str) and given == "auto":
            given = []
        if isinstance(given, slice):
            given = range(width)[given]
        given = list(given) if np.ndim(given) else [given]
        if given and all(isinstance(item, bool | np.bool_) for item in given):
            if len(given) != width:
                raise ValueError(
                    f"categorical_features is a mask of {len(given)}, but X has {width} columns."
                )
            return np.array(given)
        mask = np.zeros(width, bool)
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
        self._voted = (data.n_levels > 0) | self._named_columns(self.n_features_, data.names or [])
        self.categorical_features_ = np.flatnonzero(self._voted)
        self.continuous_features_ = np.flatnonzero(~self._voted)
        return super()._plans(data, targets, rng)

    def _grow(
        self, data: Dataset, code: int, n_new: int, rng: np.random.Generator
    ) -> Iterator[Plan]:
        members, partners = self._partners(data, code)
        for plan in Couples.of(members, partners).breed(data, n_new, rng):
            yield with_votes(plan, data, partners, self._voted, rng)

    def _points(self, data: Dataset, rows: np.ndarray | None = None) -> Points:
        points = super()._points(data, rows)
        return sparse_points(points, self._voted) if points.is_sparse else points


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
            plan = Plan.repeating(data, rng.choice(members, n_new))
            yield with_votes(plan, data, voters, np.ones(len(data.n_levels), bool), rng)
