"""Bagging that favours the central rows of the large classes."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

import numpy as np

from rareclass.classifiers.thresholds import Threshold
from rareclass.ensemble.bagging import Bag, BaggingClassifier, Drawer
from rareclass.ensemble.base import Unweighted
from rareclass.ensemble.learners import Member
from rareclass.geometry.clusters import kmeans
from rareclass.geometry.density import largest
from rareclass.geometry.index import Index
from rareclass.runtime.checks import Seed, check_count
from rareclass.sampling import Plan, Strategy, UnderSampler
from rareclass.tables import Dataset


class KAcBagClassifier(Unweighted, BaggingClassifier):
    """Trees on balanced bags that favour central large-class rows, voting by their accuracy.

    A reconstruction from a short description. A large-class row starts with weight 1, and gains 1
    in each k-means run that leaves it no farther from its centre than its cluster's mean distance.
    A bag holds the whole rare class and a draw by weight, without replacement, from the others.
    A member's vote is its accuracy on all training rows.

    Parameters
    ----------
    {bagging_parameters}
    sampling_strategy : str, float, dict or callable, default="auto"
        The class sizes in a bag, as for `RandomUnderSampler`. The default makes them equal.
    n_clusters : int, default=16
        The k of the first k-means run. Each further run halves it, as long as 2 remain.
    scale : bool, default=True
        Whether distances are measured on standardised columns.
    {decision_parameters}

    Attributes
    ----------
    {bagging_attributes}
    {decision_attributes}
    """

    def __init__(
        self,
        estimator: Any = None,
        *,
        n_estimators: int = 30,
        random_state: Seed = None,
        n_jobs: int | None = None,
        sampling_strategy: Strategy = "auto",
        n_clusters: int = 16,
        scale: bool = True,
        threshold: Threshold = None,
        cv: Any = None,
        calibrate: bool = True,
    ) -> None:
        self.estimator = estimator
        self.n_estimators = n_estimators
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.sampling_strategy = sampling_strategy
        self.n_clusters = n_clusters
        self.scale = scale
        self.threshold = threshold
        self.cv = cv
        self.calibrate = calibrate

    def _drawer(self, data: Dataset, rng: np.random.Generator) -> Drawer:
        first = check_count(self.n_clusters, "n_clusters")
        ks = [first >> run for run in range(max(1, first.bit_length() - 1))]
        sampler = _CentralSampler(self.sampling_strategy, ks, self.scale, self.n_jobs)
        plans = list(islice(sampler.plans(data, rng), self.n_estimators))
        return lambda number, _: Bag(plans[number].apply(data, self.n_jobs), plans[number].kept)

    def _vote(self, member: Member, data: Dataset) -> float:
        return float(np.mean(self._learner.apply(member.votes, data.matrix) == data.classes))


class _CentralSampler(UnderSampler):
    def __init__(
        self, sampling_strategy: Strategy, n_clusters: list[int], scale: bool, n_jobs: int | None
    ) -> None:
        self.sampling_strategy = sampling_strategy
        self.n_clusters = n_clusters
        self.scale = scale
        self.n_jobs = n_jobs

    def _shrink(
        self, data: Dataset, code: int, size: int, rng: np.random.Generator
    ) -> Iterator[Plan]:
        members = data.members(code)
        weights = centrality(Index(self._points(data, members), self.n_jobs), self.n_clusters, rng)
        while True:
            drawn = largest(weights / rng.exponential(size=len(members)), size)
            yield Plan.reducing(data, code, members[drawn])


def centrality(rows: Index, n_clusters: Sequence[int], rng: np.random.Generator) -> np.ndarray:
    """One more than the number of k-means runs in which each row is central to its cluster."""
    weights = np.ones(len(rows.points))
    for k in n_clusters:
        labels, _, distances = kmeans(rows, k, rng, tol=0.02)  # rough clusters rank rows as well
        means = np.bincount(labels, distances)[labels] / np.bincount(labels)[labels]
        weights += distances <= means * (1 + 1e-9)
    return weights
