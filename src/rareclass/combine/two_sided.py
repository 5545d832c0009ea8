"""The base of samplers that meet in the middle: one part adds rows and another removes them."""

from abc import abstractmethod
from collections.abc import Iterator
from typing import Any

import numpy as np

from rareclass.runtime.checks import Seed, check_number
from rareclass.sampling import OverSampler, Plan, Sampler, UnderSampler
from rareclass.sampling.kinds import side_by_side
from rareclass.sampling.targets import Targets, resolve_targets
from rareclass.tables import Dataset


class TwoSidedSampler(Sampler):
    """Grows the small classes and shrinks the large ones, both judged on the input rows."""

    random_state: Seed = None
    k_neighbors: int = 5
    oversample_share: float = 0.5

    def _targets(self, data: Dataset) -> Targets:
        share = check_number(self.oversample_share, "oversample_share", high=1)
        return resolve_targets(self.sampling_strategy, data, share)

    def _plans(self, data: Dataset, targets: Targets, rng: np.random.Generator) -> Iterator[Plan]:
        parts = self._parts(scale=self.scale, n_jobs=self.n_jobs)
        runs = [part._plans(data, targets, rng) for part in parts]
        self._adopt(parts[0])
        return side_by_side(data, runs)

    @abstractmethod
    def _parts(self, **shared: Any) -> tuple[OverSampler, UnderSampler]: ...

    def _adopt(self, grower: Any) -> None:
        """Take over the grower's fitted attributes that users should see."""
