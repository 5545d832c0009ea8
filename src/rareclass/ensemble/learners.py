"""The base learners of an ensemble, C4.5 or any scikit-learn classifier, behind one interface."""

from collections.abc import Callable, Mapping
from copy import copy
from dataclasses import dataclass, replace
from functools import partial
from numbers import Real
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import clone, is_classifier
from sklearn.utils import get_tags
from sklearn.utils.validation import has_fit_parameter

from rareclass.classifiers.blocks import Scorer, in_blocks
from rareclass.classifiers.c45.classifier import (
    C45Classifier,
    grower_for,
    row_counts,
    rules_of,
)
from rareclass.classifiers.c45.growth import Rules, Scratch
from rareclass.classifiers.c45.sorting import Head
from rareclass.classifiers.cost_sensitive import CostSensitiveClassifier
from rareclass.classifiers.decision import Decider
from rareclass.classifiers.levels import many_levelled
from rareclass.classifiers.waiting import interruptible
from rareclass.ensemble.members import EstimatorMember, Member, Narrowed, is_plain_tree
from rareclass.geometry.duplicates import find_duplicates
from rareclass.geometry.points import Matrix, take_rows
from rareclass.runtime.compiled import as_input
from rareclass.sampling.estimators import seeded
from rareclass.tables import Dataset
from rareclass.tables.scaling import Scaler

LONG_FIT_CELLS = 100_000
MOST_DENSE_LEVELS = 1000
FAR_OUT = 1024  # this many spreads from zero, float32 has about 10,000 steps left for a spread


# Trains a member on fixed rows, under the weights given.
Trainer = Callable[[np.ndarray], Member]
# Trains a member on other weighted rows at each call.
Fitter = Callable[[Dataset], Member]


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
        scratch = Scratch()
        head = None if first is None or sparse.issparse(first.matrix) else Head.of(first.matrix)

        def fit(data: Dataset) -> Member:
            return grower_for(data, self.n_jobs, scratch, head).grow(row_counts(data), self.rules)

        return fit

    def apply(self, score: Scorer, matrix: Matrix) -> np.ndarray:
        """`score(matrix)`, with the rows in the form that members take."""
        if sparse.issparse(matrix):
            return in_blocks(score, matrix, self.n_jobs)
        return in_blocks(lambda block: score(as_input(block, np.float64)), matrix, self.n_jobs)

    def sources(self, width: int) -> np.ndarray:
        """For each column that members take, the one of the table's `width` that it comes from."""
        return np.arange(width)

    def prepared(self, data: Dataset) -> tuple[Self, Dataset]:
        """The rows with the columns that members take, and the learner for such rows."""
        return self, data


