"""Folds of a partitioned table, which keep duplicates and groups whole, or follow time."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from pandas.util import hash_array, hash_pandas_object

from rareclass.distributed.pieces import Piece
from rareclass.distributed.ranks import quantiles
from rareclass.distributed.spread import Spread
from rareclass.tables.containers import read_vector


def split(
    pieces: Spread, n_folds: int, seed: int, by_time: bool = False
) -> Iterator[tuple[Spread, Spread]]:
    """Training and test pieces. A row's fold is a hash of its key, or else of its values.

    By time, the keys cut the rows into one more period than there are folds, and each period but
    the first is tested after learning from those before it.
    """
    if by_time:
        times, shares = pieces.map(_times).persist(), np.arange(1, n_folds + 1) / (n_folds + 1)
        folds = times.map(_period, cuts=np.array(quantiles([times] * n_folds, shares.tolist())))
    else:
        folds = pieces.map(_hashed, n_folds=n_folds, seed=seed)
    folds = folds.persist()
    for fold in range(n_folds):
        learns = np.less if by_time else np.not_equal
        yield (
            pieces.map(_side, folds, rule=learns, fold=fold),
            pieces.map(_side, folds, rule=np.equal, fold=fold),
        )


def _side(piece: Piece, folds: np.ndarray, rule: np.ufunc, fold: int) -> Piece:
    return piece.take(rule(folds, fold))


def unit_hashes(piece: Piece) -> np.ndarray:
    """The same number for all rows of a group or, without groups, for all copies of a row."""
    return hash_pandas_object(piece.X if piece.key is None else _key(piece), index=False).to_numpy()


def _hashed(piece: Piece, n_folds: int, seed: int) -> np.ndarray:
    salt = hash_array(np.array([seed + 1], np.uint64))
    return (hash_array(unit_hashes(piece) + salt) % n_folds).astype(np.int16)


def _period(times: np.ndarray, cuts: np.ndarray) -> np.ndarray:
    return (cuts.searchsorted(times, "right") - 1).astype(np.int16)


def _times(piece: Piece) -> np.ndarray:
    column = read_vector(key := _key(piece))
    if column.levels:
        raise ValueError(
            f"The time {key.name!r} holds text such as {column.levels[0]!r}. "
            "Convert it to dates or numbers."
        )
    return column.values * float(column.tick or 1)


def _key(piece: Piece) -> pd.Series:
    assert piece.key is not None
    if piece.key.isna().any():
        raise ValueError(f"{piece.key.name!r} has gaps. Fill them, or drop those rows.")
    return piece.key
