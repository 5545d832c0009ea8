"""A sampler's answer: which rows stay, and which pairs breed."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Self

import numpy as np
from scipy import sparse

from rareclass.geometry.points import take_rows
from rareclass.tables import Dataset
from rareclass.tables.recipe import Blender, Recipe


class Plan(Recipe):
    """A recipe for the output rows (see `Recipe` for the fields) that composes with others."""

    @classmethod
    def breeding(
        cls,
        data: Dataset,
        first: np.ndarray,
        second: np.ndarray,
        gaps: np.ndarray,
        rng: np.random.Generator,
    ) -> Self:
        """Keep every row, and add one between each first and second parent."""
        parents = np.column_stack([first, second])
        return cls(np.arange(len(data)), parents, gaps, rng.random(len(gaps)))

    @classmethod
    def repeating(cls, data: Dataset, rows: np.ndarray) -> Self:
        """Keep every row, and add a copy of each of these."""
        zeros = np.zeros(len(rows))
        return cls(np.arange(len(data)), np.column_stack([rows, rows]), zeros, zeros)

    @classmethod
    def reducing(cls, data: Dataset, code: int, chosen: np.ndarray) -> Self:
        """Keep only the chosen rows of a class, each as often as it was chosen."""
        keep = data.classes != code
        others = np.count_nonzero(keep)
        keep[chosen] = True
        kept = np.flatnonzero(keep)
        if len(kept) == others + len(chosen):
            return cls(kept)
        chosen = np.sort(chosen)
        return replace(cls.repeating(data, chosen[1:][chosen[1:] == chosen[:-1]]), kept=kept)

    @classmethod
    def together(cls, data: Dataset, plans: Iterable[Self]) -> Self:
        """Do at once what each of several plans for the same data does."""
        plans = list(plans)
        if len(plans) <= 1:
            return plans[0] if plans else cls(np.arange(len(data)))
        votes = np.zeros(len(data), np.intp)
        for plan in plans:
            votes[plan.kept] += 1
        offsets = donors = None
        if any(plan.offsets is not None for plan in plans):
            is_sparse = sparse.issparse(data.matrix)
            zeros, stack = (sparse.csr_array, sparse.vstack) if is_sparse else (np.zeros, np.vstack)
            width = len(data.n_levels)
            offsets = stack(
                [zeros((len(p.gaps), width)) if p.offsets is None else p.offsets for p in plans]
            )
        if any(plan.donors is not None for plan in plans):
            donors = np.vstack([plan._donors(int((data.n_levels > 0).sum())) for plan in plans])
        return cls(
            np.flatnonzero(votes == len(plans)),
            np.concatenate([plan.parents for plan in plans]),
            np.concatenate([plan.gaps for plan in plans]),
            np.concatenate([plan.dithers for plan in plans]),
            offsets,
            donors,
            None if plans[0].voters is None else sparse.vstack([plan.voters for plan in plans]),
            plans[0].voted,
        )

    def select(self, rows: np.ndarray) -> Self:
        """The plan for only these output rows, given by ascending position."""
        real = rows < len(self.kept)
        new = rows[~real] - len(self.kept)
        return type(self)(
            self.kept[rows[real]],
            self.parents[new],
            self.gaps[new],
            self.dithers[new],
            None if self.offsets is None else self.offsets[new],
            None if self.donors is None else self.donors[new],
            None if self.voters is None else self.voters[new],
            self.voted,
        )

    def apply(self, data: Dataset, n_jobs: int | None = None) -> Dataset:
        """The output rows, still encoded, and so without rounding to whole numbers."""
        origins = self.origins
        if self.only_copies:
            return data.with_rows(take_rows(data.matrix, origins), origins)
        return data.with_rows(Blender(self, data.n_levels > 0, n_jobs).matrix(data.matrix), origins)

    def _donors(self, n_nominal: int) -> np.ndarray:
        if self.donors is not None:
            return self.donors
        return np.repeat(self.drawn_parents()[:, None], n_nominal, axis=1)
