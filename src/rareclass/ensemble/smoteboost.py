"""Boosting with fresh SMOTE rows in every round."""

from dataclasses import KW_ONLY

import numpy as np

from rareclass.classifiers.parameters import with_parameters
from rareclass.ensemble.base import Unweighted
from rareclass.ensemble.boosting import BoostingClassifier, RoundRows
from rareclass.over_sampling.smote import SMOTE
from rareclass.sampling import Strategy
from rareclass.tables import Dataset


@with_parameters
class SMOTEBoostClassifier(Unweighted, BoostingClassifier):
    """AdaBoost.M2 in which each round also learns from fresh SMOTE rows (Chawla et al., 2003).

    A synthetic row weighs what its seed row does, and takes no part in the weight update.
    A member's error is its pseudo-loss on the real rows, and it votes with its class shares.

    Parameters
    ----------
    {boosting_parameters}
    sampling_strategy : str, float, dict or callable, default="auto"
        The class sizes in each round, as for `SMOTE`. The default makes them equal.
    k_neighbors : int, default=5
        A seed row's partner is one of this many nearest rows of its class.
    scale : bool, default=True
        Whether distances are measured on standardised columns.
    {decision_parameters}

    Attributes
    ----------
    {boosting_attributes}
    {decision_attributes}
    """

    _: KW_ONLY
    sampling_strategy: Strategy = "auto"
    k_neighbors: int = 5
    scale: bool = True

    _soft = _only_adds = True

    def _rows(self, data: Dataset, rng: np.random.Generator) -> tuple[Dataset, RoundRows | None]:
        plans = SMOTE(
            sampling_strategy=self.sampling_strategy,
            k_neighbors=self.k_neighbors,
            scale=self.scale,
            n_jobs=self.n_jobs,
        ).plans(data, rng)
        return data, lambda weighted, _: next(plans).apply(weighted, self.n_jobs)
