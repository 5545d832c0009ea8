from typing import Any

from rareclass.combine.two_sided import TwoSidedSampler
from rareclass.over_sampling import SMOTE
from rareclass.sampling import OverSampler, UnderSampler
from rareclass.under_sampling import ClusterCentroids


class SMOTEClustering(TwoSidedSampler):
    """SMOTE for the small classes, and k-means representatives for the large ones.

    A reconstruction from a short description in the RBNR paper.

    Parameters
    ----------
    k_neighbors : int, default=5
        See `SMOTE`.
    oversample_share : float, default=0.5
        The part of the gap between the smallest and the largest class that new rows close.
    voting : {"hard", "soft"}, default="hard"
        A cluster is represented by its most central row, or by its centre.
    sampling_strategy, random_state, scale, n_jobs
        See `rareclass.sampling.Sampler`, also for the fitted attributes.
    """

    voting: str = "hard"

    def _parts(self, **shared: Any) -> tuple[OverSampler, UnderSampler]:
        return (
            SMOTE(k_neighbors=self.k_neighbors, **shared),
            ClusterCentroids(voting=self.voting, **shared),
        )
