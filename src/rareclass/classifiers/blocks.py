"""Score a table block by block."""

from collections.abc import Callable

import numpy as np

from rareclass.geometry.points import Matrix
from rareclass.runtime.threads import spans, thread_map

BLOCK_CELLS = 500_000

Scorer = Callable[[Matrix], np.ndarray]


def in_blocks(score: Scorer, matrix: Matrix, n_jobs: int | None) -> np.ndarray:
    """`score(matrix)` on threads, over blocks of rows that stay in the cache. Sparse stays so."""
    n_rows = matrix.shape[0]
    blocks = spans(n_rows, max(1024, BLOCK_CELLS * n_rows // max(1, matrix.size)))
    if len(blocks) <= 1:
        return score(matrix)
    return np.concatenate(thread_map(lambda rows: score(matrix[rows]), blocks, n_jobs))
