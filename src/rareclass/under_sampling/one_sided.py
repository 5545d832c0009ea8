import numpy as np

from rareclass.runtime.checks import Seed, check_count
from rareclass.sampling import Cleaner
from rareclass.sampling.kinds import survivors
from rareclass.sampling.neighborhoods import Finder, NeighborCount
from rareclass.tables import Dataset
from rareclass.under_sampling.tomek import linked_rows


class OneSidedSelection(Cleaner):
    """Keep the rows that a few seeds misclassify, less Tomek links (Kubat and Matwin, 1997).

    Parameters
    ----------
    n_neighbors : int or KNeighborsClassifier, optional
        The voters among the seeds and the smallest class; 1 by default.
    n_seeds_S : int, default=1
        The number of random seed rows of each class that is cleaned.
    random_state : int, RandomState or Generator, optional
    sampling_strategy, scale, n_jobs
        See `rareclass.sampling.Cleaner` and `Sampler`, also for the fitted attributes.
    """

    random_state: Seed = None
    n_neighbors: NeighborCount = None
    n_seeds_S: int = 1

    def _doomed(self, data: Dataset, codes: list[int], rng: np.random.Generator) -> np.ndarray:
        points, rare = self._points(data), data.members(data.minority)
        keep = ~np.isin(data.classes, codes)
        for code in codes:
            members, seeds = data.members(code), self._seeds(data, code, rng)
            known = np.union1d(rare, seeds)
            votes = self._voters().classify(points[members], points[known], data.classes[known])
            keep[members[votes != code]] = keep[seeds] = True
        kept = np.flatnonzero(keep)
        classes = data.classes[kept]
        kept = kept[survivors(classes, linked_rows(points[kept], classes, codes, self.n_jobs))]
        return np.delete(np.arange(len(data)), kept)

    def _voters(self) -> Finder:
        wanted = 1 if self.n_neighbors is None else self.n_neighbors
        return Finder.of(wanted, "n_neighbors", self.n_jobs, own=0)

    def _seeds(self, data: Dataset, code: int, rng: np.random.Generator) -> np.ndarray:
        count = min(check_count(self.n_seeds_S, "n_seeds_S"), data.counts[code])
        return rng.choice(data.members(code), count, replace=False)
