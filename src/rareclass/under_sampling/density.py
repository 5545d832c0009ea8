from collections.abc import Iterator

import numpy as np

from rareclass.geometry.density import sparsest
from rareclass.runtime.checks import Seed, check_count
from rareclass.sampling import Plan, UnderSampler
from rareclass.tables import Dataset


class DensityUnderSampler(UnderSampler):
    """Thin each large class where it is densest: the second half of RBNR.

    To remove r rows, it takes the 2r densest and deletes half of them at random. If the class
    has fewer than 2r rows, it thins in passes and measures density anew for each; every pass
    spares the sparsest rows, half as many as are to remain.

    Parameters
    ----------
    k_neighbors : int, default=5
        A row's density is one over its mean distance to this many nearest rows of its class.
    sampling_strategy, random_state, scale, n_jobs
        See `rareclass.sampling.Sampler`, also for the fitted attributes.
    """

    random_state: Seed = None
    k_neighbors: int = 5

    def _shrink(
        self, data: Dataset, code: int, size: int, rng: np.random.Generator
    ) -> Iterator[Plan]:
        k = check_count(self.k_neighbors, "k_neighbors")
        members = data.members(code)
        while True:
            left = members
            for n_removed, n_spared in thinning_passes(len(members), size):
                spared = sparsest(self._points(data, left), k, n_spared, self.n_jobs)
                densest = np.delete(np.arange(len(left)), spared)
                left = np.delete(left, rng.choice(densest, n_removed, replace=False))
            yield Plan.reducing(data, code, left)


def thinning_passes(count: int, size: int) -> Iterator[tuple[int, int]]:
    """For each pass from `count` rows down to `size`: how many go, and how many are spared."""
    least_spared = size // 2 if count > 2 * size else 0
    while count > size:
        n_removed = min(count - size, (count - least_spared) // 2)
        yield n_removed, count - 2 * n_removed
        count -= n_removed
