"""Random draws by class that cost as much as the rows drawn, however large the table."""

from numbers import Integral
from typing import Any, NamedTuple, Self

import numpy as np

from rareclass.runtime.checks import check_count, check_number
from rareclass.sampling.targets import Strategy, resolve_targets
from rareclass.tables import Dataset


class Stage(NamedTuple):
    """For each class, how many rows are drawn, and whether with replacement."""

    sizes: np.ndarray
    replace: np.ndarray

    @classmethod
    def under_sampling(cls, data: Dataset, strategy: Strategy, replace: bool) -> Self:
        """Classes that the strategy does not name stay as they are."""
        targets, codes = resolve_targets(strategy, data, share=0), range(len(data.labels))
        sizes = np.array([targets.get(code, data.counts[code]) for code in codes])
        if not sizes.all():
            raise ValueError(
                f"sampling_strategy asks for no rows of {data.labels[sizes == 0].tolist()}, but a "
                "member has to learn every class. Ask for at least one row."
            )
        return cls(sizes, np.array([replace and code in targets for code in codes]))

    @classmethod
    def bootstrap(cls, counts: np.ndarray, total: int, replace: bool) -> Self:
        """About `total` rows, in which every class keeps its share and at least one row."""
        sizes = np.maximum(1, np.rint(counts * (total / counts.sum()))).astype(np.intp)
        return cls(sizes, np.full(len(counts), replace))


class Urn:
    """Draws in stages, each from what the stage before has drawn."""

    def __init__(self, data: Dataset, *stages: Stage) -> None:
        self.members = [data.members(code) for code in range(len(data.labels))]
        self.stages = stages

    def draw(self, rng: np.random.Generator) -> np.ndarray:
        """Row positions, ascending."""
        drawn = [self._draw_class(code, rng) for code in range(len(self.members))]
        return np.sort(np.concatenate(drawn))

    def _draw_class(self, code: int, rng: np.random.Generator) -> np.ndarray:
        # From the last stage back, so that only the places which reach the end are ever filled.
        pools = [len(self.members[code]), *(stage.sizes[code] for stage in self.stages)]
        *earlier, last = self.stages
        size = pools.pop()
        places = rng.choice(pools.pop(), size, replace=last.replace[code])
        for stage in reversed(earlier):
            needed, repeats = np.unique(places, return_inverse=True)
            places = rng.choice(pools.pop(), len(needed), replace=stage.replace[code])[repeats]
        return self.members[code][places]


def count_or_share(value: Any, name: str, whole: int) -> int:
    """What a whole number, a share of `whole` or None for all of it comes to."""
    if value is None:
        return whole
    if isinstance(value, Integral):
        return check_count(value, name)
    return max(1, int(check_number(value, name, high=1, above=True) * whole))
