import numpy as np

from rareclass.geometry.index import Index
from rareclass.geometry.points import Points
from rareclass.runtime.checks import check_choice
from rareclass.sampling import Cleaner
from rareclass.sampling.neighborhoods import Finder, NeighborCount, commonest
from rareclass.tables import Dataset


class EditedNearestNeighbours(Cleaner):
    """Drop rows whose neighbours disagree with their class (Wilson, 1972).

    Parameters
    ----------
    n_neighbors : int, default=3
    kind_sel : {"all", "mode"}, default="all"
        A row stays if all of its neighbours are of its class, or if its class wins their vote.
    sampling_strategy, scale, n_jobs
        See `rareclass.sampling.Cleaner` and `Sampler`, also for the fitted attributes.
    """

    n_neighbors: NeighborCount = 3
    kind_sel: str = "all"

    def _doomed(self, data: Dataset, codes: list[int], rng: np.random.Generator) -> np.ndarray:
        return self._disputed(self._finder("n_neighbors"), self._points(data), data.classes, codes)

    def _disputed(
        self, finder: Finder, points: Points | Index, classes: np.ndarray, codes: list[int]
    ) -> np.ndarray:
        rows, nearest = finder.mixed(points, classes, codes)
        return rows[self._outvoted(classes[rows], classes[nearest])]

    def _outvoted(self, own: np.ndarray, votes: np.ndarray) -> np.ndarray:
        """Which rows go, given their classes and those of their neighbours."""
        if check_choice(self.kind_sel, "kind_sel", ("all", "mode")) == "all":
            return (votes != own[:, None]).any(axis=1)
        return commonest(votes) != own
