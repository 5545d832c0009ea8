from collections.abc import Iterator

import numpy as np

from rareclass.runtime.checks import Seed
from rareclass.sampling import Plan, UnderSampler
from rareclass.tables import Dataset


class RandomUnderSampler(UnderSampler):
    """Keep a random draw of each large class.

    Parameters
    ----------
    replacement : bool, default=False
        Whether a row can be drawn more than once.
    sampling_strategy, random_state, scale, n_jobs
        See `rareclass.sampling.Sampler`, also for the fitted attributes.
    """

    _reads_values = False

    random_state: Seed = None
    replacement: bool = False

    def _shrink(
        self, data: Dataset, code: int, size: int, rng: np.random.Generator
    ) -> Iterator[Plan]:
        members = data.members(code)
        while True:
            drawn = rng.choice(members, size, replace=self.replacement, shuffle=False)
            yield Plan.reducing(data, code, drawn)
