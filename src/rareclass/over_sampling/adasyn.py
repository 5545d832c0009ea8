from collections.abc import Iterator

import numpy as np

from rareclass.sampling import OverSampler, Plan
from rareclass.sampling.draws import apportion
from rareclass.sampling.neighborhoods import NeighborCount
from rareclass.tables import Dataset


class ADASYN(OverSampler):
    """SMOTE seeded in proportion to a row's neighbours of other classes (He et al., 2008).

    Parameters
    ----------
    n_neighbors : int, default=5
        The k of those neighbours and of partners.
    sampling_strategy, random_state, scale, n_jobs
        See `rareclass.sampling.Sampler`, also for the fitted attributes.
    """

    n_neighbors: NeighborCount = 5

    def _grow(
        self, data: Dataset, code: int, n_new: int, rng: np.random.Generator
    ) -> Iterator[Plan]:
        members, partners = self._partners(data, code, "n_neighbors")
        hardness = self._strangers(data, members, "n_neighbors").sum(axis=1)
        hardness += not hardness.any()
        while True:
            seeds = np.repeat(np.arange(len(members)), apportion(hardness, n_new, rng))
            mates = partners[seeds, rng.integers(partners.shape[1], size=n_new)]
            yield Plan.breeding(data, members[seeds], mates, rng.random(n_new), rng)
