from collections.abc import Iterator

import numpy as np

from rareclass.geometry.clusters import distances_from_center
from rareclass.runtime.checks import Seed, check_count
from rareclass.sampling import Plan, UnderSampler
from rareclass.sampling.draws import apportion
from rareclass.tables import Dataset


class DistanceUnderSampler(UnderSampler):
    """Draw from each ring around a class's centre in proportion to the rows in it.

    A reconstruction from a short description in the RBNR paper.

    Parameters
    ----------
    n_bins : int, default=10
        The number of rings, of equal width from the nearest row to the farthest.
    sampling_strategy, random_state, scale, n_jobs
        See `rareclass.sampling.Sampler`, also for the fitted attributes.
    """

    random_state: Seed = None
    n_bins: int = 10

    def _shrink(
        self, data: Dataset, code: int, size: int, rng: np.random.Generator
    ) -> Iterator[Plan]:
        for chosen in self._draws(data, data.members(code), size, rng):
            yield Plan.reducing(data, code, chosen)

    def _draws(
        self, data: Dataset, rows: np.ndarray, size: int, rng: np.random.Generator
    ) -> Iterator[np.ndarray]:
        distances = distances_from_center(self._points(data, rows), self.n_jobs)
        n_bins = check_count(self.n_bins, "n_bins")
        steps = (distances - distances.min()) / (np.ptp(distances) or 1) * n_bins
        bins = np.maximum(np.ceil(steps), 1)  # a row on an edge is in the inner ring
        sizes = np.unique(bins, return_counts=True)[1]
        rings = np.split(rows[np.argsort(bins, kind="stable")], np.cumsum(sizes)[:-1])
        while True:
            quotas = zip(rings, apportion(sizes, size, rng), strict=True)
            yield np.concatenate([rng.choice(ring, n, replace=False) for ring, n in quotas])
