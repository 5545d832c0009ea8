"""The base of the classifiers that learn from encoded rows."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import KW_ONLY
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import clone
from sklearn.utils import Tags

from rareclass.classifiers.calibration import HeldOut
from rareclass.classifiers.decision import Decider
from rareclass.classifiers.folds import Split
from rareclass.classifiers.parameters import with_parameters
from rareclass.classifiers.settings import scale_strategies
from rareclass.classifiers.thresholds import Threshold
from rareclass.classifiers.training import Training, encode_like
from rareclass.geometry.points import Matrix
from rareclass.runtime.threads import thread_map
from rareclass.tables import Dataset, Table


@with_parameters
class Classifier(Decider):
    """A classifier of any table.

    A subclass declares its further parameters `with_parameters`, and fills in `_fit` and
    `_scores`, perhaps also `_scores_are_probabilities`. Its docstring may hold the keys of
    `shared_docs`.
    """

    _: KW_ONLY
    n_jobs: int | None = None
    threshold: Threshold = None
    cv: Any = None
    calibrate: bool = True

    _tunes_itself: ClassVar[bool] = False  # if so, it must be shown which rows are real

    @abstractmethod
    def _fit(self, data: Dataset) -> None:
        """Learn from encoded rows. Every class has some, and any weights are above zero."""

    @abstractmethod
    def _scores(self, matrix: Matrix) -> np.ndarray:
        """A column per class, whose largest is the model's own decision."""

    def _fit_training(self, training: Training, hold_out: bool) -> HeldOut | None:
        """Fit, and score unseen rows if asked. A model that tunes itself overrides this."""
        whole = training.part()
        self._fit(whole)
        if not hold_out:
            return None
        return self._score_folds(
            training, lambda part: scale_strategies(clone(self), whole, part.counts, deep=False)
        )

    def _score_folds(self, training: Training, make_model: Callable[[Dataset], Self]) -> HeldOut:
        def score_fold(split: Split) -> np.ndarray:
            data, held_out = training.fold(split)
            model = make_model(data)
            model._remember(training)
            model._fit(data)
            return model._scores(held_out)

        splits = training.scored_splits(only_to_calibrate=self.threshold is None)
        tested = np.concatenate([test for _, test in splits])
        return training.held_out(
            tested, np.concatenate(thread_map(score_fold, splits, self.n_jobs))
        )

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Learn from any table. Rows that share a value of `groups` share an inner fold."""
        self._train(Training.read(X, y, sample_weight, groups, self.cv))
        return self

    def _table_scores(self, table: Table) -> np.ndarray:
        return self._scores(encode_like(table, self._schema, self._sparse))

    def _training_scores(self, training: Training) -> np.ndarray:
        # Behind a Pipeline's transformers, the table is not what this model takes.
        return self._scores(training.data.matrix)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = tags.input_tags.string = True
        return tags
