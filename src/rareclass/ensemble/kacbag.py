"""Bagging that favours the central rows of the large classes."""

from collections.abc import Iterator, Sequence
from dataclasses import KW_ONLY
from itertools import islice
from typing import Any

import numpy as np

from rareclass.classifiers.parameters import with_parameters
from rareclass.ensemble.bagging import Bag, BaggingClassifier, Drawer
from rareclass.ensemble.base import Unweighted
from rareclass.ensemble.members import Member
from rareclass.geometry.clusters import kmeans
from rareclass.geometry.density import largest
from rareclass.geometry.index import Index
from rareclass.runtime.checks import Seed, check_count
from rareclass.sampling import Plan, Strategy, UnderSampler
from rareclass.tables import Dataset

MOST_CLUSTERED = 10_000  # more rows would hardly move so few centres


@with_parameters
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

    estimator: Any = None
    _: KW_ONLY
    n_estimators: int = 30
    random_state: Seed = None
    sampling_strategy: Strategy = "auto"
    n_clusters: int = 16
    scale: bool = True

    def _drawer(self, data: Dataset, rng: np.random.Generator) -> Drawer:
        first = check_count(self.n_clusters, "n_clusters")
        ks = [first >> run for run in range(max(1, first.bit_length() - 1))]
        sampler = _CentralSampler(
            sampling_strategy=self.sampling_strategy,
            n_clusters=ks,
            scale=self.scale,
            n_jobs=self.n_jobs,
        )
        plans = list(islice(sampler.plans(data, rng), self.n_estimators))
        return lambda number, _: Bag(plans[number].apply(data, self.n_jobs), plans[number].kept)

    def _vote(self, member: Member, data: Dataset) -> float:
        return float(np.mean(self._learner.apply(member.votes, data.matrix) == data.classes))


class _CentralSampler(UnderSampler):
    n_clusters: Sequence[int]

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
    weights, some = np.ones(len(rows.points)), rows
    if len(weights) > MOST_CLUSTERED:
        drawn = rng.choice(len(weights), MOST_CLUSTERED, replace=False)
        some = Index(rows.points[drawn], rows.n_jobs)
    for k in n_clusters:
        labels, centers, distances = kmeans(some, k, rng, tol=0.02)  # rough ones rank rows as well
        if some is not rows:
            found, groups = (
                Index(centers, rows.n_jobs, like=rows).search(rows, 1),
                rows.duplicates.groups,
            )
            labels, distances = found.indices[groups, 0], found.distances[groups, 0]
        means = np.bincount(labels, distances)[labels] / np.bincount(labels)[labels]
        weights += distances <= means * (1 + 1e-9)
    return weights
