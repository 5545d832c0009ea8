"""Thin a class where it is densest, with density measured against a sample."""

import numpy as np

from rareclass.distributed.neighbors import Reference
from rareclass.distributed.ranks import largest
from rareclass.distributed.rows import Rows
from rareclass.distributed.spread import Spread
from rareclass.distributed.tall import Tall, draw, tally
from rareclass.geometry.index import Index
from rareclass.under_sampling.density import thinning_passes


def thin(
    table: Tall, code: int, size: int, k: int, sample_size: int, rng: np.random.Generator
) -> Spread:
    """Masks of the rows that stay, as `DensityUnderSampler` takes a class down to `size`."""
    members = left = table.members([code])
    counts = table.sizes[:, code]
    for n_removed, n_spared in thinning_passes(int(counts.sum()), size):
        densest = left
        if n_spared:
            reference = Reference(table.sample(left, counts, sample_size, rng), k)
            left, spared = sparsest(table, left, reference, n_spared, n_spared / counts.sum())
            densest = left.map(np.logical_xor, spared)
        left = left.map(np.logical_xor, draw(densest, tally(densest), n_removed, rng)).persist()
        counts = tally(left)
    return left.map(np.equal, members)


def sparsest(
    table: Tall, masks: Spread, reference: Reference, count: int, share: float
) -> tuple[Spread, Spread]:
    """The masks again, now without a reading of the table, and those of their sparsest rows."""
    # The sample tells about how far out they are. Rows that fall short of that stop at once.
    own = np.sort(reference.own_neighbors().distances.mean(axis=1))
    rank = len(own) - int(1.5 * share * len(own)) - 30
    for bar in (own[rank] if rank > 0 else 0.0, 0.0):
        distances = table.rows.map(_mean_distances, masks, reference=reference, bar=bar).persist()
        if tally(distances.map(np.greater_equal, Spread.of([bar] * len(masks)))).sum() >= count:
            break
    return distances.map(np.isfinite), largest(distances, count)


def _mean_distances(rows: Rows, mask: np.ndarray, reference: Reference, bar: float) -> np.ndarray:
    """NaN outside the mask, and exact from the bar upwards."""
    distances, chosen = np.full(len(rows), np.nan), np.flatnonzero(mask)
    if len(chosen):
        queries = Index(rows.points[chosen], like=reference.index)
        found = reference.neighbors(queries, rows.positions[chosen], enough=bar)
        distances[chosen] = found.distances.mean(axis=1)
    return distances
