"""Under-sampling that turns from easy rows to hard ones as the ensemble grows."""

import math
from dataclasses import KW_ONLY
from typing import Any

import numpy as np

from rareclass.classifiers.parameters import with_parameters
from rareclass.ensemble.balanced import BalancedEnsemble
from rareclass.ensemble.draws import Stage, Urn
from rareclass.runtime.checks import check_count, make_rng
from rareclass.sampling.draws import apportion
from rareclass.tables import Dataset


@with_parameters
class SelfPacedEnsembleClassifier(BalancedEnsemble):
    """The self-paced ensemble of Liu et al., ICDE 2020.

    A row's hardness is 1 less the probability that the members so far give its class. For member
    i of n, a large class is cut into bins by hardness, and each bin gives rows in proportion to
    1 / (its mean hardness + tan(iπ / 2n)). A first member, on a random draw, only starts this off.

    Parameters
    ----------
    estimator : classifier, default=None
        The base learner. None is scikit-learn's `DecisionTreeClassifier()`.
    n_estimators : int, default=10
        The number of members that vote.
    k_bins : int, default=20
        The number of equally wide bins between hardness 0 and 1.
    {strategy}
    {seed_and_threads}
    {decision_parameters}

    Attributes
    ----------
    {members}
    estimator_ : classifier
        The base learner, unfitted.
    {n_classes}
    {decision_attributes}
    """

    estimator: Any = None
    _: KW_ONLY
    n_estimators: int = 10
    k_bins: int = 20

    _soft = True

    def _fit(self, data: Dataset) -> None:
        n_members, rng = check_count(self.n_estimators, "n_estimators"), make_rng(self.random_state)
        k_bins = check_count(self.k_bins, "k_bins")
        stage = Stage.under_sampling(data, self.sampling_strategy, replace=False)
        self._learner = self._make_learner(data)
        fit = self._learner.fitter(rng)
        urn = Urn(data, stage)
        members, errors = [fit(data.take(urn.draw(rng)))], np.zeros(len(data))
        own_cells = np.arange(len(data)) * len(data.labels) + data.classes
        for i in range(1, n_members + 1):
            errors += 1 - self._learner.apply(members[-1].shares, data.matrix).take(own_cells)
            pace, drawn = math.tan(i / n_members * math.pi / 2), []
            for rows, size in zip(urn.members, stage.sizes.tolist(), strict=True):
                drawn.append(rows[paced_draw(errors[rows] / i, size, k_bins, pace, rng)])
            members.append(fit(data.take(np.sort(np.concatenate(drawn)))))
        self._members, self.estimator_weights_ = members[1:], np.ones(n_members)


def paced_draw(
    hardness: np.ndarray, size: int, k_bins: int, pace: float, rng: np.random.Generator
) -> np.ndarray:
    """`size` distinct positions, for a `pace` above 0. What a bin lacks comes from the others."""
    bins = np.clip((hardness * k_bins + 1e-9).astype(np.intp), 0, k_bins - 1)
    counts = np.bincount(bins)
    weights = 1 / (np.bincount(bins, hardness) / np.maximum(counts, 1) + pace)
    quotas = np.zeros_like(counts)
    while lacking := size - int(quotas.sum()):
        quotas = np.minimum(counts, quotas + apportion(weights * (quotas < counts), lacking, rng))
    return np.concatenate(
        [
            rng.choice(np.flatnonzero(bins == b), quotas[b], replace=False)
            for b in np.flatnonzero(quotas)
        ]
    )
