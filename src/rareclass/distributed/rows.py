"""Rows of a partitioned table, encoded and scaled as the whole table is."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rareclass.distributed.pieces import Piece
from rareclass.geometry.points import Points
from rareclass.tables import Dataset, Scaler, Schema, as_table
from rareclass.tables.containers import as_array, read_vector
from rareclass.tables.labels import code_labels


@dataclass(frozen=True)
class Coding:
    """What all partitions share. A sampler that reads no values has only the labels."""

    labels: np.ndarray
    schema: Schema
    scaler: Scaler


@dataclass(frozen=True, eq=False)
class Rows:
    """A piece whose index is each row's position in the whole table, ascending."""

    piece: Piece
    coding: Coding

    @classmethod
    def join(cls, parts: Sequence["Rows"]) -> "Rows":
        """Each of their rows once."""
        piece = Piece.join([part.piece for part in parts])
        return cls(piece.take(np.unique(piece.y.index, return_index=True)[1]), parts[0].coding)

    def __len__(self) -> int:
        return len(self.piece.y)

    def __getstate__(self) -> dict[str, object]:
        return {"piece": self.piece, "coding": self.coding}

    def take(self, rows: np.ndarray) -> "Rows":
        return Rows(self.piece.take(rows), self.coding)

    @property
    def positions(self) -> np.ndarray:
        return self.piece.y.index.to_numpy()

    def locate(self, positions: np.ndarray) -> np.ndarray:
        """Where each of these positions is among the rows, or -1."""
        return self.piece.y.index.get_indexer(positions.ravel()).reshape(positions.shape)

    @cached_property
    def classes(self) -> np.ndarray:
        if len(self) == 0:
            return np.empty(0, np.intp)
        codes, examples = code_labels(read_vector(self.piece.y))
        return self.coding.labels.searchsorted(as_array(self.piece.y.iloc[examples]))[codes]

    @property
    def data(self) -> Dataset:
        """Encoded anew for each use, so that Dask's count of a partition's memory holds."""
        schema = self.coding.schema
        matrix = np.empty((len(self), len(schema.levels)))
        if matrix.size:
            matrix = schema.encode(as_table(self.piece.X))
        labels, scaler = self.coding.labels, self.coding.scaler
        return Dataset(matrix, schema.n_levels, self.classes, labels, None, schema.names, scaler)

    @property
    def points(self) -> Points:
        return self.data.points()

    def __sizeof__(self) -> int:
        return int(self.piece.X.memory_usage().sum() + self.piece.y.memory_usage())
