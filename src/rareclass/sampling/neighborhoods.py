"""The neighbour questions that samplers ask, of the engine or of a user's estimator."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import clone

from rareclass.geometry.index import MOST_NEIGHBORS, Index
from rareclass.geometry.mixed import mixed_neighborhoods
from rareclass.geometry.neighbors import farthest_distances, neighbors_among, neighbors_of
from rareclass.geometry.points import Points
from rareclass.runtime.checks import check_count
from rareclass.sampling.estimators import model_input

NeighborCount = Any  # a number, or an estimator with `n_neighbors` and `kneighbors`


@dataclass(frozen=True)
class Finder:
    """Finds k neighbours, or as many as there are."""

    k: int
    estimator: Any
    n_jobs: int | None

    @classmethod
    def of(cls, wanted: NeighborCount, name: str, n_jobs: int | None, *, own: int = 1) -> Self:
        """Read a parameter. An estimator's `n_neighbors` counts the row itself `own` times."""
        if not hasattr(wanted, "kneighbors"):
            k, estimator = check_count(wanted, name), None
        else:
            k = check_count(wanted.n_neighbors, f"{name}.n_neighbors", least=1 + own) - own
            estimator = None if _is_euclidean(wanted) else wanted
        if k > MOST_NEIGHBORS:
            raise ValueError(
                f"{name} is {k:,}, but a search finds at most {MOST_NEIGHBORS:,} neighbours. "
                "Ask for fewer."
            )
        return cls(k, estimator, n_jobs)

    def index(self, points: Points) -> Points | Index:
        """The points, prepared for several questions."""
        return points if self.estimator is not None else Index(points, self.n_jobs)

    def among(self, points: Points | Index, rows: np.ndarray | None = None) -> np.ndarray:
        """The nearest other rows of each row, or of `rows`. A lone row is its own neighbour."""
        everyone = points.points if isinstance(points, Index) else points
        asking = np.arange(len(everyone)) if rows is None else rows
        if len(everyone) == 1 or len(asking) == 0:
            return np.zeros((len(asking), 1), np.intp)
        if self.estimator is None:
            return neighbors_among(points, self.k, self.n_jobs, rows=rows).indices
        listed = self._ask_estimator(everyone[asking], everyone, self.k + 1)[1]
        others_first = np.argsort(listed == asking[:, None], axis=1, kind="stable")
        return np.take_along_axis(listed, others_first[:, :-1], axis=1)

    def around(self, queries: Points, points: Points) -> tuple[np.ndarray, np.ndarray]:
        """The distances and positions of the rows nearest to each query."""
        if self.estimator is None:
            return neighbors_of(queries, points, self.k, self.n_jobs)[:2]
        return self._ask_estimator(queries, points, self.k)

    def farthest(self, queries: Points, points: Points) -> np.ndarray:
        """The distances from each query to the k rows that are farthest from it."""
        if self.estimator is None:
            return farthest_distances(queries, points, self.k, self.n_jobs)
        return self._ask_estimator(queries, points, len(points))[0][:, -self.k :]

    def mixed(
        self, points: Points | Index, classes: np.ndarray, codes: list[int]
    ) -> tuple[np.ndarray, np.ndarray]:
        """The rows of these classes that have a neighbour of another, and their neighbours."""
        if self.estimator is None:
            index = points if isinstance(points, Index) else Index(points, self.n_jobs)
            return mixed_neighborhoods(index, classes, codes, self.k)
        rows = np.flatnonzero(np.isin(classes, codes))
        nearest = self.among(points, rows)
        is_mixed = (classes[nearest] != classes[rows, None]).any(axis=1)
        return rows[is_mixed], nearest[is_mixed]

    def classify(self, queries: Points, points: Points, classes: np.ndarray) -> np.ndarray:
        """The class that each query's neighbours vote for."""
        if not hasattr(self.estimator, "predict"):
            return commonest(classes[self.around(queries, points)[1]])
        model = clone(self.estimator).set_params(n_neighbors=min(self.k, len(points)))
        return model.fit(model_input(points), classes).predict(model_input(queries))

    def _ask_estimator(self, queries: Points, points: Points, k: int) -> tuple[Any, np.ndarray]:
        # The labels are for classifiers, whose neighbours do not depend on them.
        model = clone(self.estimator).fit(model_input(points), np.zeros(len(points), int))
        return model.kneighbors(model_input(queries), min(k, len(points)))


def commonest(votes: np.ndarray) -> np.ndarray:
    """Each row's most frequent value; of equally frequent ones, the smallest."""
    if votes.shape[1] == 1:
        return votes[:, 0]
    votes = np.sort(votes, axis=1)
    return votes[np.arange(len(votes)), support(votes).argmax(axis=1)]


def support(votes: np.ndarray) -> np.ndarray:
    """For each vote, how many in its row are the same."""
    return sum((votes == votes[:, [voter]] for voter in range(votes.shape[1])), np.zeros((), int))


def _is_euclidean(estimator: Any) -> bool:
    """Whether the engine gives the answers that this scikit-learn estimator would."""
    if not type(estimator).__module__.startswith("sklearn.neighbors"):
        return False
    settings = estimator.get_params()
    metric = settings["metric"]
    return (
        (metric in ("euclidean", "l2") or (metric == "minkowski" and settings["p"] == 2))
        and not settings["metric_params"]
        and settings.get("weights", "uniform") == "uniform"
    )
