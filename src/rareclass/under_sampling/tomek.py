import numpy as np

from rareclass.geometry.index import Index
from rareclass.geometry.points import Points
from rareclass.sampling import Cleaner
from rareclass.sampling.neighborhoods import Finder
from rareclass.tables import Dataset


class TomekLinks(Cleaner):
    """Drop rows in Tomek links: pairs from two classes that are each other's nearest row.

    Parameters
    ----------
    sampling_strategy, scale, n_jobs
        See `rareclass.sampling.Cleaner` and `Sampler`, also for the fitted attributes.
    """

    def _doomed(self, data: Dataset, codes: list[int], rng: np.random.Generator) -> np.ndarray:
        return linked_rows(self._points(data), data.classes, codes, self.n_jobs)


def linked_rows(
    points: Points, classes: np.ndarray, codes: list[int], n_jobs: int | None
) -> np.ndarray:
    """The rows of these classes that are in a Tomek link."""
    finder, index, counts = Finder(1, None, n_jobs), Index(points, n_jobs), np.bincount(classes)
    # Every link has an end outside any one class, so the largest need not be searched.
    searched = [code for code in np.flatnonzero(counts).tolist() if code != counts.argmax()]
    rows, nearest = finder.mixed(index, classes, searched)
    mutual = finder.among(index, nearest[:, 0])[:, 0] == rows
    ends = np.r_[rows[mutual], nearest[mutual, 0]]
    return ends[np.isin(classes[ends], codes)]
