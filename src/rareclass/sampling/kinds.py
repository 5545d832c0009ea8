"""The three kinds of sampler: those that add rows, reduce classes to a size, or clean them."""

from abc import abstractmethod
from collections.abc import Iterator
from itertools import repeat

import numpy as np

from rareclass.runtime.checks import Seed
from rareclass.sampling.base import Sampler
from rareclass.sampling.plan import Plan
from rareclass.sampling.targets import Targets, classes_to_clean, resolve_targets
from rareclass.tables import Dataset


def side_by_side(data: Dataset, runs: list[Iterator[Plan]]) -> Iterator[Plan]:
    """Plans that each do what the next plan of every run does."""
    while True:
        yield Plan.together(data, [next(run) for run in runs])


class OverSampler(Sampler):
    """Base class of samplers that add rows, class by class."""

    random_state: Seed = None

    def _targets(self, data: Dataset) -> Targets:
        return resolve_targets(self.sampling_strategy, data, share=1)

    def _reported(self, target: int, present: int) -> int:
        return target - present

    def _plans(self, data: Dataset, targets: Targets, rng: np.random.Generator) -> Iterator[Plan]:
        lacking = self._lacking(data, targets)
        return side_by_side(data, [self._grow(data, code, n, rng) for code, n in lacking.items()])

    def _lacking(self, data: Dataset, targets: Targets) -> dict[int, int]:
        """The number of rows to add to each class that needs any."""
        counts = data.counts.tolist()
        return {code: size - counts[code] for code, size in targets.items() if size > counts[code]}

    def _partners(
        self, data: Dataset, code: int, parameter: str = "k_neighbors"
    ) -> tuple[np.ndarray, np.ndarray]:
        """The rows of a class, and for each its nearest others in the class."""
        members = data.members(code)
        return members, members[self._finder(parameter).among(self._points(data, members))]

    def _strangers(self, data: Dataset, rows: np.ndarray, parameter: str) -> np.ndarray:
        """For each of the rows' neighbours, whether it is of another class."""
        nearest = self._finder(parameter).among(self._points(data), rows)
        return data.classes[nearest] != data.classes[rows, None]

    @abstractmethod
    def _grow(
        self, data: Dataset, code: int, n_new: int, rng: np.random.Generator
    ) -> Iterator[Plan]:
        """An endless run of plans that add `n_new` rows to one class."""


class UnderSampler(Sampler):
    """Base class of samplers that reduce classes to given sizes, class by class."""

    _only_selects = True

    def _targets(self, data: Dataset) -> Targets:
        return resolve_targets(self.sampling_strategy, data, share=0)

    def _plans(self, data: Dataset, targets: Targets, rng: np.random.Generator) -> Iterator[Plan]:
        runs = [
            self._shrink(data, code, size, rng)
            if size
            else repeat(Plan.reducing(data, code, np.empty(0, np.intp)))
            for code, size in targets.items()
            if size < data.counts[code]
        ]
        return side_by_side(data, runs)

    @abstractmethod
    def _shrink(
        self, data: Dataset, code: int, size: int, rng: np.random.Generator
    ) -> Iterator[Plan]:
        """An endless run of plans that leave one class with `size` rows."""


class Cleaner(Sampler):
    """Base class of samplers whose rule, not a count, says which rows go.

    A class that the rule would erase is left whole.

    Parameters
    ----------
    sampling_strategy : str or list, default="auto"
        The classes to clean, by a word or as a list of labels.
    scale, n_jobs
        See `rareclass.sampling.Sampler`, also for the fitted attributes.
    """

    _only_selects = True

    def _targets(self, data: Dataset) -> Targets:
        smallest = int(data.counts[data.minority])
        return dict.fromkeys(classes_to_clean(self.sampling_strategy, data), smallest)

    def _plans(self, data: Dataset, targets: Targets, rng: np.random.Generator) -> Iterator[Plan]:
        while True:
            plan = Plan(survivors(data.classes, self._doomed(data, list(targets), rng)))
            yield from [plan] if hasattr(self, "random_state") else repeat(plan)

    @abstractmethod
    def _doomed(self, data: Dataset, codes: list[int], rng: np.random.Generator) -> np.ndarray:
        """The positions of the rows to drop from these classes."""


def survivors(classes: np.ndarray, doomed: np.ndarray) -> np.ndarray:
    """The positions of the rows that are not doomed, or whose whole class is."""
    keep = np.ones(len(classes), bool)
    keep[doomed] = False
    for code in np.unique(classes[doomed]):
        if not (keep & (classes == code)).any():
            keep |= classes == code
    return np.flatnonzero(keep)
