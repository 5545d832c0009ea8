from collections.abc import Iterator

import numpy as np

from rareclass.runtime.checks import Seed
from rareclass.sampling import Plan, Strategy, UnderSampler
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

    def __init__(
        self,
        *,
        sampling_strategy: Strategy = "auto",
        random_state: Seed = None,
        replacement: bool = False,
        scale: bool = True,
        n_jobs: int | None = None,
    ) -> None:
        self.sampling_strategy = sampling_strategy
        self.random_state = random_state
        self.replacement = replacement
        self.scale = scale
        self.n_jobs = n_jobs

    def _shrink(
        self, data: Dataset, code: int, size: int, rng: np.random.Generator
    ) -> Iterator[Plan]:
        members = data.members(code)
        while True:
            drawn = rng.choice(members, size, replace=self.replacement, shuffle=False)
            yield Plan.reducing(data, code, drawn)
