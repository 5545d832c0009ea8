"""Bagging on random balanced draws: warm starts, and scores from out of the bag."""

import warnings
from dataclasses import KW_ONLY, field
from typing import Any, ClassVar, Self

import numpy as np
from scipy import sparse
from sklearn.base import clone
from sklearn.metrics import accuracy_score

from rareclass.classifiers.calibration import HeldOut
from rareclass.classifiers.parameters import with_parameters
from rareclass.classifiers.settings import scale_strategies
from rareclass.classifiers.training import Training, encode_like
from rareclass.ensemble.bagging import Bag, BaggingClassifier
from rareclass.ensemble.balanced import BalancedEnsemble
from rareclass.geometry.points import Matrix, take_rows
from rareclass.runtime.checks import check_count
from rareclass.tables import Dataset

# Rare rows are left out by fewer members than common ones, and so get coarser scores. With fewer
# than this many, calibration would learn that difference, which new rows do not show.
ENOUGH_JUDGES = 10

SHARED_DOCS = {
    "{oob_score}": """oob_score : bool or callable, default=False
        Whether to score each row by the members that did not draw it. A function of the true
        and the predicted labels replaces accuracy in `oob_score_`.""",
    "{warm_start_and_verbose}": """warm_start : bool, default=False
        Whether `fit` keeps the members that it has, and adds more up to `n_estimators`.
    verbose : int, default=0
        Above 0, a line is printed for each member.""",
    "{oob_attributes}": """oob_decision_function_ : ndarray
        With `oob_score`: each row's uncalibrated class shares by the members that did not draw
        it, or NaN if all did.
    oob_score_ : float
        With `oob_score`: the accuracy of those shares.""",
}


@with_parameters
class RandomBags(BalancedEnsemble, BaggingClassifier):
    """Members with equal votes, which they divide by their class shares."""

    _: KW_ONLY
    replacement: bool = False
    warm_start: bool = False
    verbose: int = 0
    oob_score: Any = field(default=False, init=False)

    shared_docs: ClassVar[dict[str, str]] = (
        SHARED_DOCS | BaggingClassifier.shared_docs | BalancedEnsemble.shared_docs
    )
    _soft = True

    def _n_kept(self) -> int:
        return len(getattr(self, "_members", [])) if self._flag("warm_start") else 0

    def _report(self, number: int, bag: Bag) -> None:
        if self.verbose:
            print(f"Member {number + 1} of {self.n_estimators}: {len(bag.data):,} rows\n", end="")

    def _remember(self, training: Training) -> None:
        if not isinstance(self.verbose, bool):
            check_count(self.verbose, "verbose", least=0)
        if not callable(self.oob_score):
            self._flag("oob_score")
        if self._n_kept():
            self._check_warm_start(training)
        for stale in ("oob_score_", "oob_decision_function_"):
            self.__dict__.pop(stale, None)
        super()._remember(training)
        self._counts = training.data.counts

    def _check_warm_start(self, training: Training) -> None:
        data, schema, n_kept = training.data, training.schema, self._n_kept()
        if check_count(self.n_estimators, "n_estimators") < n_kept:
            raise ValueError(
                f"n_estimators is {self.n_estimators}, but warm_start keeps the {n_kept} members "
                "that there are. Ask for more, or set warm_start=False."
            )
        if (
            (schema.names, schema.levels) != (self._schema.names, self._schema.levels)
            or sparse.issparse(data.matrix) != self._sparse
            or data.labels.tolist() != self.classes_.tolist()
            or type(self._make_learner(data)) is not type(self._learner)
        ):
            raise ValueError(
                "warm_start needs the classes, columns, category levels and kind of estimator of "
                "the first fit. Set warm_start=False to start anew."
            )
        if self.oob_score and (data.counts != self._counts).any():
            raise ValueError("With warm_start, oob_score needs the same rows in every fit.")
        if self.n_estimators == n_kept:
            warnings.warn("warm_start adds no member until n_estimators is raised.", stacklevel=2)

    def _fit_training(self, training: Training, hold_out: bool) -> HeldOut | None:
        n_kept, data = self._n_kept(), training.part()
        self._fit(data)
        held_out = None
        # Members of an earlier fit may have seen these rows in other positions.
        if hold_out and training.may_leave_one_out and not n_kept:
            held_out = self._held_out_of_bag(training)
        if training.resample is None and len(data) < len(training.table):
            new = self.estimators_samples_[n_kept:]
            self.estimators_samples_[n_kept:] = [training.positions[drawn] for drawn in new]
        if self.oob_score:
            self._score_out_of_bag(training)
        if hold_out and held_out is None:
            return self._score_folds(training, lambda part: self._for_part(data, part))
        return held_out

    def _for_part(self, whole: Dataset, part: Dataset) -> Self:
        """The model for an inner fold."""
        return scale_strategies(clone(self), whole, part.counts, deep=False).set_params(verbose=0)

    def _held_out_of_bag(self, training: Training) -> HeldOut | None:
        """A member that drew a row has also seen its duplicates."""
        data, twins = training.data, training.twins
        assert twins is not None
        firsts = np.unique(twins, return_index=True)[1]
        seen = [np.unique(twins[drawn]) for drawn in self.estimators_samples_]
        judges = _judges(seen, len(firsts))[twins]
        if (np.bincount(data.classes, judges) < ENOUGH_JUDGES * data.counts).any():
            return None
        distinct = data.matrix if len(firsts) == len(data) else take_rows(data.matrix, firsts)
        rows = np.flatnonzero(judges)
        return training.held_out(rows, self._out_of_bag(distinct, seen)[twins[rows]])

    def _score_out_of_bag(self, training: Training) -> None:
        if training.resample is not None:
            raise ValueError(
                "oob_score is of no use on resampled rows, whose copies and parents are in other "
                "bags. Leave out the outer sampler, or set oob_score=False."
            )
        data, matrix = training.data, encode_like(training.table, self._schema, self._sparse)
        shares = self._out_of_bag(matrix, [np.unique(drawn) for drawn in self.estimators_samples_])
        judged = ~np.isnan(shares[training.positions, 0])
        if (never := np.bincount(data.classes, judged) == 0).any():
            raise ValueError(
                f"oob_score needs rows that some member did not draw, but every member drew all "
                f"of the classes {data.labels[never].tolist()}. Set bootstrap=True, or add members."
            )
        if not judged.all():
            warnings.warn(
                f"Every member drew {np.count_nonzero(~judged)} of the rows, which so have no "
                "out-of-bag score. Raise n_estimators.",
                stacklevel=2,
            )
        true = data.labels[data.classes[judged]]
        predicted = data.labels[shares[training.positions[judged]].argmax(axis=1)]
        score = self.oob_score if callable(self.oob_score) else accuracy_score
        self.oob_decision_function_, self.oob_score_ = shares, score(true, predicted)

    def _out_of_bag(self, matrix: Matrix, seen: list[np.ndarray]) -> np.ndarray:
        """The vote of all members less that of those who saw a row: bags are small."""
        votes = self._scores(matrix) * len(self)
        for member, rows in zip(self._members, seen, strict=True):
            votes[rows] -= self._learner.apply(member.shares, take_rows(matrix, rows))
        judges = _judges(seen, len(votes))
        shares = votes / np.where(judges, judges, np.nan)[:, None]
        return shares.round(10).clip(0, 1)  # What subtracting leaves behind must not break ties.


def _judges(seen: list[np.ndarray], n_rows: int) -> np.ndarray:
    """For each row, the number of members that have not seen it."""
    judges = np.full(n_rows, len(seen))
    for rows in seen:
        judges[rows] -= 1
    return judges
