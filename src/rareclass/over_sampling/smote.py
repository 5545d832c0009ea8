from collections.abc import Iterator

import numpy as np

from rareclass.sampling import OverSampler, Plan
from rareclass.sampling.draws import Couples
from rareclass.sampling.neighborhoods import NeighborCount
from rareclass.tables import Dataset


class SMOTE(OverSampler):
    """Add rows on the segments between neighbours of the same class (Chawla et al., 2002).

    Parameters
    ----------
    k_neighbors : int, default=5
        A seed row's partner is one of this many nearest rows of its class.
    sampling_strategy, random_state, scale, n_jobs
        See `rareclass.sampling.Sampler`, also for the fitted attributes.
    """

    k_neighbors: NeighborCount = 5

    def _grow(
        self, data: Dataset, code: int, n_new: int, rng: np.random.Generator
    ) -> Iterator[Plan]:
        return self._couples(data, code).breed(data, n_new, rng)

    def _couples(self, data: Dataset, code: int) -> Couples:
        return Couples.of(*self._partners(data, code))
