"""The one interface to users' tables, and its NumPy and SciPy forms."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from scipy import sparse

from rareclass.geometry.points import Matrix, take_rows
from rareclass.runtime.threads import thread_map
from rareclass.tables.columns import Column, read_array
from rareclass.tables.recipe import CELLS_WORTH_THREADS, Blender, Recipe


class Table(ABC):
    """A read-only view of the user's X, whatever its container."""

    def __init__(self, native: Any, names: list[Any] | None = None) -> None:
        self.native = native
        self.names = names
        self.shape: tuple[int, int] = native.shape
        self._columns: dict[int, Column] = {}

    def __len__(self) -> int:
        return self.shape[0]

    def name(self, column: int) -> str:
        """The column as a message calls it."""
        return repr(self.names[column]) if self.names else str(column)

    def column(self, column: int) -> Column:
        if column not in self._columns:
            self._columns[column] = self._read(column)
        return self._columns[column]

    def numbers(self) -> Matrix | None:
        """The whole table as one matrix, if its columns are plain numbers of one dtype."""
        return None

    def follow(self, recipe: Recipe, nominal: np.ndarray, n_jobs: int | None = None) -> Any:
        """The recipe's rows, in this table's container and dtypes."""
        if recipe.only_copies:
            return self.take(recipe.origins)
        blender = Blender(recipe, nominal, n_jobs)
        if (numbers := self.numbers()) is not None:
            return self._from_matrix(blender.matrix(numbers))

        def build(position: int) -> Any:
            column, sources = self.column(position), blender.sources(position)
            if column.restore is None or nominal[position]:
                return self._take_column(position, sources)
            new = blender.column(position, column.values, column.missing, column.tick or 1.0)
            return column.restore(new, sources)

        threads = n_jobs if len(recipe) * self.shape[1] > CELLS_WORTH_THREADS else 1
        return self._from_columns(thread_map(build, range(self.shape[1]), threads))

    @abstractmethod
    def take(self, rows: np.ndarray) -> Any:
        """These rows, in this table's container."""

    @abstractmethod
    def _read(self, column: int) -> Column: ...

    def _from_matrix(self, matrix: Matrix) -> Any:
        return matrix

    def _take_column(self, column: int, rows: np.ndarray) -> Any:
        raise NotImplementedError

    def _from_columns(self, columns: list[Any]) -> Any:
        raise NotImplementedError


class ArrayTable(Table):
    def numbers(self) -> Matrix | None:
        return self.native if self.native.dtype.kind in "fiub" else None

    def take(self, rows: np.ndarray) -> Any:
        return self._from_matrix(take_rows(self.native, rows))

    def _read(self, column: int) -> Column:
        return read_array(self.native[:, column])

    def _take_column(self, column: int, rows: np.ndarray) -> Any:
        return self.native[rows, column]

    def _from_columns(self, columns: list[Any]) -> Any:
        return self._from_matrix(np.column_stack(columns))


class ListTable(ArrayTable):
    def _from_matrix(self, matrix: Matrix) -> Any:
        return matrix.tolist()


class SparseTable(Table):
    def __init__(self, native: Any) -> None:
        super().__init__(native)
        self._rows = sparse.csr_array(native)
        if not self._rows.has_canonical_format:
            self._rows = self._rows.copy()
            self._rows.sum_duplicates()

    def numbers(self) -> Matrix:
        return self._rows

    def take(self, rows: np.ndarray) -> Any:
        return self._from_matrix(self._rows[rows])

    def _read(self, column: int) -> Column:
        return read_array(self._rows[:, [column]].toarray().ravel())

    def _from_matrix(self, matrix: Matrix) -> Any:
        return type(self.native)(matrix)
