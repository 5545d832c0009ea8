from typing import Any

from rareclass.combine.two_sided import TwoSidedSampler
from rareclass.over_sampling import SafeLevelSMOTE
from rareclass.sampling import OverSampler, UnderSampler
from rareclass.under_sampling import DensityUnderSampler


class RBNR(TwoSidedSampler):
    """Resampling based on neighbour relationships (Li et al., 2021).

    Small classes grow by `SafeLevelSMOTE`, and large ones are thinned by `DensityUnderSampler`.

    Parameters
    ----------
    k_neighbors : int, default=5
        The k of safe levels, partners and density.
    oversample_share : float, default=0.5
        The part of the gap between the smallest and the largest class that new rows close.
    noise : {"damp", "skip"}, default="damp"
        See `SafeLevelSMOTE`.
    sampling_strategy, random_state, scale, n_jobs
        See `rareclass.sampling.Sampler`, also for more fitted attributes.

    Attributes
    ----------
    safe_levels_ : ndarray of shape (n_rows,)
        The safe level of each input row; -1 in a class that gained no rows.
    """

    noise: str = "damp"

    def _parts(self, **shared: Any) -> tuple[OverSampler, UnderSampler]:
        return (
            SafeLevelSMOTE(k_neighbors=self.k_neighbors, noise=self.noise, **shared),
            DensityUnderSampler(k_neighbors=self.k_neighbors, **shared),
        )

    def _adopt(self, grower: Any) -> None:
        self.safe_levels_ = grower.safe_levels_
