from typing import Any

from rareclass.combine.two_sided import TwoSidedSampler
from rareclass.over_sampling import SMOTE
from rareclass.sampling import OverSampler, UnderSampler
from rareclass.under_sampling import RandomUnderSampler


class RUSMOTE(TwoSidedSampler):
    """SMOTE for the small classes and random under-sampling for the large ones.

    A reconstruction from a short description in the RBNR paper.

    Parameters
    ----------
    k_neighbors : int, default=5
        See `SMOTE`.
    oversample_share : float, default=0.5
        The part of the gap between the smallest and the largest class that new rows close.
    sampling_strategy, random_state, scale, n_jobs
        See `rareclass.sampling.Sampler`, also for the fitted attributes.
    """

    def _parts(self, **shared: Any) -> tuple[OverSampler, UnderSampler]:
        return SMOTE(k_neighbors=self.k_neighbors, **shared), RandomUnderSampler(**shared)
