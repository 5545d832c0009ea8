from collections.abc import Iterator
from dataclasses import replace
from itertools import repeat

import numpy as np

from rareclass.runtime.checks import check_count
from rareclass.sampling.kinds import survivors
from rareclass.sampling.neighborhoods import Finder
from rareclass.sampling.targets import classes_to_clean
from rareclass.tables import Dataset
from rareclass.under_sampling.edited import EditedNearestNeighbours


class _EditingInRounds(EditedNearestNeighbours):
    def _edit(self, data: Dataset, finders: Iterator[Finder]) -> Iterator[tuple[np.ndarray, bool]]:
        """After each round, the rows left and whether a class has become the new smallest."""
        kept = np.arange(len(data))
        points = self._points(data)
        left, index = data.with_rows(points.values, kept), None
        for finder in finders:
            index = index or finder.index(points.with_values(left.matrix))
            codes = classes_to_clean(self.sampling_strategy, left)
            staying = survivors(left.classes, self._disputed(finder, index, left.classes, codes))
            if len(staying) < len(kept):
                kept, index = kept[staying], None
                left = data.with_rows(points[kept].values, kept)
            shrunk = (left.counts < data.counts[data.minority]) & (data.counts > 0)
            shrunk[data.minority] = False
            yield kept, bool(shrunk.any())


class RepeatedEditedNearestNeighbours(_EditingInRounds):
    """Edit until nothing changes, or a class becomes smaller than the smallest (Tomek, 1976).

    Parameters
    ----------
    n_neighbors, kind_sel
        See `EditedNearestNeighbours`.
    max_iter : int, default=100
        The most rounds.
    sampling_strategy, scale, n_jobs
        See `rareclass.sampling.Cleaner` and `Sampler`, also for the fitted attributes.

    Attributes
    ----------
    n_iter_ : int
        The rounds run.
    """

    max_iter: int = 100

    def _doomed(self, data: Dataset, codes: list[int], rng: np.random.Generator) -> np.ndarray:
        finders = repeat(self._finder("n_neighbors"), check_count(self.max_iter, "max_iter"))
        size, self.n_iter_ = len(data), 0
        for kept, overtaken in self._edit(data, finders):
            self.n_iter_ += 1
            if overtaken or len(kept) == size:
                break
            size = len(kept)
        return np.delete(np.arange(len(data)), kept)


class AllKNN(_EditingInRounds):
    """Edit with 1 neighbour, then with 2, and so on (Tomek, 1976).

    Parameters
    ----------
    n_neighbors, kind_sel
        See `EditedNearestNeighbours`; the last round has `n_neighbors`.
    allow_minority : bool, default=False
        Whether to go on once a class has become smaller than the smallest.
    sampling_strategy, scale, n_jobs
        See `rareclass.sampling.Cleaner` and `Sampler`, also for the fitted attributes.
    """

    allow_minority: bool = False

    def _doomed(self, data: Dataset, codes: list[int], rng: np.random.Generator) -> np.ndarray:
        last = self._finder("n_neighbors")
        finders = (replace(last, k=k) for k in range(1, last.k + 1))
        for kept, overtaken in self._edit(data, finders):  # noqa: B007
            if overtaken and not self.allow_minority:
                break
        return np.delete(np.arange(len(data)), kept)
