"""Use an estimator that the user has put in place of a built-in step."""

from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.base import clone

from rareclass.geometry.points import Matrix, Points, with_short_indices


def seeded(estimator: Any, rng: np.random.Generator) -> Any:
    """A copy in which every `random_state` that was None is drawn from `rng`."""
    copy = clone(estimator)
    settings = copy.get_params()
    unset = [k for k in sorted(settings) if k.endswith("random_state") and settings[k] is None]
    return copy.set_params(**{key: int(rng.integers(2**31 - 1)) for key in unset})


def model_input(points: Points, centered: bool = False) -> Matrix:
    """Coordinates for any scikit-learn estimator, with the 32-bit sparse indices that some need.

    Unless they are centred, counts and flags keep their zeros and signs.
    """
    if not centered:
        points = replace(points, center=np.zeros_like(points.center))
    return with_short_indices(points.coordinates(None))


def fit_clusterer(estimator: Any, points: Points, rng: np.random.Generator, **settings: Any) -> Any:
    if "n_clusters" not in getattr(estimator, "get_params", dict)():
        raise ValueError(f"Give a clusterer with n_clusters, such as KMeans, not {estimator!r}.")
    return seeded(estimator, rng).set_params(**settings).fit(model_input(points))
