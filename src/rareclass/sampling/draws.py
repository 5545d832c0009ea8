"""Random draws that several samplers make."""

from collections.abc import Iterator

import numpy as np

from rareclass.geometry.density import largest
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


def apportion(weights: np.ndarray, total: int) -> np.ndarray:
    """Whole shares of `total` in proportion to the weights, by largest remainder."""
    exact = weights * total / weights.sum()
    shares = exact.astype(np.intp)
    shares[largest(exact - shares, total - shares.sum())] += 1
    return shares
