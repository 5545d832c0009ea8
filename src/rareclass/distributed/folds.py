"""Folds of a partitioned table, which keep duplicates and groups whole, or follow time."""

from collections.abc import Iterator

import numpy as np
from pandas.util import hash_array

from rareclass.classifiers.folds import Split
from rareclass.distributed.pieces import Piece
from rareclass.distributed.ranks import quantiles
from rareclass.distributed.rows import Rows
from rareclass.distributed.spread import Spread
from rareclass.distributed.tall import Tall, seeds
from rareclass.distributed.units import Units, filled_key, unit_hashes
from rareclass.tables.containers import read_vector

SALTS_TRIED = 100


def split(
    table: Tall, units: Units | None, n_folds: int, seed: int
) -> Iterator[tuple[Spread, Spread]]:
    """Training and test pieces. A row's fold is a hash of its unit, unless rows recur by nature.

    Without units, the keys are times. They cut the rows into one more period than there are folds,
    and each period but the first is tested after learning from those before it.
    """
    rng, pieces = np.random.default_rng(seed), table.pieces
    if units is None:
        folds = _periods(pieces, n_folds)
    elif units.recur:
        firsts = Spread.of(table.firsts)
        folds = table.rows.map(_dealt, firsts, seeds(len(firsts), rng), n_folds=n_folds)
    else:
        folds = pieces.map(_hashed, n_folds=n_folds, salt=_best_salt(units, n_folds, rng))
    folds, learns = folds.persist(), np.less if units is None else np.not_equal
    for fold in range(n_folds):
        yield (
            pieces.map(_side, folds, rule=learns, fold=fold),
            pieces.map(_side, folds, rule=np.equal, fold=fold),
        )


def forward_splits(piece: Piece, n_folds: int) -> list[Split]:
    """The same folds by time, as positions in rows that were gathered."""
    folds = _period(times := _times(piece), np.quantile(times, _shares(n_folds), method="midpoint"))
    return [(np.flatnonzero(folds < f), np.flatnonzero(folds == f)) for f in range(n_folds)]


def _side(piece: Piece, folds: np.ndarray, rule: np.ufunc, fold: int) -> Piece:
    return piece.take(rule(folds, fold))


def _dealt(rows: Rows, firsts: np.ndarray, seed: int, n_folds: int) -> np.ndarray:
    """Each class like shuffled cards, going on where the partition before left off."""
    folds, rng = np.empty(len(rows), np.int16), np.random.default_rng(seed)
    for code, first in enumerate(firsts):
        members = np.flatnonzero(rows.classes == code)
        folds[members] = (first + rng.permutation(len(members))) % n_folds
    return folds


def _best_salt(units: Units, n_folds: int, rng: np.random.Generator) -> np.uint64:
    """Of some random ones, that which shares out the classes of few units most evenly."""
    scarce = [own for own in units.by_class if len(own) < 100 * n_folds]

    def spread(salt: np.uint64) -> list[tuple[int, int]]:
        sizes = (np.bincount(_fold_of(own, n_folds, salt), minlength=n_folds) for own in scarce)
        return sorted((int(np.count_nonzero(own)), int(own.min())) for own in sizes)

    return max(rng.integers(2**64, size=SALTS_TRIED, dtype=np.uint64), key=spread)


def _hashed(piece: Piece, n_folds: int, salt: np.uint64) -> np.ndarray:
    return _fold_of(unit_hashes(piece), n_folds, salt)


def _fold_of(hashes: np.ndarray, n_folds: int, salt: np.uint64) -> np.ndarray:
    return (hash_array(hashes + salt) % np.uint64(n_folds)).astype(np.int16)


def _periods(pieces: Spread, n_folds: int) -> Spread:
    times = pieces.map(_times).persist()
    return times.map(_period, cuts=np.array(quantiles([times] * n_folds, _shares(n_folds))))


def _shares(n_folds: int) -> list[float]:
    return [fold / (n_folds + 1) for fold in range(1, n_folds + 1)]


def _period(times: np.ndarray, cuts: np.ndarray) -> np.ndarray:
    return (cuts.searchsorted(times, "right") - 1).astype(np.int16)


def _times(piece: Piece) -> np.ndarray:
    column = read_vector(key := filled_key(piece))
    if column.levels:
        column = read_vector(key.astype(object))  # categories may be numbers or dates
    if column.levels:
        raise ValueError(
            f"The time {key.name!r} holds text such as {column.levels[0]!r}. "
            "Convert it to dates or numbers."
        )
    return column.values * float(column.tick or 1)
