"""Random draws that several samplers make."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from rareclass.sampling.plan import Plan
from rareclass.tables import Dataset


class Couples(NamedTuple):
    """Pairs of parents. A new row lies from `start` to `start + reach` of the way between them."""

    seeds: np.ndarray
    mates: np.ndarray
    start: np.ndarray | None = None  # None is anywhere
    reach: np.ndarray | None = None

    @classmethod
    def of(cls, seeds: np.ndarray, partners: np.ndarray) -> "Couples":
        """Each seed with each of its row of `partners`."""
        return cls(np.repeat(seeds, partners.shape[1]), partners.ravel())

    def breed(self, data: Dataset, n_new: int, rng: np.random.Generator) -> Iterator[Plan]:
        """Plans that add rows between random couples."""
        while True:
            drawn, gaps = rng.integers(len(self.seeds), size=n_new), rng.random(n_new)
            if self.start is not None and self.reach is not None:
                gaps = self.start[drawn] + self.reach[drawn] * gaps
            yield Plan.breeding(data, self.seeds[drawn], self.mates[drawn], gaps, rng)


def apportion(weights: np.ndarray, total: int, rng: np.random.Generator) -> np.ndarray:
    """Whole shares of `total` in proportion to the weights, rounded up or down without bias."""
    running = np.cumsum(weights, dtype=np.float64)
    ends = (running * total / running[-1] + rng.uniform(1e-6, 1 - 1e-6)).astype(np.intp)
    return np.diff(ends, prepend=0)


def another(rows: np.ndarray, count: np.ndarray | int, rng: np.random.Generator) -> np.ndarray:
    """For each row, a random other one of `range(count)`, or itself if there is none."""
    return (rows + 1 + (rng.random(len(rows)) * (count - 1)).astype(np.intp)) % count
