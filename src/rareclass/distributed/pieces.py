"""Between a Dask DataFrame with its labels, and one `Piece` for each partition."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
from dask.dataframe.dispatch import concat
from dask.dataframe.utils import make_meta

from rareclass.distributed.spread import Spread

_LABELS = "rareclass labels"


class Piece(NamedTuple):
    """Some rows with their labels, and perhaps the group or time of each."""

    X: pd.DataFrame
    y: pd.Series
    key: pd.Series | None = None

    @classmethod
    def join(cls, pieces: Sequence["Piece"]) -> "Piece":
        """One after another, with the categories of all."""
        filled = [piece for piece in pieces if len(piece.y)] or pieces[:1]
        sides = zip(*filled, strict=True)
        return cls._make(None if side[0] is None else concat(list(side)) for side in sides)

    def take(self, rows: np.ndarray) -> "Piece":
        """The rows at these positions, or where this mask is true."""
        return Piece._make(None if side is None else side.iloc[rows] for side in self)

    def numbered(self, start: int) -> "Piece":
        """The same, under an index that counts from `start`."""
        index = pd.RangeIndex(start, start + len(self.y))
        return Piece._make(None if side is None else side.set_axis(index) for side in self)


def is_dask(X: Any) -> bool:
    if dask.is_dask_collection(X) and not isinstance(X, dd.DataFrame):
        raise TypeError(
            f"X is a Dask {type(X).__name__}, but a Dask DataFrame is needed. "
            "dask.dataframe.from_dask_array and Series.to_frame make one."
        )
    return isinstance(X, dd.DataFrame)


def read_pieces(X: dd.DataFrame, y: Any, key: Any = None) -> Spread:
    series = [y] if key is None else [y, key]
    if not all(isinstance(s, dd.Series) and s.npartitions == X.npartitions for s in series):
        raise ValueError(
            "With a Dask DataFrame, y and any groups or times must be Dask Series with the same "
            "partitions. Take them from one frame: table.drop(columns='label'), table['label']."
        )
    return Spread.of_frame(X).map(_piece, *map(Spread.of_frame, series))


def as_frames(pieces: Spread, X: dd.DataFrame, y: dd.Series) -> tuple[dd.DataFrame, dd.Series]:
    """Lazy frames like X and y. They come from one frame, so Dask knows that they line up."""
    empty = Piece(make_meta(X), make_meta(y)).numbered(0)
    whole = as_frame(pieces.map(_side_by_side), _side_by_side(empty))
    return whole.drop(columns=_LABELS), whole[_LABELS].rename(y.name)


def as_frame(parts: Spread, like: pd.DataFrame) -> dd.DataFrame:
    with dask.config.set({"dataframe.convert-string": False}):  # which would turn 1 into "1"
        return dd.from_delayed(parts.delayed(), like, verify_meta=False)


def _piece(X: pd.DataFrame, *series: pd.Series) -> Piece:
    for other in series:
        if not X.index.equals(other.index):
            raise ValueError(
                f"A partition of X has {len(X):,} rows, and that of {other.name!r} has "
                f"{len(other):,} under another index. Take both from one Dask DataFrame."
            )
    return Piece(X, *series)


def _side_by_side(piece: Piece) -> pd.DataFrame:
    return piece.X.assign(**{_LABELS: piece.y})
