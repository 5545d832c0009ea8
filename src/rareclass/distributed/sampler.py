"""What the samplers of partitioned tables share, and the simplest of them."""

from abc import abstractmethod
from typing import Any, NamedTuple, Self

import numpy as np

from rareclass import under_sampling
from rareclass.distributed.pieces import Piece, as_frames, is_dask, read_pieces
from rareclass.distributed.rows import Rows
from rareclass.distributed.spread import Spread
from rareclass.distributed.tall import Tall, seeds
from rareclass.runtime.checks import check_count
from rareclass.sampling import Sampler
from rareclass.sampling.draws import apportion
from rareclass.sampling.targets import Targets
from rareclass.tables.schema import record_columns


class Changes(NamedTuple):
    """What a sampler does to a table."""

    copies: list[Spread]  # each says how often a row stays, and they multiply
    new: Spread = Spread.of([])  # a `Piece` of new rows for each further partition


class PartitionSampler(Sampler):
    """A sampler that also takes a Dask DataFrame."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Choose the rows without building them."""
        if not is_dask(X):
            return super().fit(X, y, sample_weight)
        self.fit_resample(X, y, sample_weight)
        return self

    def fit_resample(self, X: Any, y: Any, sample_weight: Any = None) -> tuple[Any, ...]:
        """Return the resampled `(X, y)`, lazily for a Dask DataFrame and Series.

        Each partition keeps its own rows, and new rows follow in further partitions. The index
        is a row's position in the input, and counts on from there for new rows.
        """
        if not is_dask(X):
            return super().fit_resample(X, y, sample_weight)
        if sample_weight is not None:
            raise ValueError("A Dask DataFrame takes no sample_weight. Leave it out.")
        pieces = self.resample_pieces(read_pieces(X, y))
        record_columns(self, len(X.columns), X.columns.tolist())
        return as_frames(pieces, X, y)

    def resample_pieces(self, pieces: Spread) -> Spread:
        for name in ("plan_", "sample_indices_"):
            self.__dict__.pop(name, None)
        table = Tall.of(pieces, self.scale, self._reads_values)
        copies, new = self._changes(table, self._aim(table), self._rng())  # type: ignore[arg-type]
        return table.rows.map(_kept, *copies) + new

    @abstractmethod
    def _changes(self, table: Tall, targets: Targets, rng: np.random.Generator) -> Changes: ...

    def _count(self, parameter: str) -> int:
        return check_count(getattr(self, parameter), f"{parameter}, for a Dask DataFrame,")


def surplus(table: Tall, targets: Targets) -> Targets:
    """The targets of the classes that are to shrink."""
    return {code: size for code, size in targets.items() if size < table.counts[code]}


class RandomUnderSampler(PartitionSampler, under_sampling.RandomUnderSampler):
    """`rareclass.RandomUnderSampler` for a Dask DataFrame. Each partition gives its share."""

    def _changes(self, table: Tall, targets: Targets, rng: np.random.Generator) -> Changes:
        shrinking = surplus(table, targets)
        shares = {c: apportion(table.sizes[:, c], size, rng) for c, size in shrinking.items()}
        quotas = Spread.of({c: n[at] for c, n in shares.items()} for at in range(len(table.rows)))
        local = under_sampling.RandomUnderSampler(replacement=self.replacement)
        return Changes([table.rows.map(_drawn, quotas, seeds(len(quotas), rng), sampler=local)])


def _drawn(rows: Rows, quotas: Targets, seed: int, sampler: Sampler) -> np.ndarray:
    plan = next(sampler._plans(rows.data, quotas, np.random.default_rng(seed)))
    return np.bincount(plan.origins, minlength=len(rows))


def _kept(rows: Rows, *copies: np.ndarray) -> Piece:
    if not copies:
        return rows.piece
    return rows.piece.take(np.arange(len(rows)).repeat(np.prod(copies, axis=0)))
