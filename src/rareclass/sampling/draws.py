"""Random draws that several samplers make."""

from collections.abc import Iterator

import numpy as np

from rareclass.sampling.plan import Plan
from rareclass.tables import Dataset


def breed(
    data: Dataset, seeds: np.ndarray, partners: np.ndarray, n_new: int, rng: np.random.Generator
) -> Iterator[Plan]:
    """Plans that add rows anywhere between a random seed and one of its row of `partners`."""
    firsts = np.repeat(seeds, partners.shape[1])
    while True:
        pairs = rng.integers(partners.size, size=n_new)
        yield Plan.breeding(data, firsts[pairs], partners.take(pairs), rng.random(n_new), rng)


def apportion(weights: np.ndarray, total: int, rng: np.random.Generator) -> np.ndarray:
    """Whole shares of `total` in proportion to the weights, rounded up or down without bias."""
    running = np.cumsum(weights, dtype=np.float64)
    ends = (running * total / running[-1] + rng.uniform(1e-6, 1 - 1e-6)).astype(np.intp)
    return np.diff(ends, prepend=0)


def another(rows: np.ndarray, count: np.ndarray | int, rng: np.random.Generator) -> np.ndarray:
    """For each row, a random other one of `range(count)`, or itself if there is none."""
    return (rows + 1 + (rng.random(len(rows)) * (count - 1)).astype(np.intp)) % count
