"""Choose the distance between rows, so that no column's unit decides."""

from dataclasses import dataclass
from typing import Any, NamedTuple, NoReturn, Self

import numpy as np
from scipy import sparse

from rareclass.geometry.points import LARGEST_VALUE, Matrix, Points
from rareclass.runtime.compiled import as_input, kernel
from rareclass.runtime.threads import spans, thread_map

CELLS_PER_BLOCK = 1 << 18


@dataclass(frozen=True)
class Scaler:
    """Column weights and fill values, learnt from training rows.

    A column counts in standard deviations, a two-valued one by its range and a constant one not
    at all. A gap sits at the column's median, or is a level of its own. Sparse input is taken as
    it is, with gaps at zero.
    """

    weights: np.ndarray
    center: np.ndarray
    fills: np.ndarray
    n_levels: np.ndarray

    @classmethod
    def fit(
        cls,
        matrix: Matrix,
        n_levels: np.ndarray,
        *,
        scale: bool = True,
        row_weights: np.ndarray | None = None,
        names: list[Any] | None = None,
        for_new_rows: bool = True,
        n_jobs: int | None = None,
    ) -> Self:
        """Learn from an encoded matrix. Without `for_new_rows`, only its own gaps can be filled."""
        if sparse.issparse(matrix):
            check_finite(matrix, names)
            width = matrix.shape[1]
            return cls(np.ones(width), np.zeros(width), np.where(n_levels, -1, np.nan), n_levels)
        summary = _summarise(matrix, row_weights, n_jobs)
        if not (np.maximum(-summary.low, summary.high) <= LARGEST_VALUE).all():
            _refuse(matrix, names)
        scaler = cls.of(summary, n_levels, scale)
        for column in np.flatnonzero((n_levels == 0) & (summary.has_gaps | for_new_rows)):
            scaler.fills[column] = median(matrix[:, column], row_weights)
        if not (for_new_rows or summary.has_gaps.any()):
            scaler.fills[:] = np.nan
        return scaler

    @classmethod
    def of(cls, summary: "Summary", n_levels: np.ndarray, scale: bool) -> Self:
        """The scaler of columns with these statistics, less the fills of the numeric ones."""
        width, numeric = len(n_levels), n_levels == 0
        weights, center = np.ones(width), np.zeros(width)
        if scale:
            spread = np.where(summary.two_valued, summary.high - summary.low, summary.deviation)
            varies = (summary.high > summary.low) & (spread > 0)
            weights[numeric] = np.divide(1, spread, out=np.zeros(width), where=varies)[numeric]
            center[numeric] = summary.mean[numeric]
        return cls(weights, center, np.where(numeric, np.nan, -1), n_levels)

    def points(self, matrix: Matrix) -> Points:
        if sparse.issparse(matrix):
            if np.isnan(matrix.data).any():
                matrix = matrix.copy()
                matrix.data[np.isnan(matrix.data)] = 0
            return Points.raw(matrix)
        if not np.isnan(self.fills).all() and (gaps := np.isnan(matrix)).any():
            matrix = np.where(gaps, self.fills, matrix)
        return Points(matrix, self.weights, self.center, self.n_levels)


def check_finite(matrix: Matrix, names: list[Any] | None = None) -> None:
    """Refuse an encoded matrix that holds an infinity or a value too large to square."""
    values = matrix.data if sparse.issparse(matrix) else matrix
    low = np.fmin.reduce(values, axis=None, initial=0)
    high = np.fmax.reduce(values, axis=None, initial=0)
    if max(-float(low), float(high)) > LARGEST_VALUE:
        _refuse(matrix, names)


def column_deviations(matrix: Matrix, names: list[Any] | None = None) -> np.ndarray:
    """Each column's standard deviation over its known values."""
    check_finite(matrix, names)
    if not sparse.issparse(matrix):
        summary = _summarise(matrix, None, 1)
        return np.where(summary.high > summary.low, summary.deviation, 0)
    matrix = matrix.astype(np.float64)
    return np.sqrt(np.fmax((matrix * matrix).mean(axis=0) - matrix.mean(axis=0) ** 2, 0))


