"""Cleaning rules, exact: every row that they drop is a small class's, or lies next to one."""

from abc import abstractmethod
from collections.abc import Iterator

import numpy as np

from rareclass import under_sampling
from rareclass.distributed.neighbors import nearest_others, with_neighbors
from rareclass.distributed.rows import Rows
from rareclass.distributed.sampler import Changes, PartitionSampler
from rareclass.distributed.tall import Tall, tally
from rareclass.geometry.index import Index
from rareclass.geometry.mixed import mixed_neighborhoods
from rareclass.sampling.targets import Targets

SUSPECT_CELLS = 10_000_000  # broadcast at once


class _Cleaner(PartitionSampler):
    def _changes(self, table: Tall, targets: Targets, rng: np.random.Generator) -> Changes:
        large = int(table.counts.argmax())
        small = table.gather_classes(np.delete(np.arange(len(table.labels)), large).tolist())
        doomed = self._condemned(table, small, large, list(targets))
        classes = _classes_at(doomed, small, large)
        erased = np.bincount(classes, minlength=len(table.labels)) == table.counts
        return Changes([table.rows.map(_is_spared, doomed=np.sort(doomed[~erased[classes]]))])

    @abstractmethod
    def _condemned(self, table: Tall, small: Rows, large: int, codes: list[int]) -> np.ndarray:
        """The positions of the rows to drop from these classes. `small` is all but `large`."""


class TomekLinks(_Cleaner, under_sampling.TomekLinks):
    """`rareclass.TomekLinks` for a Dask DataFrame, with the same result.

    All classes but the largest must fit on one machine.
    """

    def _condemned(self, table: Tall, small: Rows, large: int, codes: list[int]) -> np.ndarray:
        ends = with_neighbors(table, small, small, 1)
        around = with_neighbors(table, small, ends.take(ends.classes == large), 1)
        return np.unique(around.positions[self._doomed(around.data, codes, self._rng())])


class EditedNearestNeighbours(_Cleaner, under_sampling.EditedNearestNeighbours):
    """`rareclass.EditedNearestNeighbours` for a Dask DataFrame, with the same result.

    All classes but the largest must fit on one machine.
    """

    def _condemned(self, table: Tall, small: Rows, large: int, codes: list[int]) -> np.ndarray:
        k = self._count("n_neighbors")

        def judge(queries: Rows, are_large: bool) -> np.ndarray:
            queries, nearest = nearest_others(table, small, queries, k, only_near_known=are_large)
            votes = _classes_at(nearest, small, large)
            return queries.positions[self._outvoted(queries.classes, votes)]

        doomed = [judge(small.take(np.isin(small.classes, codes)), False)]
        if large in codes:
            doomed += [judge(batch, True) for batch in _suspects(table, small, large, k)]
        return np.concatenate(doomed)


def _suspects(table: Tall, small: Rows, large: int, k: int) -> Iterator[Rows]:
    """In batches, the rows with a stranger nearby that their own partition cannot clear."""
    masks = table.rows.map(_is_suspect, small=small, large=large, k=k).persist()
    batches = tally(masks).cumsum() * table.width // SUSPECT_CELLS
    for batch in np.unique(batches):
        partitions = np.flatnonzero(batches == batch).tolist()
        yield table.joined(table.rows[partitions].map(Rows.take, masks[partitions]))


def _is_suspect(rows: Rows, small: Rows, large: int, k: int) -> np.ndarray:
    both = Rows.join([rows, small])
    mixed = mixed_neighborhoods(Index(both.points), both.classes, [large], k)[0]
    return np.isin(rows.positions, both.positions[mixed])


def _classes_at(positions: np.ndarray, small: Rows, large: int) -> np.ndarray:
    return np.append(small.classes, large)[small.locate(positions)]


def _is_spared(rows: Rows, doomed: np.ndarray) -> np.ndarray:
    return ~np.isin(rows.positions, doomed)
