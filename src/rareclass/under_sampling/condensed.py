import numpy as np

from rareclass.geometry.growing import GrowingSet
from rareclass.sampling.neighborhoods import commonest
from rareclass.tables import Dataset
from rareclass.under_sampling.one_sided import OneSidedSelection


class CondensedNearestNeighbour(OneSidedSelection):
    """Keep just enough rows for their neighbours' vote to get all others right (Hart, 1968).

    Parameters
    ----------
    n_neighbors : int or KNeighborsClassifier, optional
        The voters; 1 by default.
    n_seeds_S : int, default=1
        The number of random rows that each cleaned class starts with.
    random_state : int, RandomState or Generator, optional
    sampling_strategy, scale, n_jobs
        See `rareclass.sampling.Cleaner` and `Sampler`, also for the fitted attributes.
    """

    def _doomed(self, data: Dataset, codes: list[int], rng: np.random.Generator) -> np.ndarray:
        points, voters = self._points(data), self._voters()
        stored = ~np.isin(data.classes, codes)
        for code in codes:
            stored[self._seeds(data, code, rng)] = True
        n_fixed = np.count_nonzero(stored)

        def misclassified(rows: np.ndarray) -> np.ndarray:
            rows, known = rows[~stored[rows]], np.flatnonzero(stored)
            if len(rows) == 0:
                return rows
            votes = voters.classify(points[rows], points[known], data.classes[known])
            return rows[votes != data.classes[rows]]

        store = GrowingSet(points, voters.k, self.n_jobs) if voters.estimator is None else None

        def all_misclassified() -> np.ndarray:
            if store is None:
                return misclassified(np.arange(len(data)))
            rows, nearest = store.grow_to(stored)
            return rows[~stored[rows] & (commonest(data.classes[nearest]) != data.classes[rows])]

        # Hart stores one mistake at a time. A batch that is small beside the rows stored so far
        # has few redundant ones, and needs only a logarithmic number of searches.
        while len(wrong := all_misclassified()):
            while len(wrong):
                batch = min(len(wrong), 1 + int(stored.sum() - n_fixed) // 8)
                stored[rng.choice(wrong, batch, replace=False)] = True
                wrong = misclassified(wrong)
        return np.flatnonzero(~stored)
