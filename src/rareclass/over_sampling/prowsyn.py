from collections.abc import Iterator

import numpy as np

from rareclass.runtime.checks import check_count, check_number
from rareclass.sampling import OverSampler, Plan
from rareclass.sampling.draws import another, apportion
from rareclass.sampling.neighborhoods import NeighborCount
from rareclass.tables import Dataset


class ProWSyn(OverSampler):
    """Add most rows in the layer of a class that is nearest to the others (Barua et al., 2013).

    The first layer is the class's rows that are among the k nearest to any row of another class.
    It is peeled off to find the next. A new row lies between two rows of one layer.

    Parameters
    ----------
    n_neighbors : int, default=5
        That k.
    n_layers : int, default=5
        The last layer holds all remaining rows.
    theta : float, default=1
        A row's share of the new rows falls by exp(-theta) from layer to layer.
    sampling_strategy, random_state, scale, n_jobs
        See `rareclass.sampling.Sampler`, also for the fitted attributes.
    """

    n_neighbors: NeighborCount = 5
    n_layers: int = 5
    theta: float = 1.0

    def _grow(
        self, data: Dataset, code: int, n_new: int, rng: np.random.Generator
    ) -> Iterator[Plan]:
        members, finder = data.members(code), self._finder("n_neighbors", own=0)
        others = self._points(data, np.flatnonzero(data.classes != code))
        layers, inner = np.zeros(len(members), np.intp), np.arange(len(members))
        for _ in range(check_count(self.n_layers, "n_layers") - 1):
            if len(inner) <= finder.k:  # all of them are the next layer
                break
            inner = np.delete(inner, finder.around(others, self._points(data, members[inner]))[1])
            layers[inner] += 1
        order = np.argsort(layers, kind="stable")
        members, layers, sizes = members[order], layers[order], np.bincount(layers)
        weights = np.exp(-check_number(self.theta, "theta") * layers)
        while True:
            seeds = np.repeat(np.arange(len(members)), apportion(weights, n_new, rng))
            start = (np.cumsum(sizes) - sizes)[layers[seeds]]
            mates = start + another(seeds - start, sizes[layers[seeds]], rng)
            yield Plan.breeding(data, members[seeds], members[mates], rng.random(n_new), rng)
