from collections.abc import Iterator

import numpy as np

from rareclass.over_sampling.smote import SMOTE
from rareclass.runtime.checks import check_choice
from rareclass.sampling import Plan
from rareclass.sampling.draws import Couples
from rareclass.sampling.targets import Targets
from rareclass.tables import Dataset


class SafeLevelSMOTE(SMOTE):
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

    noise: str = "skip"

    def _plans(self, data: Dataset, targets: Targets, rng: np.random.Generator) -> Iterator[Plan]:
        self._measure_safety(data, list(self._lacking(data, targets)))
        return super()._plans(data, targets, rng)

    def _measure_safety(self, data: Dataset, codes: list[int]) -> None:
        check_choice(self.noise, "noise", ("skip", "damp"))
        rows = np.flatnonzero(np.isin(data.classes, codes))
        self.safe_levels_ = np.full(len(data), -1)
        self.safe_levels_[rows] = (~self._strangers(data, rows, "k_neighbors")).sum(axis=1)

    def _couples(self, data: Dataset, code: int) -> Couples:
        pairs = np.stack(super()._couples(data, code)[:2])
        levels = self.safe_levels_[pairs]
        if self.noise == "damp" or not levels.any():
            levels += 1
        breeds = levels.any(axis=0)
        (seeds, mates), (seed_level, mate_level) = pairs[:, breeds], levels[:, breeds]
        reach = np.minimum(seed_level, mate_level) / np.maximum(seed_level, mate_level)
        return Couples(seeds, mates, np.where(seed_level >= mate_level, 0, 1 - reach), reach)
