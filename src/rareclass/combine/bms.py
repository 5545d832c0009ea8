from collections.abc import Iterator
from typing import Any

import numpy as np

from rareclass.combine.two_sided import TwoSidedSampler
from rareclass.geometry.density import density_variation, local_density
from rareclass.geometry.neighbors import neighbors_among
from rareclass.geometry.points import Points
from rareclass.over_sampling import SMOTE
from rareclass.runtime.checks import check_count
from rareclass.sampling import OverSampler, Plan, UnderSampler
from rareclass.sampling.draws import Couples
from rareclass.tables import Dataset
from rareclass.under_sampling import DistanceUnderSampler


class BMS(TwoSidedSampler):
    """Boundary mixed sampling: grow small classes at their boundary, thin large ones inside.

    A class's boundary rows are those around which its density varies more than the median. They
    seed `SMOTE`, and `DistanceUnderSampler` thins the others. A reconstruction from a short
    description in the RBNR paper.

    Parameters
    ----------
    k_neighbors : int, default=5
        The k of density and of partners.
    oversample_share : float, default=0.5
        The part of the gap between the smallest and the largest class that new rows close.
    sampling_strategy, random_state, scale, n_jobs
        See `rareclass.sampling.Sampler`, also for the fitted attributes.
    """

    def _parts(self, **shared: Any) -> tuple[OverSampler, UnderSampler]:
        k = check_count(self.k_neighbors, "k_neighbors")
        return _BoundaryGrower(k_neighbors=k, **shared), _InnerThinner(k_neighbors=k, **shared)


class _BoundaryGrower(SMOTE):
    def _grow(
        self, data: Dataset, code: int, n_new: int, rng: np.random.Generator
    ) -> Iterator[Plan]:
        members, partners = self._partners(data, code)
        seeds = _is_boundary(self._points(data, members), self.k_neighbors, self.n_jobs)
        seeds |= not seeds.any()
        return Couples.of(members[seeds], partners[seeds]).breed(data, n_new, rng)


class _InnerThinner(DistanceUnderSampler):
    k_neighbors: int = 5

    def _shrink(
        self, data: Dataset, code: int, size: int, rng: np.random.Generator
    ) -> Iterator[Plan]:
        members = data.members(code)
        is_boundary = _is_boundary(self._points(data, members), self.k_neighbors, self.n_jobs)
        spared, thinned = members[is_boundary], members[~is_boundary]
        if len(spared) > size:  # all inner rows go, and still too many remain
            spared, thinned = spared[:0], spared
        for chosen in self._draws(data, thinned, size - len(spared), rng):
            yield Plan.reducing(data, code, np.r_[spared, chosen])


def _is_boundary(points: Points, k: int, n_jobs: int | None) -> np.ndarray:
    found = neighbors_among(points, k, n_jobs)
    density = local_density(found)
    variation = density_variation(density, density[found.indices])
    return variation > np.median(variation)
