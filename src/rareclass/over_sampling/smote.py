from collections.abc import Iterator

import numpy as np

from rareclass.runtime.checks import Seed
from rareclass.sampling import OverSampler, Plan, Strategy
from rareclass.sampling.neighborhoods import partners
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

    def __init__(
        self,
        *,
        sampling_strategy: Strategy = "auto",
        random_state: Seed = None,
        k_neighbors: int = 5,
        scale: bool = True,
        n_jobs: int | None = None,
    ) -> None:
        self.sampling_strategy = sampling_strategy
        self.random_state = random_state
        self.k_neighbors = k_neighbors
        self.scale = scale
        self.n_jobs = n_jobs

    def _grow(
        self, data: Dataset, code: int, n_new: int, rng: np.random.Generator
    ) -> Iterator[Plan]:
        members = data.members(code)
        nearest = members[partners(self._points(data, members), self.k_neighbors, self.n_jobs)]
        seeds = np.repeat(members, nearest.shape[1])
        while True:
            pairs = rng.integers(nearest.size, size=n_new)
            yield Plan.breeding(data, seeds[pairs], nearest.take(pairs), rng.random(n_new), rng)
