from collections.abc import Iterator

import numpy as np

from rareclass.geometry.neighbors import neighbors_among
from rareclass.runtime.checks import Seed, check_choice, check_count
from rareclass.sampling import OverSampler, Plan, Strategy
from rareclass.sampling.neighborhoods import partners
from rareclass.sampling.targets import Targets
from rareclass.tables import Dataset


class SafeLevelSMOTE(OverSampler):
    """SMOTE that puts each new row nearer to the safer of its parents.

    A row's safe level is the number of its own class among its k nearest rows
    (Bunkhumpornpat et al., 2009).

    Parameters
    ----------
    k_neighbors : int, default=5
        The k of safe levels and of partners.
    noise : {"skip", "damp"}, default="skip"
        With "skip", the published rule, two rows of safe level 0 breed nothing. "damp" adds 1
        to every safe level, so that all rows breed.
    sampling_strategy, random_state, scale, n_jobs
        See `rareclass.sampling.Sampler`, also for more fitted attributes.

    Attributes
    ----------
    safe_levels_ : ndarray of shape (n_rows,)
        The safe level of each input row; -1 in a class that gained no rows.
    """

    def __init__(
        self,
        *,
        sampling_strategy: Strategy = "auto",
        random_state: Seed = None,
        k_neighbors: int = 5,
        noise: str = "skip",
        scale: bool = True,
        n_jobs: int | None = None,
    ) -> None:
        self.sampling_strategy = sampling_strategy
        self.random_state = random_state
        self.k_neighbors = k_neighbors
        self.noise = noise
        self.scale = scale
        self.n_jobs = n_jobs

    def _plans(self, data: Dataset, targets: Targets, rng: np.random.Generator) -> Iterator[Plan]:
        check_choice(self.noise, "noise", ("skip", "damp"))
        k = check_count(self.k_neighbors, "k_neighbors")
        growing = [code for code, target in targets.items() if target > data.counts[code]]
        rows = np.flatnonzero(np.isin(data.classes, growing))
        self.safe_levels_ = np.full(len(data), -1)
        if len(rows):
            nearest = neighbors_among(self._points(data), k, self.n_jobs, rows=rows).indices
            self.safe_levels_[rows] = (data.classes[nearest] == data.classes[rows, None]).sum(
                axis=1
            )
        return super()._plans(data, targets, rng)

    def _grow(
        self, data: Dataset, code: int, n_new: int, rng: np.random.Generator
    ) -> Iterator[Plan]:
        members = data.members(code)
        nearest = members[partners(self._points(data, members), self.k_neighbors, self.n_jobs)]
        pairs = np.stack([np.repeat(members, nearest.shape[1]), nearest.ravel()])
        levels = self.safe_levels_[pairs]
        if self.noise == "damp" or not levels.any():
            levels += 1
        breeds = levels.any(axis=0)
        (seeds, mates), (seed_level, mate_level) = pairs[:, breeds], levels[:, breeds]
        reach = np.minimum(seed_level, mate_level) / np.maximum(seed_level, mate_level)
        start = np.where(seed_level >= mate_level, 0, 1 - reach)
        while True:
            drawn = rng.integers(len(seeds), size=n_new)
            gaps = start[drawn] + reach[drawn] * rng.random(n_new)
            yield Plan.breeding(data, seeds[drawn], mates[drawn], gaps, rng)
