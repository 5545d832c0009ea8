"""A labelled table that stays in its partitions, and the few rows that are fetched from it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from rareclass.distributed.pieces import Piece
from rareclass.distributed.rows import Coding, Rows
from rareclass.distributed.spread import Spread
from rareclass.distributed.survey import glimpse, survey
from rareclass.sampling.draws import apportion

MOST_GATHERED_CELLS = 200_000_000


@dataclass(frozen=True)
class Tall:
    """`rows` holds the `Rows` of each partition, and `sizes` their number in each class."""

    rows: Spread
    coding: Coding
    sizes: np.ndarray

    @classmethod
    def of(cls, pieces: Spread, scale: bool = True, reads_values: bool = True) -> Self:
        coding, sizes, glimpses = survey(pieces, scale, reads_values)
        pieces = pieces.map(_unchanged, Spread.of(glimpses), reads_values=reads_values)
        return cls._numbered(pieces, coding, sizes)

    def part(self, pieces: Spread) -> Self:
        """Some of this table's rows, which may lack a class, under the same coding."""
        sizes = pieces.map(_sizes, coding=self.coding).compute()
        return self._numbered(pieces, self.coding, np.array(sizes))

    @classmethod
    def _numbered(cls, pieces: Spread, coding: Coding, sizes: np.ndarray) -> Self:
        starts = Spread.of((sizes.sum(axis=1).cumsum() - sizes.sum(axis=1)).tolist())
        return cls(pieces.map(_number, starts, coding=coding), coding, sizes)

    def __len__(self) -> int:
        return int(self.sizes.sum())

    @property
    def labels(self) -> np.ndarray:
        return self.coding.labels

    @property
    def counts(self) -> np.ndarray:
        return self.sizes.sum(axis=0)

    @property
    def firsts(self) -> np.ndarray:
        """For each partition and class, how many of its rows come earlier."""
        return self.sizes.cumsum(axis=0) - self.sizes

    @property
    def pieces(self) -> Spread:
        return self.rows.map(_piece_of)

    @property
    def minority(self) -> int:
        return int(self.counts.argmin())

    @property
    def classes(self) -> np.ndarray:
        raise ValueError(
            "A sampling_strategy that is a function needs all labels on one machine. "
            "Give a dict of the rows wanted for each class."
        )

    @property
    def width(self) -> int:
        return len(self.coding.schema.levels)

    def members(self, codes: Sequence[int]) -> Spread:
        """Masks of the rows of these classes."""
        return self.rows.map(_is_member, codes=codes)

    def gather(self, chosen: Spread) -> Rows:
        """The rows that each partition's mask or ascending positions choose."""
        return self.joined(self.rows.map(Rows.take, chosen))

    def joined(self, parts: Spread) -> Rows:
        return Rows(Piece.join(parts.map(_piece_of).compute()), self.coding)

    def gather_classes(self, codes: Sequence[int]) -> Rows:
        check_gatherable(int(self.counts[list(codes)].sum()), self.width, "The small classes have")
        return self.gather(self.members(codes))

    def fetch(self, positions: np.ndarray) -> Rows:
        """The rows at these positions, each once and in order."""
        ends, wanted = self.sizes.sum(axis=1).cumsum(), np.unique(positions)
        homes = np.unique(ends.searchsorted(wanted, "right")).tolist() or [0]
        return self.joined(self.rows[homes].map(_at_positions, positions=wanted))

    def sample(
        self, masks: Spread, counts: np.ndarray, size: int, rng: np.random.Generator
    ) -> Rows:
        """Up to `size` random rows of those that the masks mark, of which there are `counts`."""
        check_gatherable(size := min(size, counts.sum()), self.width, "The sample has")
        return self.gather(draw(masks, counts, size, rng))


def draw(masks: Spread, counts: np.ndarray, size: int, rng: np.random.Generator) -> Spread:
    """Masks of `size` of the marked rows, at random. Each partition gives its share."""
    quotas = Spread.of(apportion(counts, size, rng).tolist())
    return masks.map(_draw_from, quotas, seeds(len(masks), rng))


def seeds(count: int, rng: np.random.Generator) -> Spread:
    """Seeds and not generators, so that a task that runs again draws the same."""
    return Spread.of(rng.integers(2**63, size=count).tolist())


def tally(masks: Spread) -> np.ndarray:
    return np.array(masks.map(np.count_nonzero).compute())


def check_gatherable(n_rows: int, width: int, subject: str) -> None:
    if n_rows * width > MOST_GATHERED_CELLS:
        raise ValueError(
            f"{subject} {n_rows:,} rows of {width:,} columns, which must fit on one machine. The "
            f"limit is {MOST_GATHERED_CELLS:,} cells: thin them with RandomUnderSampler first."
        )


def _unchanged(piece: Piece, before: np.ndarray, reads_values: bool) -> Piece:
    """Masks and positions from one reading are used on the next."""
    now = glimpse(piece, reads_values)
    if now[-1] != before[-1] or not np.allclose(now, before, 1e-9, equal_nan=True):
        raise ValueError(
            "The table gave other rows, or another order, when it was read again, as it may after "
            "a shuffle, a merge or a random step. Call table.persist() first, or write it to "
            "Parquet."
        )
    return piece


def _number(piece: Piece, start: int, coding: Coding) -> Rows:
    return Rows(piece.numbered(start), coding)


def _sizes(piece: Piece, coding: Coding) -> np.ndarray:
    return np.bincount(Rows(piece, coding).classes, minlength=len(coding.labels))


def _piece_of(rows: Rows) -> Piece:
    return rows.piece


def _is_member(rows: Rows, codes: Sequence[int]) -> np.ndarray:
    return np.isin(rows.classes, codes)


def _at_positions(rows: Rows, positions: np.ndarray) -> Rows:
    found = rows.locate(positions)
    return rows.take(found[found >= 0])


def _draw_from(mask: np.ndarray, size: int, seed: int) -> np.ndarray:
    drawn = np.zeros(len(mask), bool)
    drawn[np.random.default_rng(seed).choice(np.flatnonzero(mask), size, replace=False)] = True
    return drawn
