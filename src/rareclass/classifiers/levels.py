"""Coordinates of rows in which every level of a category stays apart from the others."""

from dataclasses import replace

import numpy as np

from rareclass.geometry.points import MOST_INDICATORS, Matrix, Points


def many_levelled(n_levels: np.ndarray) -> np.ndarray:
    """A mask of the columns with too many levels for dense indicators."""
    return n_levels + 2 > MOST_INDICATORS


def coordinates_and_codes(points: Points) -> tuple[Matrix, np.ndarray]:
    """The coordinates of all columns but the many-levelled, and a row of codes for each such."""
    many = many_levelled(points.n_levels)
    if not many.any():
        return points.coordinates(None), np.empty((0, len(points)), np.int32)
    few = ~many
    others = Points(
        points.values[:, few], points.weights[few], points.center[few], points.n_levels[few]
    )
    return others.coordinates(None), points.values[:, many].T.astype(np.int32, order="C")


def local_coordinates(points: Points) -> Matrix:
    """Coordinates from the first row's numbers, since an offset would cancel digits."""
    if not points.is_sparse:
        points = replace(points, center=points.values[0].astype(np.float64))
    return points.coordinates(None)
