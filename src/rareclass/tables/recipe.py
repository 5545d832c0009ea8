"""Which rows make up an output table, and the arithmetic of the synthetic ones."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from scipy import sparse

from rareclass.geometry.points import Matrix, take_rows
from rareclass.runtime.compiled import as_input, kernel
from rareclass.runtime.threads import spans, thread_map
from rareclass.tables.votes import only_columns, sparse_modes

CELLS_WORTH_THREADS = 1 << 20
CELLS_IN_CACHE = 1 << 16


@dataclass(frozen=True, eq=False)
class Recipe:
    """The input rows at `kept`, followed by one new row for each pair of `parents`.

    Attributes
    ----------
    kept : ndarray of shape (n_kept,)
        Input positions of the real rows, ascending.
    parents : ndarray of shape (n_new, 2)
        Input positions. A new row has its first parent's label and weight.
    gaps : ndarray of shape (n_new,)
        How far the new row lies from its first parent towards its second.
    dithers : ndarray of shape (n_new,)
        Uniform on [0, 1), and added before rounding down, so that rounding has no bias. What
        cannot be blended comes from the second parent if gap plus dither reaches 1.
    offsets : matrix of shape (n_new, n_columns), optional
        Added to the numeric columns, in their own units (times in seconds).
    donors : ndarray of shape (n_new, n_nominal_columns), optional
        The input row that gives each nominal column its value.
    voters, voted : sparse matrix of shape (n_new, n_rows) and mask of columns, optional
        For sparse input, in place of `donors`: the input rows whose commonest value a new row
        takes in those columns.
    """

    kept: np.ndarray
    parents: np.ndarray = field(default_factory=lambda: np.empty((0, 2), np.intp))
    gaps: np.ndarray = field(default_factory=lambda: np.empty(0))
    dithers: np.ndarray = field(default_factory=lambda: np.empty(0))
    offsets: Matrix | None = None
    donors: np.ndarray | None = None
    voters: Matrix | None = None
    voted: np.ndarray | None = None

    def __len__(self) -> int:
        return len(self.kept) + len(self.parents)

    @property
    def origins(self) -> np.ndarray:
        """For each output row, the input row whose label it has."""
        return np.concatenate([self.kept, self.parents[:, 0]]) if len(self.parents) else self.kept

    @property
    def only_copies(self) -> bool:
        """Whether every output row is an input row."""
        extras = (self.offsets, self.donors, self.voters)
        return all(extra is None for extra in extras) and not self.gaps.any()

    def drawn_parents(self) -> np.ndarray:
        """For each new row, the parent that gives it what cannot be blended."""
        return np.where(self.gaps + self.dithers < 1, self.parents[:, 0], self.parents[:, 1])


class Blender:
    """Follows a recipe on arrays."""

    def __init__(self, recipe: Recipe, nominal: np.ndarray, n_jobs: int | None) -> None:
        self.recipe, self.nominal, self.n_jobs = recipe, nominal, n_jobs
        self.n_kept = len(recipe.kept)
        self.parents = as_input(recipe.parents, np.intp)
        self.gaps, self.dithers = as_input(recipe.gaps, float), as_input(recipe.dithers, float)

    @cached_property
    def _sources(self) -> np.ndarray:
        return np.concatenate([self.recipe.kept, self.recipe.drawn_parents()])

    def sources(self, column: int | np.integer) -> np.ndarray:
        """For each output row, the input row whose value or gap it takes in this column."""
        if self.recipe.donors is None or not self.nominal[column]:
            return self._sources
        donors = self.recipe.donors[:, np.count_nonzero(self.nominal[:column])]
        return np.concatenate([self.recipe.kept, donors])

    def matrix(self, values: Matrix) -> Matrix:
        """All output rows of a matrix of numbers, in its own dtype and layout."""
        if sparse.issparse(values):
            return self._sparse_matrix(values)
        out = np.empty_like(values, shape=(len(self.recipe), values.shape[1]))
        offsets = self.recipe.offsets
        threads = self.n_jobs if out.size > CELLS_WORTH_THREADS else 1
        if values.flags.c_contiguous:
            parts = spans(len(out), CELLS_IN_CACHE // values.shape[1])
            thread_map(lambda rows: self._fill(values, offsets, out, rows), parts, threads)
        else:
            out = np.asfortranarray(out)

            def fill_column(column: int) -> None:
                one = slice(column, column + 1)
                shift = None if offsets is None else offsets[:, one]
                self._fill(values[:, one], shift, out[:, one], slice(0, len(out)))

            thread_map(fill_column, range(values.shape[1]), threads)
        for column in np.flatnonzero(self.nominal).tolist():
            out[:, column] = values[self.sources(column), column]
        return out

    def column(
        self, column: int, values: np.ndarray, missing: np.ndarray | None, unit: float
    ) -> np.ndarray:
        """All output rows of one numeric column."""
        out = np.empty(len(self.recipe), values.dtype)
        offsets = self.recipe.offsets
        shift = None if offsets is None else offsets[:, [column]] / unit
        if sparse.issparse(shift):
            shift = shift.toarray()  # type: ignore[union-attr]
        self._fill(values[:, None], shift, out[:, None], slice(0, len(out)))
        if missing is not None and missing.any():
            gapped = self.n_kept + np.flatnonzero(missing[self.parents].any(axis=1))
            out[gapped] = values[self.sources(column)[gapped]]
        return out

    def _fill(
        self, values: np.ndarray, offsets: np.ndarray | None, out: np.ndarray, rows: slice
    ) -> None:
        kept = self.recipe.kept[rows]
        out, new_out = out[rows][: len(kept)], out[rows][len(kept) :]
        if len(kept) and kept[-1] - kept[0] == len(kept) - 1:
            out[:] = values[kept[0] : kept[-1] + 1]
        else:
            out[:] = take_rows(values, kept)
        if len(new_out) == 0:
            return
        new = slice(rows.stop - self.n_kept - len(new_out), rows.stop - self.n_kept)
        shift = as_input(np.empty((0, 0)) if offsets is None else offsets[new], float)
        working = _working_dtype(values.dtype)
        result = new_out if working == values.dtype else np.empty(new_out.shape, working)
        how = (self.parents[new], self.gaps[new], self.dithers[new], shift)
        if working.kind == "f":
            _blend_reals(as_input(values, working), *how, result)
        else:
            low, high = (np.uint64(limit % 2**64) for limit in _limits(values.dtype))
            _blend_wholes(as_input(values, working), *how, low, high, result)
        if result is not new_out:
            new_out[:] = result

    def _sparse_matrix(self, values: Matrix) -> Matrix:
        recipe, is_whole = self.recipe, values.dtype.kind != "f"
        keys = self.parents @ [values.shape[0], 1]
        _, firsts, pair = np.unique(keys, return_index=True, return_inverse=True)
        # As real and imaginary parts, two parents share one pattern of non-zeros.
        real, imaginary = (values[parent].astype(complex) for parent in self.parents[firsts].T)
        imaginary.data.imag, imaginary.data.real = imaginary.data.real.copy(), 0
        new = (real + imaginary)[pair]
        start, end, lengths = new.data.real, new.data.imag, np.diff(new.indptr)
        steps = (end - start) * np.repeat(self.gaps, lengths)
        new.data = start + (self._rounded(steps, lengths) if is_whole else steps)
        if (gapped := np.isnan(steps)).any():
            drawn = np.where(np.repeat(self.gaps + self.dithers < 1, lengths), start, end)
            new.data[gapped] = drawn[gapped]
        if recipe.offsets is not None:
            offsets = sparse.csr_array(recipe.offsets, copy=True)
            if is_whole:
                offsets.data = self._rounded(offsets.data, np.diff(offsets.indptr))
            new = new + offsets
        if is_whole:
            new.data = new.data.clip(*_limits(values.dtype))
        new = new.astype(values.dtype, copy=False)
        new.eliminate_zeros()
        if recipe.voters is not None and recipe.voted is not None:
            # Rows with the same first parent have the same voters.
            _, firsts, seed = np.unique(self.parents[:, 0], return_index=True, return_inverse=True)
            modes = sparse_modes(only_columns(values, recipe.voted), recipe.voters[firsts])
            new = only_columns(new, ~recipe.voted) + modes[seed]
        kept = values if self.n_kept == values.shape[0] else values[recipe.kept]
        return sparse.vstack([kept, new], format="csr")

    def _rounded(self, steps: np.ndarray, row_lengths: np.ndarray) -> np.ndarray:
        return np.sign(steps) * np.floor(np.abs(steps) + np.repeat(self.dithers, row_lengths))


def _working_dtype(dtype: np.dtype) -> np.dtype:
    """The nearest dtype that Numba has arithmetic for."""
    if dtype.kind == "f":
        return np.dtype(np.float32 if dtype.itemsize <= 4 else np.float64)
    return np.dtype(np.uint8) if dtype.kind == "b" else dtype.newbyteorder("=")


def _limits(dtype: np.dtype) -> tuple[int, int]:
    return (0, 1) if dtype.kind == "b" else (np.iinfo(dtype).min, np.iinfo(dtype).max)


@kernel(_nrt=False)
def _blend_reals(
    values: np.ndarray,
    parents: np.ndarray,
    gaps: np.ndarray,
    dithers: np.ndarray,
    offsets: np.ndarray,
    out: np.ndarray,
) -> None:
    for column in range(out.shape[1]):
        for row in range(len(out)):
            start = np.float64(values[np.uintp(parents[row, 0]), column])
            end = np.float64(values[np.uintp(parents[row, 1]), column])
            value = start + gaps[row] * (end - start)
            if value != value:
                value = start if gaps[row] + dithers[row] < 1 else end
            out[row, column] = value + offsets[row, column] if len(offsets) else value


@kernel(_nrt=False)
def _blend_wholes(
    values: np.ndarray,
    parents: np.ndarray,
    gaps: np.ndarray,
    dithers: np.ndarray,
    offsets: np.ndarray,
    low: np.uint64,
    high: np.uint64,
    out: np.ndarray,
) -> None:
    """Differences are taken modulo 2**64, which is exact for every integer dtype."""
    longest = np.nextafter(2.0**64, 0.0)
    for column in range(out.shape[1]):
        for row in range(len(out)):
            first, second = np.uintp(parents[row, 0]), np.uintp(parents[row, 1])
            sign = 1.0 if values[second, column] >= values[first, column] else -1.0
            start, end = np.uint64(values[first, column]), np.uint64(values[second, column])
            step = np.float64(end - start if sign > 0 else start - end) * gaps[row]
            if len(offsets):
                step += sign * offsets[row, column]
            # Rounding along the way to the second parent keeps one-hot columns one-hot.
            step = sign * np.floor(step + dithers[row])
            size = np.uint64(min(abs(step), longest))
            up, down = start + min(size, high - start), start - min(size, start - low)
            out[row, column] = up if step > 0 else down
