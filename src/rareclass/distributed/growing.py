"""Samplers that add rows: the couples are chosen on one machine, and bred on the workers."""

from dataclasses import replace

import numpy as np
import pandas as pd

from rareclass import combine, over_sampling
from rareclass.distributed.neighbors import with_neighbors
from rareclass.distributed.pieces import Piece
from rareclass.distributed.rows import Rows
from rareclass.distributed.sampler import Changes, PartitionSampler, surplus
from rareclass.distributed.spread import Spread
from rareclass.distributed.tall import Tall, seeds
from rareclass.distributed.thinning import thin
from rareclass.runtime.checks import check_count
from rareclass.runtime.threads import spans
from rareclass.sampling.draws import Couples
from rareclass.sampling.targets import Targets
from rareclass.tables import as_table

FEWEST_NEW_ROWS = 10_000  # in a full partition; otherwise as many as the input's largest has


class SMOTE(PartitionSampler, over_sampling.SMOTE):
    """`rareclass.SMOTE` for a Dask DataFrame. The classes that grow must fit on one machine."""

    def _changes(self, table: Tall, targets: Targets, rng: np.random.Generator) -> Changes:
        lacking = _lacking(table, targets)
        return Changes(
            [], _offspring(table, table.gather_classes(list(lacking)), self, lacking, rng)
        )


class RBNR(PartitionSampler, combine.RBNR):
    """`rareclass.RBNR` for a Dask DataFrame. The classes that grow must fit on one machine.

    Safe levels are exact, and density is measured against a sample.

    Parameters
    ----------
    sample_size : int, default=10_000
        The rows of a large class that are sent to every worker to stand for it.
    k_neighbors, oversample_share, noise, sampling_strategy, random_state, scale, n_jobs
        See `rareclass.RBNR`.

    Attributes
    ----------
    safe_levels_ : pandas.Series
        Of the rows of the classes that grew, by position in the input.
    """

    sample_size: int = 10_000

    def _changes(self, table: Tall, targets: Targets, rng: np.random.Generator) -> Changes:
        k, lacking = self._count("k_neighbors"), _lacking(table, targets)
        sample_size = check_count(self.sample_size, "sample_size", least=k + 1)
        grower = over_sampling.SafeLevelSMOTE(k_neighbors=k, noise=self.noise, n_jobs=self.n_jobs)
        parents = table.gather_classes(list(lacking))
        around = with_neighbors(table, parents, parents, k)
        grower._measure_safety(around.data, list(lacking))
        grower.safe_levels_ = grower.safe_levels_[around.locate(parents.positions)]
        self.safe_levels_ = pd.Series(grower.safe_levels_, parents.positions)
        new = _offspring(table, parents, grower, lacking, rng)
        shrinking = surplus(table, targets).items()
        return Changes([thin(table, c, size, k, sample_size, rng) for c, size in shrinking], new)


def _lacking(table: Tall, targets: Targets) -> dict[int, int]:
    counts = table.counts.tolist()
    return {code: size - counts[code] for code, size in targets.items() if size > counts[code]}


def _offspring(
    table: Tall,
    parents: Rows,
    grower: over_sampling.SMOTE,
    lacking: dict[int, int],
    rng: np.random.Generator,
) -> Spread:
    new, start, data = Spread.of([]), len(table), parents.data
    step = max(FEWEST_NEW_ROWS, int(table.sizes.sum(axis=1).max()))
    for code, n_new in lacking.items():
        batches = Spread.of(
            (start + part.start, part.stop - part.start) for part in spans(n_new, step)
        )
        couples = grower._couples(data, code)
        new += batches.map(_breed, seeds(len(batches), rng), parents=parents, couples=couples)
        start += n_new
    return new


def _breed(batch: tuple[int, int], seed: int, parents: Rows, couples: Couples) -> Piece:
    (start, n_new), data = batch, parents.data
    plan = next(couples.breed(data, n_new, np.random.default_rng(seed)))
    plan = replace(plan, kept=plan.kept[:0])
    (X, y, key), origins = parents.piece, plan.origins
    X = as_table(X).follow(plan, data.n_levels > 0)
    return Piece(X, y.iloc[origins], None if key is None else key.iloc[origins]).numbered(start)