@dataclass(frozen=True)
class EstimatorLearner:
    """Any classifier. With a `scaler`, levels reach it as indicators, and gaps filled."""

    estimator: Any
    scaler: Scaler | None
    n_jobs: int | None
    origins: np.ndarray | None = None  # subtracted from the columns

    def condense(self, data: Dataset) -> Dataset:
        return data

    def trainer(self, data: Dataset, rng: np.random.Generator) -> Trainer:
        matrix = self.taken(data.matrix)
        labels = data.labels if _may_name_classes(self.estimator) else None
        y = data.classes if labels is None else labels[data.classes]

        def train(weights: np.ndarray) -> Member:
            if is_plain_tree(self.estimator):
                model = _fit_tree(self.estimator, matrix, y, weights, rng)
                return EstimatorMember(model, len(data.labels), labels)
            model = seeded(self.estimator, rng)
            if data.weights is None:
                model.fit(matrix, y)
            elif has_fit_parameter(model, "sample_weight"):
                model.fit(matrix, y, sample_weight=weights)
            else:
                rows = _draw_by_weight(data, weights, rng)
                model.fit(take_rows(matrix, rows), y[rows])
            return EstimatorMember(model, len(data.labels), labels)

        return train

    def fitter(self, rng: np.random.Generator, first: Dataset | None = None) -> Fitter:
        return lambda data: self.trainer(data, rng)(row_counts(data))

    def apply(self, score: Scorer, matrix: Matrix) -> np.ndarray:
        if is_plain_tree(self.estimator):
            return in_blocks(lambda block: score(self.taken(block)), matrix, self.n_jobs)
        return score(self.taken(matrix))

    def sources(self, width: int) -> np.ndarray:
        if self.scaler is None:
            return np.arange(width)
        n_levels = self.scaler.n_levels
        nominal = np.flatnonzero(n_levels)
        # Numbers come first. Gaps and unseen levels have indicators too.
        return np.r_[np.flatnonzero(n_levels == 0), nominal.repeat(n_levels[nominal] + 2)]

    def prepared(self, data: Dataset) -> tuple[Self, Dataset]:
        matrix = self._numbers(data.matrix)
        n_levels = np.zeros(matrix.shape[1], np.intp)
        plain = replace(self, scaler=None, origins=None)
        return plain, replace(data, matrix=matrix, n_levels=n_levels)

    def taken(self, matrix: Matrix) -> Matrix:
        """The rows as members take them: for scikit-learn's trees, converted once for all."""
        numbers = self._numbers(matrix)
        if not is_plain_tree(self.estimator):
            return numbers
        numbers = numbers.astype(np.float32, copy=False)
        if not sparse.issparse(numbers):
            return numbers
        indices = (part.astype(np.int32, copy=False) for part in (numbers.indices, numbers.indptr))
        return sparse.csr_array((numbers.data, *indices), numbers.shape)

    def _numbers(self, matrix: Matrix) -> Matrix:
        scaler = self.scaler
        if self.origins is not None:
            matrix = matrix - self.origins
            scaler = scaler and replace(scaler, fills=scaler.fills - self.origins)
        if scaler is None:
            return matrix
        numbers = scaler.points(matrix).coordinates(None)
        turned_sparse = sparse.issparse(numbers) and not sparse.issparse(matrix)
        if not turned_sparse or get_tags(self.estimator).input_tags.sparse:
            return numbers
        if scaler.n_levels.max() > MOST_DENSE_LEVELS:
            raise ValueError(
                f"A column has {scaler.n_levels.max():,} levels, which are too many for "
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
    stays_dense = not (sparse.issparse(data.matrix) or many_levelled(data.n_levels).any())
    keep_gaps = stays_dense and get_tags(estimator).input_tags.allow_nan
    is_trees = type(estimator).__module__.startswith(("sklearn.tree", "sklearn.ensemble"))
    origins = _origins(data) if is_trees else None
    member = _uncalibrated(unseeded(estimator))
    return EstimatorLearner(member, scaler_for(data, keep_gaps), n_jobs, origins)


def fit_narrowed(
    learner: Learner, data: Dataset, chosen: np.ndarray, rng: np.random.Generator
) -> Narrowed:
    """A member that learns from the chosen columns of the table."""
    sources = learner.sources(len(data.n_levels))
    order = np.argsort(sources, kind="stable")
    starts = sources[order].searchsorted(np.arange(len(data.n_levels) + 1))
    columns = np.concatenate([order[starts[c] : starts[c + 1]] for c in chosen])
    learner, data = learner.prepared(data)
    data = replace(data, matrix=data.matrix[:, columns], n_levels=data.n_levels[columns])
    return Narrowed(learner.fitter(rng)(data), columns, len(sources))


def _fit_tree(
    tree: Any, matrix: Matrix, y: np.ndarray, weights: np.ndarray, rng: np.random.Generator
) -> Any:
    """Cloning the tree and checking the rows again would take longer than fitting a small bag."""
    tree = copy(tree)
    tree.random_state = int(rng.integers(2**31 - 1))
    is_plain = not sparse.issparse(matrix) and np.isfinite(matrix).all()
    fit = partial(tree.fit, matrix, y, weights, check_input=not is_plain)
    return fit() if matrix.size < LONG_FIT_CELLS else interruptible(fit)


def _uncalibrated(estimator: Any) -> Any:
    """Calibrated members would undo their own resampling in a vote by class shares."""
    params = estimator.get_params()
    for part in (estimator, *params.values()):
        if isinstance(part, CostSensitiveClassifier) or (
            isinstance(part, Decider) and isinstance(part.threshold, Real)
        ):
            return estimator  # its decision is defined on calibrated probabilities
    switches = [name for name in params if name.split("__")[-1] == "calibrate"]
    return estimator.set_params(**dict.fromkeys(switches, False))


def _may_name_classes(estimator: Any) -> bool:
    """If not, it gets codes, which are quicker and which some libraries insist on."""
    if is_plain_tree(estimator):
        return isinstance(estimator.class_weight, Mapping)
    return any(
        isinstance(value, Mapping)
        or (name.endswith(("constant", "pos_label")) and value is not None)
        or (name.endswith("sampling_strategy") and callable(value))
        for name, value in estimator.get_params().items()
    )


def _origins(data: Dataset) -> np.ndarray | None:
    """The middle of each column, such as one of times, that float32 would blur; else 0."""
    if sparse.issparse(data.matrix) or data.matrix.dtype == np.float32:
        return None
    sample, origins = data.matrix[:: max(1, len(data) // 1000)], np.zeros(len(data.n_levels))
    for column in np.flatnonzero((np.abs(sample) > FAR_OUT).any(axis=0) & (data.n_levels == 0)):
        values = sample[:, column]
        low, middle, high = np.nanpercentile(values, [25, 50, 75])
        if abs(middle) > FAR_OUT * max(1, high - low):
            origins[column] = middle
    return origins if origins.any() else None


def unseeded(estimator: Any) -> Any:
    """A copy for `seeded` to fill in: members with one seed would all make the same choices."""
    seeds = [name for name in estimator.get_params() if name.endswith("random_state")]
    return clone(estimator).set_params(**dict.fromkeys(seeds))


def scaler_for(data: Dataset, keep_gaps: bool = False) -> Scaler | None:
    """What turns the rows into plain numbers, unless they already are."""
    values = data.matrix.data if sparse.issparse(data.matrix) else data.matrix
    if not data.n_levels.any() and (keep_gaps or not np.isnan(values).any()):
        return None
    scaler = Scaler.fit(data.matrix, data.n_levels, scale=False, names=data.names)
    if keep_gaps:
        return replace(scaler, fills=np.where(data.n_levels > 0, scaler.fills, np.nan))
    return scaler


def _draw_by_weight(data: Dataset, weights: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A bootstrap sample that follows the weights and misses no class."""
    rows = rng.choice(len(data), len(data), p=weights / weights.sum())
    missed = np.setdiff1d(np.flatnonzero(data.counts), data.classes[rows])
    return np.r_[rows, [rng.choice(data.members(code)) for code in missed]].astype(np.intp)
