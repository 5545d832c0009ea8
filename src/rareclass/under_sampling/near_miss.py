from collections.abc import Iterator
from itertools import repeat

import numpy as np

from rareclass.geometry.density import largest
from rareclass.runtime.checks import check_choice, check_count
from rareclass.sampling import Plan, UnderSampler
from rareclass.sampling.neighborhoods import NeighborCount
from rareclass.tables import Dataset


class NearMiss(UnderSampler):
    """Keep the rows of each large class that are near the smallest (Mani and Zhang, 2003).

    Parameters
    ----------
    version : {1, 2, 3}, default=1
        1 keeps the rows with the least mean distance to their nearest rare rows, and 2 to their
        farthest. 3 lists the rows nearest to each rare row, and keeps those with the greatest
        mean distance to their nearest rare rows; if too few are listed, version 1 adds the rest.
    n_neighbors : int, default=3
        The rare rows that each mean is over.
    n_neighbors_ver3 : int, default=3
        The rows that version 3 lists for each rare row.
    sampling_strategy, scale, n_jobs
        See `rareclass.sampling.Sampler`, also for the fitted attributes.
    """

    version: int = 1
    n_neighbors: NeighborCount = 3
    n_neighbors_ver3: NeighborCount = 3

    def _shrink(
        self, data: Dataset, code: int, size: int, rng: np.random.Generator
    ) -> Iterator[Plan]:
        version = check_choice(check_count(self.version, "version"), "version", (1, 2, 3))
        members, finder = data.members(code), self._finder("n_neighbors", own=0)
        points, rare = self._points(data, members), self._points(data, data.members(data.minority))
        if version == 2:
            scores = -finder.farthest(points, rare).sum(axis=1)
        else:
            scores = -finder.around(points, rare)[0].sum(axis=1)
        if version == 3:
            scores[np.unique(self._finder("n_neighbors_ver3", own=0).around(rare, points)[1])] *= -1
        return repeat(Plan.reducing(data, code, members[largest(scores, size)]))
