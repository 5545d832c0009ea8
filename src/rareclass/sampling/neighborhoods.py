"""The neighbour questions that samplers ask."""

import numpy as np

from rareclass.geometry.neighbors import neighbors_among
from rareclass.geometry.points import Points
from rareclass.runtime.checks import check_count


def partners(points: Points, k_neighbors: int, n_jobs: int | None) -> np.ndarray:
    """Each row's k nearest others, or as many as there are. A lone row partners itself."""
    k = check_count(k_neighbors, "k_neighbors")
    if len(points) == 1:
        return np.zeros((1, 1), np.intp)
    return neighbors_among(points, k, n_jobs).indices
