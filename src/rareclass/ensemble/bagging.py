"""The one bagging loop: a member for each plan of a sampler, trained side by side."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import ClassVar

import numpy as np

from rareclass.ensemble.base import Ensemble
from rareclass.ensemble.learners import Learner, Member, learner_for
from rareclass.runtime.checks import check_count, make_rng
from rareclass.runtime.threads import thread_map
from rareclass.sampling import Plan
from rareclass.tables import Dataset

# Smaller bags spend their time in Python, where threads only get in each other's way.
THREADED_FROM = 20_000

SHARED_DOCS = {
    "{bagging_parameters}": """{estimator}
    n_estimators : int, default=30
        The number of bags.
    {seed_and_threads}""",
    "{bagging_attributes}": """{members}
    estimators_samples_ : list of ndarray
        The positions of the real rows in each member's bag.""",
}


def bag(
    learner: Learner,
    data: Dataset,
    plans: Sequence[Plan],
    rng: np.random.Generator,
    n_jobs: int | None,
) -> list[Member]:
    """A member for each plan. Each has its own seed, so threads do not change the result."""

    def train(task: tuple[Plan, int]) -> Member:
        plan, seed = task
        return learner.fitter(np.random.default_rng(seed))(plan.apply(data, n_jobs))

    seeds = rng.integers(2**63, size=len(plans)).tolist()
    threads = n_jobs if len(plans[0]) * len(data.n_levels) >= THREADED_FROM else 1
    return thread_map(train, zip(plans, seeds, strict=True), threads)


class BaggingClassifier(Ensemble):
    """The base of the baggers, which differ in `_plans` and perhaps in `_vote`."""

    shared_docs: ClassVar[dict[str, str]] = SHARED_DOCS | Ensemble.shared_docs

    @abstractmethod
    def _plans(self, data: Dataset, rng: np.random.Generator) -> Iterator[Plan]:
        """An endless run of bags."""

    def _vote(self, member: Member, data: Dataset) -> float:
        return 1.0

    def _fit(self, data: Dataset) -> None:
        n_bags, rng = check_count(self.n_estimators, "n_estimators"), make_rng(self.random_state)
        self._learner = learner_for(self.estimator, data, self.n_jobs)
        plans = list(islice(self._plans(data, rng), n_bags))
        self.estimators_ = bag(self._learner, data, plans, rng, self.n_jobs)
        self.estimators_samples_ = [plan.kept for plan in plans]
        votes = np.array([self._vote(member, data) for member in self.estimators_])
        self.estimator_weights_ = votes if votes.any() else np.ones(n_bags)
