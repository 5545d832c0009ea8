from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from rareclass.over_sampling.smote import SMOTE
from rareclass.runtime.checks import check_choice
from rareclass.sampling import Plan
from rareclass.sampling.draws import Couples
from rareclass.sampling.neighborhoods import NeighborCount
from rareclass.sampling.targets import Targets
from rareclass.tables import Dataset


class BorderlineSMOTE(SMOTE):
    """SMOTE seeded only by rows in danger (Han et al., 2005).

    A row is in danger if at least half of its neighbours, but not all, are of other classes.

    Parameters
    ----------
    k_neighbors : int, default=5
        A seed's partner is one of this many nearest rows.
    m_neighbors : int, default=10
        The neighbours that decide on danger.
    kind : {"borderline-1", "borderline-2"}, default="borderline-1"
        Partners are of the seed's class, or of any. A new row goes at most halfway to a partner
        of another class, and takes no category from it.
    sampling_strategy, random_state, scale, n_jobs
        See `rareclass.sampling.Sampler`, also for more fitted attributes.

    Attributes
    ----------
    in_danger_indices : dict
        For each label that gained rows, the input positions of its rows in danger.
    """

    m_neighbors: NeighborCount = 10
    kind: str = "borderline-1"

    def _plans(self, data: Dataset, targets: Targets, rng: np.random.Generator) -> Iterator[Plan]:
        check_choice(self.kind, "kind", ("borderline-1", "borderline-2"))
        self.in_danger_indices: dict[Any, np.ndarray] = {}
        return super()._plans(data, targets, rng)

    def _grow(
        self, data: Dataset, code: int, n_new: int, rng: np.random.Generator
    ) -> Iterator[Plan]:
        members, partners = self._partners(data, code)
        strangers = self._strangers(data, members, "m_neighbors").mean(axis=1)
        seeds = (strangers >= 0.5) & (strangers < 1)
        self.in_danger_indices[data.labels.tolist()[code]] = members[seeds]
        seeds |= not seeds.any()
        if self.kind == "borderline-1":
            return Couples.of(members[seeds], partners[seeds]).breed(data, n_new, rng)
        partners = self._finder("k_neighbors").among(self._points(data), members[seeds])
        plans = Couples.of(members[seeds], partners).breed(data, n_new, rng)
        return (_short_of_strangers(plan, data) for plan in plans)


def _short_of_strangers(plan: Plan, data: Dataset) -> Plan:
    seeds, partners = plan.parents.T
    crossing = data.classes[seeds] != data.classes[partners]
    gaps = np.where(crossing, plan.gaps / 2, plan.gaps)
    # While gap plus dither stays below 1, what cannot be blended comes from the seed.
    dithers = np.where(crossing, plan.dithers * (1 - gaps), plan.dithers)
    return replace(plan, gaps=gaps, dithers=dithers)
