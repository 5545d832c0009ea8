"""Boosting after under-sampling with weighted boundary points."""

from typing import Any

import numpy as np

from rareclass.classifiers.thresholds import Threshold
from rareclass.ensemble.base import Unweighted
from rareclass.ensemble.boosting import (
    BoostingClassifier,
    Round,
    RoundRows,
    standing_for,
    with_class_totals,
)
from rareclass.runtime.checks import Seed, check_choice
from rareclass.tables import Dataset
from rareclass.under_sampling.weighted_boundary import WeightedBoundaryUnderSampler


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

    def __init__(
        self,
        estimator: Any = None,
        *,
        n_estimators: int = 30,
        random_state: Seed = None,
        n_jobs: int | None = None,
        balance: str | None = None,
        k_neighbors: int = 10,
        boundary: str = "variation",
        boundary_share: float = 0.2,
        scale: bool = True,
        threshold: Threshold = None,
        cv: Any = None,
        calibrate: bool = True,
    ) -> None:
        self.estimator = estimator
        self.n_estimators = n_estimators
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.balance = balance
        self.k_neighbors = k_neighbors
        self.boundary = boundary
        self.boundary_share = boundary_share
        self.scale = scale
        self.threshold = threshold
        self.cv = cv
        self.calibrate = calibrate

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
