"""Boosting after under-sampling with weighted boundary points."""

from dataclasses import KW_ONLY

import numpy as np

from rareclass.classifiers.parameters import with_parameters
from rareclass.ensemble.base import Unweighted
from rareclass.ensemble.boosting import (
    BoostingClassifier,
    Round,
    RoundRows,
    standing_for,
    with_class_totals,
)
from rareclass.runtime.checks import check_choice
from rareclass.tables import Dataset
from rareclass.under_sampling.weighted_boundary import WeightedBoundaryUnderSampler


@with_parameters
class CWBUSCClassifier(Unweighted, BoostingClassifier):
    """AdaBoost on what `WeightedBoundaryUnderSampler` keeps of the large classes.

    The method of He, Leng and Wan, Journal of Xidian University 48(4), 2021.

    Parameters
    ----------
    {boosting_parameters}
    balance : {None, "once", "each_round"}, default=None
        None is the paper's method, which usually leaves the classes far from equal. "once" draws
        from the kept rows until they are equal, and "each_round" draws anew for every member.
    k_neighbors : int, default=10
        The neighbours that define density and the boundary.
    boundary : {"variation", "reverse_knn"}, default="variation"
        Boundary points are the rows around which density varies most, or the rows that the
        fewest others have as a neighbour.
    boundary_share : float, default=0.2
        The share of a large class's rows that are boundary points.
    scale : bool, default=True
        Whether distances are measured on standardised columns.
    {decision_parameters}

    Attributes
    ----------
    {boosting_attributes}
    {decision_attributes}
    """

    _: KW_ONLY
    balance: str | None = None
    k_neighbors: int = 10
    boundary: str = "variation"
    boundary_share: float = 0.2
    scale: bool = True

    def _rows(self, data: Dataset, rng: np.random.Generator) -> tuple[Dataset, RoundRows | None]:
        balance = check_choice(self.balance, "balance", (None, "once", "each_round"))
        plans = WeightedBoundaryUnderSampler(
            sampling_strategy=None if balance is None else "auto",
            k_neighbors=self.k_neighbors,
            boundary=self.boundary,
            boundary_share=self.boundary_share,
            scale=self.scale,
            n_jobs=self.n_jobs,
        ).plans(data, rng)
        if balance != "each_round":
            return next(plans).apply(data), None

        def draw(weighted: Dataset, last: Round | None) -> Dataset:
            return standing_for(next(plans).apply(weighted), weighted)

        return with_class_totals(data, np.ones(len(data.labels))), draw
