"""The base learners of an ensemble, C4.5 or any scikit-learn classifier, behind one interface."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Protocol

import numpy as np
from scipy import sparse
from sklearn.base import clone, is_classifier
from sklearn.utils import get_tags
from sklearn.utils.validation import has_fit_parameter

from rareclass.classifiers.c45.classifier import (
    C45Classifier,
    dense,
    grower_for,
    in_dense_blocks,
    row_counts,
    rules_of,
)
from rareclass.classifiers.c45.growth import Rules, Scratch
from rareclass.classifiers.c45.sorting import Head
from rareclass.geometry.duplicates import find_duplicates
from rareclass.geometry.points import Matrix, take_rows
from rareclass.tables import Dataset
from rareclass.tables.scaling import Scaler

MOST_DENSE_LEVELS = 1000


class Member(Protocol):
    def votes(self, matrix: Matrix) -> np.ndarray:
        """A class code for each row."""

    def shares(self, matrix: Matrix) -> np.ndarray:
        """Each row's probabilities, a column per class."""


# Trains a member on fixed rows, under the weights given.
Trainer = Callable[[np.ndarray], Member]
# Trains a member on other weighted rows at each call.
Fitter = Callable[[Dataset], Member]
Scorer = Callable[[Matrix], np.ndarray]


@dataclass(frozen=True)
class TreeLearner:
    """C4.5, which sorts the rows once for all rounds."""

    rules: Rules
    n_jobs: int | None

    def condense(self, data: Dataset) -> Dataset:
        """Merge identical rows of a class into one heavier row; the trees come out the same."""
        duplicates, n_classes = find_duplicates(data.matrix), len(data.labels)
        if len(duplicates.firsts) > 0.9 * len(data):
            return data
        weights = np.bincount(duplicates.groups * n_classes + data.classes, data.weights)
        groups, classes = np.divmod(np.flatnonzero(weights), n_classes)
        matrix = take_rows(data.matrix, duplicates.firsts[groups])
        return replace(data, matrix=matrix, classes=classes, weights=weights[weights > 0])

    def trainer(self, data: Dataset, rng: np.random.Generator) -> Trainer:
        grower = grower_for(data, self.n_jobs)
        return lambda weights: grower.grow(weights, self.rules)

    def fitter(self, rng: np.random.Generator, first: Dataset | None = None) -> Fitter:
        """For one thread, since calls share memory. If given, `first` starts every call's rows."""
        scratch, head = Scratch(), None if first is None else Head.of(dense(first.matrix))

        def fit(data: Dataset) -> Member:
            return grower_for(data, self.n_jobs, scratch, head).grow(row_counts(data), self.rules)

        return fit

    def apply(self, score: Scorer, matrix: Matrix) -> np.ndarray:
        """`score(matrix)`, with the rows in the form that members take."""
        return in_dense_blocks(score, matrix, self.n_jobs)


@dataclass(frozen=True)
class EstimatorMember:
    """A scikit-learn classifier that was fitted on class codes."""

    estimator: Any
    n_classes: int

    def votes(self, matrix: Matrix) -> np.ndarray:
        return self.estimator.predict(matrix).astype(np.intp)

    def shares(self, matrix: Matrix) -> np.ndarray:
        if not hasattr(self.estimator, "predict_proba"):
            return np.eye(self.n_classes)[self.votes(matrix)]
        shares = np.zeros((matrix.shape[0], self.n_classes))
        shares[:, self.estimator.classes_] = self.estimator.predict_proba(matrix)
        return shares


@dataclass(frozen=True)
class EstimatorLearner:
    """Any classifier. With a `scaler`, levels reach it as indicators and gaps as medians."""

    estimator: Any
    scaler: Scaler | None

    def condense(self, data: Dataset) -> Dataset:
        return data

    def trainer(self, data: Dataset, rng: np.random.Generator) -> Trainer:
        matrix = self._numbers(data.matrix)

        def train(weights: np.ndarray) -> Member:
            model = clone(self.estimator)
            seeds = [name for name in model.get_params() if name.split("__")[-1] == "random_state"]
            model.set_params(**{name: int(rng.integers(2**31 - 1)) for name in sorted(seeds)})
            if has_fit_parameter(model, "sample_weight"):
                model.fit(matrix, data.classes, sample_weight=weights)
            else:
                rows = _draw_by_weight(data, weights, rng)
                model.fit(take_rows(matrix, rows), data.classes[rows])
            return EstimatorMember(model, len(data.labels))

        return train

    def fitter(self, rng: np.random.Generator, first: Dataset | None = None) -> Fitter:
        return lambda data: self.trainer(data, rng)(row_counts(data))

    def apply(self, score: Scorer, matrix: Matrix) -> np.ndarray:
        return score(self._numbers(matrix))

    def _numbers(self, matrix: Matrix) -> Matrix:
        if self.scaler is None:
            return matrix
        numbers = self.scaler.points(matrix).coordinates(None)
        turned_sparse = sparse.issparse(numbers) and not sparse.issparse(matrix)
        if not turned_sparse or get_tags(self.estimator).input_tags.sparse:
            return numbers
        if self.scaler.n_levels.max() > MOST_DENSE_LEVELS:
            raise ValueError(
                f"A column has {self.scaler.n_levels.max():,} levels, which are too many for "
                f"{type(self.estimator).__name__}, as it takes no sparse input. Use an estimator "
                "that does, or the default, or leave the column out."
            )
        return numbers.toarray()


Learner = TreeLearner | EstimatorLearner


def learner_for(estimator: Any, data: Dataset, n_jobs: int | None) -> Learner:
    """The learner that an ensemble's `estimator` parameter means."""
    if estimator is None:
        estimator = C45Classifier()
    if type(estimator) is C45Classifier and estimator.threshold is None:
        return TreeLearner(rules_of(estimator), n_jobs)
    is_estimator = hasattr(estimator, "__sklearn_tags__") and not isinstance(estimator, type)
    if not (is_estimator and is_classifier(estimator)):
        raise ValueError(
            "estimator must be a classifier such as C45Classifier(max_depth=4), or None, "
            f"not {estimator!r}."
        )
    values = data.matrix.data if sparse.issparse(data.matrix) else data.matrix
    scaler = None
    if data.n_levels.any() or np.isnan(values).any():
        scaler = Scaler.fit(data.matrix, data.n_levels, scale=False, names=data.names)
    return EstimatorLearner(estimator, scaler)


def _draw_by_weight(data: Dataset, weights: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A bootstrap sample that follows the weights and misses no class."""
    rows = rng.choice(len(data), len(data), p=weights / weights.sum())
    missed = np.setdiff1d(np.flatnonzero(data.counts), data.classes[rows])
    return np.r_[rows, [rng.choice(data.members(code)) for code in missed]].astype(np.intp)
