from collections.abc import Iterator

import numpy as np

from rareclass.sampling import OverSampler, Plan
from rareclass.sampling.draws import another
from rareclass.tables import Dataset
from rareclass.tables.scaling import check_finite


class RandomInterpolation(OverSampler):
    """Add rows between two random rows of the same class, however far apart they are.

    Parameters
    ----------
    sampling_strategy, random_state, scale, n_jobs
        See `rareclass.sampling.Sampler`, also for the fitted attributes.
    """

    def _grow(
        self, data: Dataset, code: int, n_new: int, rng: np.random.Generator
    ) -> Iterator[Plan]:
        check_finite(data.matrix, data.names)
        members = data.members(code)
        while True:
            first = rng.integers(len(members), size=n_new)
            partners = members[another(first, len(members), rng)]
            yield Plan.breeding(data, members[first], partners, rng.random(n_new), rng)
