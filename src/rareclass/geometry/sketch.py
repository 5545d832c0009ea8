"""A float32 picture of points in which no distance is longer than the true one."""

from typing import NamedTuple

import numpy as np

from rareclass.geometry.points import Points, squared_norms
from rareclass.runtime.blas import serial_blas

SAMPLE_ROWS = 2048
LARGEST = 2.0**55  # squares stay finite in float32; clipping only shortens distances


class Sketch(NamedTuple):
    coordinates: np.ndarray
    slack: np.ndarray  # bounds the rounding in a row's distance to any row near it


class Sketcher:
    """Centres points and turns them onto their principal axes, where boxes fit them best.

    The choice of axes changes only the speed of a search, so a sample of rows makes it.
    """

    def __init__(self, points: Points, rows: np.ndarray, turn: bool) -> None:
        n_nominal = int(points.nominal.sum())
        self.max_levels = min(max(2, 128 // max(1, n_nominal)), 16)
        some = rows[:: -(-len(rows) // SAMPLE_ROWS)]
        few = points[some[:: -(-len(some) // 63)]].coordinates(self.max_levels)
        self.origin = np.sort(few, axis=0)[len(few) // 2]  # a median, which outliers do not move
        self.magnification = 2.0**20 / max(np.abs(few - self.origin).max(), 1e-100)
        self.width = few.shape[1]
        self.axes = None
        if turn and len(some) > 1000 and 1 < self.width <= 512:
            sample = points[some].coordinates(self.max_levels)
            sample -= sample.mean(axis=0)
            with serial_blas():
                axes = np.linalg.eigh(sample.T @ sample)[1]
            self.axes = np.ascontiguousarray(axes[:, ::-1])

    def __call__(self, points: Points) -> Sketch:
        exact = points.coordinates(self.max_levels)
        exact -= self.origin
        lengths = np.sqrt(squared_norms(exact))
        # Float32 rounds what is left, and float64 has rounded what was taken away.
        rounding = lengths * 2.0**-22 + np.abs(self.origin).sum() * 2.0**-50
        if self.axes is not None:
            exact = exact @ self.axes
        exact *= self.magnification
        if lengths.max() * self.magnification > LARGEST:
            exact = exact.clip(-LARGEST, LARGEST)
        return Sketch(exact.astype(np.float32, order="C"), rounding * self.magnification + 1e-18)
