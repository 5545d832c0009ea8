from typing import Any

import numpy as np

from rareclass.runtime.checks import check_number
from rareclass.sampling import Cleaner
from rareclass.sampling.neighborhoods import NeighborCount, commonest
from rareclass.tables import Dataset
from rareclass.under_sampling.edited import EditedNearestNeighbours


class NeighbourhoodCleaningRule(Cleaner):
    """Edit the large classes, and drop their rows that outvote a rare row (Laurikkala, 2001).

    No row votes for itself.

    Parameters
    ----------
    edited_nearest_neighbours : EditedNearestNeighbours, optional
        The editing step; by default, a majority vote of `n_neighbors`.
    n_neighbors : int, default=3
    threshold_cleaning : float, default=0.5
        Only classes larger than this multiple of the smallest lose rows for outvoting it.
    sampling_strategy, scale, n_jobs
        See `rareclass.sampling.Cleaner` and `Sampler`, also for the fitted attributes.

    Attributes
    ----------
    classes_to_clean_ : list
        The labels of those classes.
    """

    edited_nearest_neighbours: Any = None
    n_neighbors: NeighborCount = 3
    threshold_cleaning: float = 0.5

    def _doomed(self, data: Dataset, codes: list[int], rng: np.random.Generator) -> np.ndarray:
        # As in imbalanced-learn, a classifier's n_neighbors is the number of voters.
        finder = self._finder("n_neighbors", own=not hasattr(self.n_neighbors, "predict"))
        index = finder.index(self._points(data))
        if self.edited_nearest_neighbours is None:
            editor = EditedNearestNeighbours(kind_sel="mode")
            edited = editor._disputed(self._finder("n_neighbors"), index, data.classes, codes)
        else:
            editor = self._inner("edited_nearest_neighbours", Cleaner)
            edited = np.delete(np.arange(len(data)), editor.plan(data, rng).kept)
        least = check_number(self.threshold_cleaning, "threshold_cleaning")
        large = [code for code in codes if data.counts[code] > least * data.counts[data.minority]]
        self.classes_to_clean_ = data.labels[large].tolist()
        voters = finder.among(index, data.members(data.minority))
        outvoting = voters[commonest(data.classes[voters]) != data.minority].ravel()
        return np.r_[edited, outvoting[np.isin(data.classes[outvoting], large)]]
