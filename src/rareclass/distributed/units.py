"""Which rows of a partitioned table must share a fold: a group's, or else all copies of a row."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from pandas.util import hash_array

from rareclass.classifiers.folds import are_few, most_patterns
from rareclass.distributed.pieces import Piece
from rareclass.distributed.rows import Rows
from rareclass.distributed.tall import Tall
from rareclass.tables.columns import Column, read_objects
from rareclass.tables.containers import read_vector

COUNTED_UNITS = 10_000
COUNTED_VALUES = 1_000_000  # a table with a column of more keeps its copies together
_GAP = np.uint64(0x7FF8_0000_0000_0001)


@dataclass(frozen=True)
class Units:
    """Each class's lowest `unit_hashes`, and whether rows recur by nature, as in `find_twins`."""

    by_class: list[np.ndarray]
    recur: bool

    @classmethod
    def of(cls, table: Tall) -> Self:
        most = most_patterns(len(table))
        parts = table.rows.map(_Census.of, most=most)
        [(by_class, values, grouped)] = parts.fold(_Census.merge, most=most).compute()
        few = are_few(cls(by_class, False).count, len(table))
        return cls(by_class, not grouped and (few or values is not None))

    @property
    def count(self) -> int:
        """Exact below `COUNTED_UNITS`."""
        return len(np.unique(np.concatenate(self.by_class)))


class _Census(NamedTuple):
    """`values` are each column's distinct ones, while they allow at `most` so many patterns."""

    by_class: list[np.ndarray]
    values: list[np.ndarray] | None
    grouped: bool

    @classmethod
    def of(cls, rows: Rows, most: int) -> "_Census":
        piece, codes = rows.piece, range(len(rows.coding.labels))
        hashes = unit_hashes(piece)
        by_class = [_lowest([hashes[rows.classes == code]]) for code in codes]
        if piece.key is not None:
            return cls(by_class, None, True)
        columns = (_cell_words(read_vector(series)) for _, series in piece.X.items())
        return cls(by_class, _if_few(columns, most), False)

    @classmethod
    def merge(cls, parts: "list[_Census]", most: int) -> "_Census":
        by_class, values, grouped = zip(*parts, strict=True)
        known = None not in values
        merged = _if_few(map(np.concatenate, zip(*values, strict=True)), most) if known else None
        return cls([_lowest(own) for own in zip(*by_class, strict=True)], merged, grouped[0])


def _lowest(hashes: Iterable[np.ndarray]) -> np.ndarray:
    return np.sort(pd.unique(np.concatenate(list(hashes))))[:COUNTED_UNITS].copy()


def _if_few(columns: Iterable[np.ndarray], most: int) -> list[np.ndarray] | None:
    values = []
    for column in columns:
        values.append(pd.unique(column))
        if len(values[-1]) > COUNTED_VALUES or math.prod(map(len, values)) > most:
            return None
    return values


def unit_hashes(piece: Piece) -> np.ndarray:
    """The same number for all rows of a group or, without groups, for all copies of a row."""
    hashes = np.zeros(len(piece.y), np.uint64)
    for _, series in (piece.X if piece.key is None else filled_key(piece).to_frame()).items():
        hashes = hash_array(hashes + _cell_words(read_vector(series)))
    return hashes


def filled_key(piece: Piece) -> pd.Series:
    assert piece.key is not None
    if piece.key.isna().any():
        raise ValueError(f"{piece.key.name!r} has gaps. Fill them, or drop those rows.")
    return piece.key


def _cell_words(column: Column) -> np.ndarray:
    """64 bits for each cell, which depend on its value alone and not on the partition's dtype."""
    if column.levels is not None:
        levels = read_objects(np.fromiter(column.levels, object))
        if levels.levels is None:
            words = _cell_words(levels)
        else:
            words = hash_array(np.array(list(map(str, column.levels)), object), categorize=False)
        return np.append(words, _GAP)[column.values]
    values = column.values
    if column.tick is not None:  # in milliseconds, which hide how each unit rounds
        values = np.rint(values * (1000 * column.tick))
    if values.dtype.kind == "f":
        values = values.astype(np.float64)
        whole = (values == np.rint(values)) & (abs(values) < 2.0**63)
        words = np.where(whole, np.where(whole, values, 0).astype(np.int64), values.view(np.int64))
        words = np.where(np.isnan(values), _GAP, words.view(np.uint64))
    else:
        words = values.astype(np.uint64)
    return words if column.missing is None else np.where(column.missing, _GAP, words)
