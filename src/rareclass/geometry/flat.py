"""Search wide rows, which no tree can separate, by screening all pairs with matrix products."""

from collections.abc import Iterator

import numpy as np

from rareclass.geometry.kernels import Flat, Ranking, search_block
from rareclass.geometry.points import Points, squared_norms
from rareclass.geometry.sketch import Sketcher
from rareclass.runtime.threads import spans, thread_map

CELLS_PER_TASK = 1 << 16
FIRST_BLOCK, LARGEST_BLOCK = 128, 4096  # rows


def build_flat(points: Points, firsts: np.ndarray, sketcher: Sketcher, n_jobs: int | None) -> Flat:
    count, width = len(firsts), sketcher.width
    sketches, slack, norms = np.empty((count, width), np.float32), np.empty(count), np.empty(count)

    def store(part: slice) -> None:
        rows = part if count == len(points) else firsts[part]
        sketches[part], slack[part] = sketcher(points[rows])
        norms[part] = squared_norms(sketches[part])

    thread_map(store, spans(count, CELLS_PER_TASK // width), n_jobs)
    # Shortened by all that float32 can lose in a norm and in a product.
    norms[np.isinf(norms)] = -np.inf
    norms -= np.abs(norms) * (width + 8) * 2.0**-22 + width * 1e-37
    return Flat(points.values, firsts, sketches, slack, norms)


def search_flat(
    rows: Flat,
    queries: Flat,
    part: slice,
    metric: tuple[np.ndarray, np.ndarray, float],
    ranking: Ranking,
) -> None:
    asking = part.start + np.flatnonzero(ranking.distances[part, -1] >= 0)
    sketches, count = queries.sketches[asking], len(rows.firsts)
    scratch = np.empty(min(count, LARGEST_BLOCK)), np.empty(ranking.indices.shape[1])
    for block in row_blocks(count, LARGEST_BLOCK, ranking.enough[asking]):
        with np.errstate(over="ignore", invalid="ignore"):  # such pairs are measured exactly
            products = sketches @ rows.sketches[block].T
        search_block(rows, block.start, queries, asking, products, *metric, ranking, *scratch)
        searching = ranking.distances[asking, -1] >= ranking.enough[asking]
        if not searching.any():
            return
        if not searching.all():
            asking, sketches = asking[searching], sketches[searching]


def row_blocks(count: int, largest: int, enough: np.ndarray) -> Iterator[slice]:
    """Runs of rows to search in turn: short ones first, if some queries may then rest."""
    start, first = 0, FIRST_BLOCK if enough.any() else largest
    while start < count:
        end = min(start + min(start + first, largest), count)
        yield slice(start, end)
        start = end
