"""Solve an SVM's dual problem by sequential minimal optimisation, for a kernel with diagonal 1.

Pairs are chosen by second-order gain (Fan, Chen and Lin, 2005). No call into compiled code lasts
long, so Ctrl-C is heard.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from rareclass.runtime.compiled import as_input, kernel

TOLERANCE = 1e-3
WORKING_ROWS = 256  # their kernel matrix stays in the cache
STEPS_PER_ROW = 20
FLAT = 2 + 1e-12  # two diagonal values, and a little curvature between equal rows


class Dual(NamedTuple):
    """Each row's signed multiplier, its bounds, and its target of ±1 less the kernel's sum."""

    coef: np.ndarray
    low: np.ndarray
    high: np.ndarray
    residuals: np.ndarray

    @classmethod
    def start(cls, positive: np.ndarray, penalties: np.ndarray) -> "Dual":
        low, high = np.where(positive, 0.0, -penalties), np.where(positive, penalties, 0.0)
        return cls(np.zeros(len(positive)), low, high, np.where(positive, 1.0, -1.0))

    def take(self, rows: np.ndarray) -> "Dual":
        return Dual._make(array[rows] for array in self)

    @property
    def intercept(self) -> float:
        if len(free := self._free()):
            return float(self.residuals[free].mean())
        rising, falling = self._pulls()
        return float(rising.max() - falling.max()) / 2

    def solve(self, matrix: np.ndarray) -> "Dual":
        """In place, given the whole kernel matrix."""
        while not _take_steps(self, as_input(matrix), TOLERANCE, STEPS_PER_ROW * len(matrix)):
            pass
        return self

    def solve_in_parts(
        self,
        matrix_of: Callable[[np.ndarray], np.ndarray],
        sums_of: Callable[[np.ndarray, np.ndarray], np.ndarray],
    ) -> "Dual":
        """In place, by solving again and again for the rows that are furthest from the optimum.

        `matrix_of` gives some rows' kernel matrix, and `sums_of` every row's sum of kernel values
        at some rows, under the given weights.
        """
        if len(self.coef) <= 2 * WORKING_ROWS:
            return self.solve(matrix_of(np.arange(len(self.coef))))
        rng = np.random.default_rng(0)
        while True:
            rising, falling = self._pulls()
            if (gap := rising.max() + falling.max()) < TOLERANCE:
                return self
            # Rows between their bounds come along, as they must move to make room for the others.
            free = rng.permutation(self._free())[:WORKING_ROWS]
            worst = [np.argsort(-pulls)[: WORKING_ROWS // 2] for pulls in (rising, falling)]
            rows = np.unique(np.concatenate([free, *worst]))
            part, tolerance = self.take(rows), max(TOLERANCE / 2, gap / 10)
            _take_steps(part, as_input(matrix_of(rows)), tolerance, STEPS_PER_ROW * len(rows))
            change, self.coef[rows] = part.coef - self.coef[rows], part.coef
            self.residuals[:] -= sums_of(rows[change != 0], change[change != 0])

    def _free(self) -> np.ndarray:
        return np.flatnonzero((self.low < self.coef) & (self.coef < self.high))

    def _pulls(self) -> tuple[np.ndarray, np.ndarray]:
        """How much each multiplier gains by rising, and by falling, where its bounds allow."""
        coef, low, high, residuals = self
        return np.where(coef < high, residuals, -np.inf), np.where(coef > low, -residuals, -np.inf)


@kernel(_nrt=False)
def _take_steps(dual: Dual, matrix: np.ndarray, tolerance: float, n_steps: int) -> bool:
    """Move weight from one multiplier to another, at most so often. True once no pair gains."""
    coef, low, high, residuals = dual
    for _ in range(n_steps):
        i, j, top, bottom, best = 0, 0, -np.inf, np.inf, 0.0
        for row in range(len(coef)):
            pull = residuals[row] if coef[row] < high[row] else -np.inf
            if pull > top + 1e-12:  # so that rounding breaks no tie
                i, top = row, pull
        for row in range(len(coef)):
            pull = residuals[row] if coef[row] > low[row] else top
            bottom = pull if pull < bottom else bottom
            lead, curvature = top - pull, FLAT - 2 * matrix[i, row]
            if lead * abs(lead) > best * curvature:
                j, best = row, lead * lead / curvature * (1 + 1e-9)
        if top - bottom < tolerance:
            return True
        step = (top - residuals[j]) / (FLAT - 2 * matrix[i, j])
        rise, fall = high[i] - coef[i], coef[j] - low[j]
        step = rise if rise < step else step
        step = fall if fall < step else step
        coef[i] = high[i] if rise <= step * (1 + 1e-12) else coef[i] + step
        coef[j] = low[j] if fall <= step * (1 + 1e-12) else coef[j] - step
        for row in range(len(coef)):
            residuals[row] -= step * (matrix[i, row] - matrix[j, row])
    return False