def _refuse(matrix: Matrix, names: list[Any] | None) -> NoReturn:
    rows, columns = (abs(matrix).astype(np.float64) > LARGEST_VALUE).nonzero()
    row, column = rows[0], columns[0]
    raise ValueError(
        f"Column {repr(names[column]) if names else column} holds {matrix[row, column]} at row "
        f"{row} counting from 0 ({len(rows)} such cells in all). An infinity, or a value beyond "
        f"{LARGEST_VALUE:g}, cannot be compared: replace it by a number or a missing value."
    )


def median(values: np.ndarray, row_weights: np.ndarray | None) -> float:
    present = ~np.isnan(values) if row_weights is None else ~np.isnan(values) & (row_weights > 0)
    values = values[present].astype(np.float64)
    if len(values) == 0:
        return 0.0
    if row_weights is None or np.ptp(row_weights) == 0:
        values.sort()  # several times as quick as np.median
        return float(values[(len(values) - 1) // 2] + values[len(values) // 2]) / 2
    order = np.argsort(values)
    running = np.cumsum(row_weights[present][order])
    middle = running.searchsorted(running[-1] / 2), running.searchsorted(running[-1] / 2, "right")
    return float(values[order.take(middle, mode="clip")].mean())


class Summary(NamedTuple):
    """Each column's statistics over its known values."""

    mean: np.ndarray
    deviation: np.ndarray
    low: np.ndarray
    high: np.ndarray
    two_valued: np.ndarray
    has_gaps: np.ndarray

    @classmethod
    def of(cls, blocks: list[np.ndarray]) -> "Summary":
        """Merge the `block_sums` of some blocks of rows."""
        weight, means, squares, lows, highs, inner, gaps = np.stack(blocks, axis=1)
        low, high, total = lows.min(axis=0), highs.max(axis=0), weight.sum(axis=0)
        total[total == 0] = 1
        with np.errstate(invalid="ignore", over="ignore"):  # infinities are refused by the caller
            mean = (weight * means).sum(axis=0) / total
            variance = (squares + weight * (means - mean) ** 2).sum(axis=0) / total
        between = (inner > 0) | ((low < lows) & (lows < high)) | ((low < highs) & (highs < high))
        return cls(mean, np.sqrt(variance), low, high, ~between.any(axis=0), gaps.any(axis=0))


def block_sums(block: np.ndarray, row_weights: np.ndarray | None = None) -> np.ndarray:
    sums = np.zeros((7, block.shape[1]))
    weights = np.ones(len(block)) if row_weights is None else row_weights
    _block_sums(as_input(block), as_input(weights), *sums)
    return sums


def _summarise(matrix: np.ndarray, row_weights: np.ndarray | None, n_jobs: int | None) -> Summary:
    """The same for any layout or thread count."""

    def summarise_block(rows: slice) -> np.ndarray:
        return block_sums(matrix[rows], None if row_weights is None else row_weights[rows])

    blocks = spans(len(matrix), max(64, CELLS_PER_BLOCK // matrix.shape[1]))
    return Summary.of(thread_map(summarise_block, blocks, n_jobs if len(blocks) > 3 else 1))


@kernel(_nrt=False)
def _block_sums(
    block: np.ndarray,
    row_weights: np.ndarray,
    weight: np.ndarray,
    mean: np.ndarray,
    squares: np.ndarray,
    low: np.ndarray,
    high: np.ndarray,
    inner: np.ndarray,
    gaps: np.ndarray,
) -> None:
    width = block.shape[1]
    for column in range(width):
        low[column], high[column] = np.inf, -np.inf
    for row in range(len(block)):
        share = row_weights[row]
        for column in range(width if share else 0):
            value = np.float64(block[row, column])
            known = value == value
            weight[column] += share if known else 0.0
            mean[column] += share * value if known else 0.0
            low[column] = value if value < low[column] else low[column]
            high[column] = value if value > high[column] else high[column]
    for column in range(width):
        mean[column] = mean[column] / weight[column] if weight[column] else 0.0
    for row in range(len(block)):
        share = row_weights[row]
        for column in range(width):
            value = np.float64(block[row, column])
            known, step = value == value, value - mean[column]
            squares[column] += share * step * step if known else 0.0
            inner[column] += share if (low[column] < value) & (value < high[column]) else 0.0
            gaps[column] += 0.0 if known else 1.0
