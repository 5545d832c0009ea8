"""The one bagging loop: a member for each bag, trained side by side."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import replace
from typing import ClassVar, NamedTuple, Self

import numpy as np

from rareclass.ensemble.base import Ensemble
from rareclass.ensemble.learners import EstimatorLearner, fit_narrowed
from rareclass.ensemble.members import Member
from rareclass.runtime.checks import check_count, make_rng
from rareclass.runtime.threads import thread_map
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
        The positions of the real rows that each member drew.
    estimators_features_ : list of ndarray
        The positions of the columns that each member drew.""",
}


class Bag(NamedTuple):
    data: Dataset
    drawn: np.ndarray  # the real rows that had a say in it
    columns: np.ndarray | None = None  # None for all

    @classmethod
    def of(cls, data: Dataset, rows: np.ndarray) -> Self:
        return cls(data.take(rows), rows)


# Makes the bag with a given number, on any thread.
Drawer = Callable[[int, np.random.Generator], Bag]


class BaggingClassifier(Ensemble):
    """The base of the baggers, which differ in `_drawer` and perhaps in `_vote`."""

    estimators_samples_: list[np.ndarray]
    estimators_features_: list[np.ndarray]

    shared_docs: ClassVar[dict[str, str]] = SHARED_DOCS | Ensemble.shared_docs

    @abstractmethod
    def _drawer(self, data: Dataset, rng: np.random.Generator) -> Drawer: ...

    def _vote(self, member: Member, data: Dataset) -> float:
        return 1.0

    def _n_kept(self) -> int:
        """How many members of an earlier fit stay."""
        return 0

    def _bag_rows(self, data: Dataset) -> int:
        """Roughly the size of a bag."""
        return int(data.counts.min()) * len(data.labels)

    def _report(self, number: int, bag: Bag) -> None:
        """Called after each member is trained."""

    def _fit(self, data: Dataset) -> None:
        """Each member has its own seed, so neither threads nor warm starts change the result."""
        n_bags, rng = check_count(self.n_estimators, "n_estimators"), make_rng(self.random_state)
        n_kept, all_columns = self._n_kept(), np.arange(len(data.n_levels))
        learner = self._make_learner(data)
        if n_kept and isinstance(learner, EstimatorLearner):
            assert isinstance(self._learner, EstimatorLearner)
            learner = replace(learner, origins=self._learner.origins)
        self._learner = learner
        draw = self._drawer(data, rng)
        seeds = rng.integers(2**63, size=n_bags).tolist()

        def train(number: int) -> tuple[Member, np.ndarray, np.ndarray]:
            rng = np.random.default_rng(seeds[number])
            bag = draw(number, rng)
            if bag.columns is None:
                member = learner.fitter(rng)(bag.data)
            else:
                member = fit_narrowed(learner, bag.data, bag.columns, rng)
            self._report(number, bag)
            return member, bag.drawn, all_columns if bag.columns is None else bag.columns

        threaded = self._bag_rows(data) * len(all_columns) >= THREADED_FROM
        trained = thread_map(train, range(n_kept, n_bags), self.n_jobs if threaded else 1)
        if not n_kept:
            self._members, self.estimators_samples_, self.estimators_features_ = [], [], []
        for member, drawn, columns in trained:
            self._members.append(member)
            self.estimators_samples_.append(drawn)
            self.estimators_features_.append(columns)
        votes = np.array([self._vote(member, data) for member in self._members])
        self.estimator_weights_ = votes if votes.any() else np.ones(n_bags)
