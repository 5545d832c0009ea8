from abc import abstractmethod
from collections.abc import Iterator
from typing import Any

import numpy as np

from rareclass.over_sampling import SMOTE
from rareclass.runtime.checks import Seed
from rareclass.sampling import Cleaner, OverSampler, Plan, Sampler
from rareclass.sampling.targets import Targets
from rareclass.tables import Dataset, Table
from rareclass.under_sampling import EditedNearestNeighbours, TomekLinks


class GrowThenClean(Sampler):
    """Over-samples, and then cleans real and new rows alike."""

    random_state: Seed = None
    smote: Any = None

    @abstractmethod
    def _cleaner(self) -> Cleaner: ...

    def _grower(self) -> OverSampler:
        grower = self._inner("smote", OverSampler, SMOTE())
        if self.sampling_strategy == "auto":
            return grower
        if grower.sampling_strategy not in ("auto", self.sampling_strategy):
            raise ValueError(
                f"sampling_strategy is {self.sampling_strategy!r}, but that of smote is "
                f"{grower.sampling_strategy!r}. Set only one of them."
            )
        return grower.set_params(sampling_strategy=self.sampling_strategy)

    def _nominal_columns(self, table: Table) -> np.ndarray | None:
        return self._grower()._nominal_columns(table)

    def _targets(self, data: Dataset) -> Targets:
        return self._grower()._targets(data)

    def _plans(self, data: Dataset, targets: Targets, rng: np.random.Generator) -> Iterator[Plan]:
        self.smote_, cleaner = self._grower(), self._cleaner()
        seeded = self.smote_.random_state is not None
        for grown in self.smote_.plans(data, self.smote_._rng() if seeded else rng):
            yield grown.select(cleaner.plan(grown.apply(data, self.n_jobs), rng).kept)


class SMOTEENN(GrowThenClean):
    """SMOTE, and then `EditedNearestNeighbours` on every class (Batista et al., 2004).

    Parameters
    ----------
    smote : over-sampler, optional
    enn : cleaner, optional
    sampling_strategy, random_state, scale, n_jobs
        See `rareclass.sampling.Sampler`. The counts are those before cleaning.

    Attributes
    ----------
    smote_, enn_ : sampler
        The two steps.
    """

    enn: Any = None

    def _cleaner(self) -> Cleaner:
        self.enn_ = self._inner("enn", Cleaner, EditedNearestNeighbours(sampling_strategy="all"))
        return self.enn_


class SMOTETomek(GrowThenClean):
    """SMOTE, and then `TomekLinks` on every class (Batista et al., 2004).

    Parameters
    ----------
    smote : over-sampler, optional
    tomek : cleaner, optional
    sampling_strategy, random_state, scale, n_jobs
        See `rareclass.sampling.Sampler`. The counts are those before cleaning.

    Attributes
    ----------
    smote_, tomek_ : sampler
        The two steps.
    """

    tomek: Any = None

    def _cleaner(self) -> Cleaner:
        self.tomek_ = self._inner("tomek", Cleaner, TomekLinks(sampling_strategy="all"))
        return self.tomek_
