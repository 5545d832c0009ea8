"""A float32 picture of points in which no distance is longer than the true one."""

from contextlib import nullcontext
from typing import NamedTuple

import numpy as np

from rareclass.geometry.points import Points
from rareclass.runtime.blas import serial_blas
from rareclass.runtime.threads import spans, thread_map

SAMPLE_ROWS = 2048
CELLS_PER_TASK = 1 << 17
LARGEST = 2.0**55  # squares stay finite in float32; clipping only shortens distances


class Sketch(NamedTuple):
    coordinates: np.ndarray
    slack: np.ndarray  # bounds the rounding in a row's distance to any row near it


class Sketcher:
    """Centres points and turns them onto their principal axes, where boxes fit them best.

    The choice of axes changes only the speed of a search, so a sample of rows makes it.
    """

    def __init__(self, points: Points, rows: np.ndarray) -> None:
        n_nominal = int(points.nominal.sum())
        self.max_levels = min(max(2, 128 // max(1, n_nominal)), 16)
        sample = points[rows[:: -(-len(rows) // SAMPLE_ROWS)]].coordinates(self.max_levels)
        few = sample[:: -(-len(sample) // 63)]
        self.origin = np.sort(few, axis=0)[len(few) // 2]  # a median, which outliers do not move
        self.magnification = 2.0**20 / max(np.abs(few - self.origin).max(), 1e-100)
        self.width = sample.shape[1]
        self.axes = None
        if len(sample) > 1000 and 1 < self.width <= 512:
            sample -= sample.mean(axis=0)
            with serial_blas():
                axes = np.linalg.eigh(sample.T @ sample)[1]
            self.axes = np.ascontiguousarray(axes[:, ::-1])

    def __call__(self, points: Points, rows: np.ndarray, n_jobs: int | None) -> Sketch:
        sketch = Sketch(np.empty((len(rows), self.width), np.float32), np.empty(len(rows)))

        def fill(part: slice) -> None:
            exact = points[rows[part]].coordinates(self.max_levels)
            exact -= self.origin
            lengths = np.sqrt(np.einsum("ij,ij->i", exact, exact))
            # Float32 rounds what is left, and float64 has rounded what was taken away.
            rounding = lengths * 2.0**-22 + np.abs(self.origin).sum() * 2.0**-50
            sketch.slack[part] = rounding * self.magnification + 1e-18
            if self.axes is not None:
                exact = exact @ self.axes
            exact *= self.magnification
            if lengths.max() * self.magnification > LARGEST:
                exact = exact.clip(-LARGEST, LARGEST)
            sketch.coordinates[part] = exact

        with nullcontext() if self.axes is None else serial_blas():
            thread_map(fill, spans(len(rows), CELLS_PER_TASK // self.width), n_jobs)
        return sketch
