from typing import Any

from rareclass.combine.two_sided import TwoSidedSampler
from rareclass.over_sampling import SafeLevelSMOTE
from rareclass.runtime.checks import Seed
from rareclass.sampling import OverSampler, Strategy, UnderSampler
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

    def __init__(
        self,
        *,
        sampling_strategy: Strategy = "auto",
        random_state: Seed = None,
        k_neighbors: int = 5,
        oversample_share: float = 0.5,
        noise: str = "damp",
        scale: bool = True,
        n_jobs: int | None = None,
    ) -> None:
        self.sampling_strategy = sampling_strategy
        self.random_state = random_state
        self.k_neighbors = k_neighbors
        self.oversample_share = oversample_share
        self.noise = noise
        self.scale = scale
        self.n_jobs = n_jobs

    def _parts(self, **shared: Any) -> tuple[OverSampler, UnderSampler]:
        return (
            SafeLevelSMOTE(k_neighbors=self.k_neighbors, noise=self.noise, **shared),
            DensityUnderSampler(k_neighbors=self.k_neighbors, **shared),
        )

    def _adopt(self, grower: Any, shrinker: Any) -> None:
        self.safe_levels_ = grower.safe_levels_
