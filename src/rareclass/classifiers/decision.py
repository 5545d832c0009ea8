"""From a model's scores to labels and probabilities."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from inspect import cleandoc
from textwrap import dedent
from typing import Any, ClassVar

import numpy as np
from scipy import sparse
from scipy.special import expit, log_softmax, logit, logsumexp, softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from rareclass.classifiers.calibration import HeldOut, fit_calibration
from rareclass.classifiers.costs import Costs, cost_cut, is_by_cost
from rareclass.classifiers.thresholds import Curve, Threshold, check_threshold, choose_cut, mend_cut
from rareclass.classifiers.training import Training
from rareclass.runtime.checks import check_flag
from rareclass.tables import Table, as_table
from rareclass.tables.schema import record_columns

# Added to a model's own probabilities, so that a pure leaf is not infinitely sure.
PROBABILITY_FLOOR = 0.01

SHARED_DOCS = {
    "{decision_parameters}": """threshold : float, {"f1", "gmean"} or dict, default=None
        Where `predict` picks a rare class. None keeps the model's own decision, and a number
        is a probability. The others are tuned on held-out rows: the best F or G-mean, a floor
        such as `{"recall": 0.9}` or `{"precision": 0.8}`, or a cap such as
        `{"false_alarm_rate": 0.01}` or `{"flagged_share": 0.05}`. With
        `{"miss_cost": "amount", "false_alarm_cost": 5}`, each row gets the choice of least
        expected cost; a cost is a number, a column's name, or `{"column": position}`.
    cv : int, splitter or iterable of splits, default=None
        The inner folds. None uses the model's own held-out scores where they are honest, else
        5 folds (3 from 20,000 rows). A number of folds shrinks to fit few rare rows.
    calibrate : bool, default=True
        Whether `predict_proba` is calibrated to the real class prior on held-out rows. With a
        `threshold` by cost it always is.""",
    "{decision_attributes}": """classes_ : ndarray
        The labels, sorted.
    threshold_ : float or None
        The probability, of any class but the largest, above which `predict` picks such a
        class. None if a cost comes from a column, or if there are more than two classes and no
        `threshold`.
    n_features_in_ : int
        The number of columns.
    feature_names_in_ : ndarray
        The column names, if all are text.""",
}


class Decider(ClassifierMixin, BaseEstimator, ABC):
    """Turns scores, a column per class, into decisions and calibrated probabilities."""

    threshold: Threshold
    cv: Any
    calibrate: bool
    n_features_in_: int
    shared_docs: ClassVar[dict[str, str]] = SHARED_DOCS
    _savings: np.ndarray | None = None  # what predicting each column saves on a row's class
    _costs: Costs | None = None  # of a `threshold` by cost

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        if cls.__doc__:
            # Python 3.13 strips a docstring's indent, and earlier versions do not.
            cls.__doc__ = cleandoc(cls.__doc__)
            for key, text in cls.shared_docs.items():
                cls.__doc__ = cls.__doc__.replace(key, dedent(f"    {text}"))

    @abstractmethod
    def _fit_training(self, training: Training, hold_out: bool) -> HeldOut | None:
        """Fit, and score unseen rows if asked."""

    @abstractmethod
    def _table_scores(self, table: Table) -> np.ndarray:
        """A column per class, whose largest is the model's own decision."""

    def _training_scores(self, training: Training) -> np.ndarray:
        """The fitted model's scores of `training.data`."""
        return self._table_scores(training.table)[training.positions]

    @property
    def _scores_are_probabilities(self) -> bool:
        """Whether scores sum to 1. If not, their softmax is the uncalibrated probability."""
        return False

    def decision_function(self, X: Any) -> np.ndarray:
        """Scores that agree with `predict`: above 0 for `classes_[1]`, or a column per class."""
        return self._margins(self._checked_scores(X), X)

    def predict(self, X: Any) -> np.ndarray:
        """The model's own decision, or the one that `threshold` sets."""
        return self._labels(self.decision_function(X))

    def predict_proba(self, X: Any) -> np.ndarray:
        """Each class's probability, on the real class prior unless `calibrate=False`."""
        return self._chances(self._checked_scores(X))

    def _decide(self, X: Any) -> tuple[np.ndarray, np.ndarray]:
        """`predict` and `predict_proba`, from one scoring of the rows."""
        scores = self._checked_scores(X)
        return self._labels(self._margins(scores, X)), self._chances(scores)

    def _margins(self, scores: np.ndarray, X: Any) -> np.ndarray:
        if self._savings is not None:
            return softmax(self._logits(scores), axis=1) @ self._savings
        cut = self._cut
        if self._costs is not None and self._costs.vary:
            cut = cost_cut(*self._costs.per_row(as_table(X)))
        if cut is not None:
            # Rare classes keep their log-probabilities, which compare from row to row.
            scores = log_softmax(self._logits(scores), axis=1)
            excess = self._alarm(scores) - cut
            scores[:, self._common] = -np.inf
            scores[:, self._common] = scores.max(axis=1) - excess
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    def _labels(self, margins: np.ndarray) -> np.ndarray:
        return self.classes_[margins.argmax(axis=1) if margins.ndim == 2 else (margins > 0) * 1]

    def _chances(self, scores: np.ndarray) -> np.ndarray:
        if self._calibration is None and self._scores_are_probabilities:
            return scores
        return softmax(self._logits(scores), axis=1)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "threshold_")

    def _train(self, training: Training) -> None:
        tuned = check_threshold(self.threshold)
        check_flag(self.calibrate, "calibrate")
        self._remember(training)
        by_cost = is_by_cost(self.threshold)
        self._costs = Costs.of(self.threshold, training.table) if by_cost else None
        self._place_decision(self._fit_training(training, self.calibrate or tuned), training)

    def _remember(self, training: Training) -> None:
        data = training.data
        self.__dict__.pop("threshold_", None)
        self.classes_ = data.labels
        record_columns(self, data.matrix.shape[1], training.schema.names)
        self._schema, self._sparse = training.schema, sparse.issparse(data.matrix)
        self._common = int(np.bincount(data.classes, data.weights).argmax())

    def _place_decision(self, held_out: HeldOut | None, training: Training) -> None:
        """Set the calibration, and the cut on the log-odds of a rare class."""
        self._calibration: tuple[float, np.ndarray] | None = None
        if held_out is not None and (self.calibrate or self._costs):
            evidence = self._evidence(held_out.scores, PROBABILITY_FLOOR)
            self._calibration = fit_calibration(held_out._replace(scores=evidence))
        cut = self._asked_cut(held_out)
        goal = self.threshold if self._costs is None else None
        if cut is not None and isinstance(goal, Mapping) and training.twins is None:
            # Each fold scores a recurring pattern a little differently, so the cut may take
            # part of its rows. This model takes all of them or none.
            scores = self._training_scores(training)
            seen = training.held_out(np.arange(len(scores)), scores)
            cut = mend_cut(cut, self._curve(seen), goal)
        self._cut: float | None = cut
        if cut is None and self._costs is None and len(self.classes_) == 2:
            cut = self._alarm(self._logits(np.full((1, 2), 0.5)))[0]
        self.threshold_: float | None = None if cut is None else float(expit(cut))

    def _asked_cut(self, held_out: HeldOut | None) -> float | None:
        """The one cut that `threshold` sets, unless costs vary or it lacks rows to tune on."""
        if (costs := self._costs) is not None:
            return None if costs.vary else float(cost_cut(costs.miss, costs.false_alarm))
        if isinstance(self.threshold, int | float | np.number):
            return float(np.clip(logit(float(self.threshold)), -1e3, 1e3))
        if held_out is None or self.threshold is None:
            return None
        return choose_cut(self._curve(held_out), self.threshold)

    def _curve(self, rows: HeldOut) -> Curve:
        alarm = self._alarm(self._logits(rows.scores))
        return Curve.of(alarm, rows.codes != self._common, rows.weights)

    def _checked_scores(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        table = as_table(X)
        if table.names is None:  # otherwise the schema says which columns differ
            self._check_width(table)
        return self._table_scores(table)

    def _check_width(self, table: Table) -> None:
        if table.shape[1] != self.n_features_in_:
            raise ValueError(
                f"X has {table.shape[1]} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input."
            )

    def _evidence(self, scores: np.ndarray, floor: float) -> np.ndarray:
        return np.log(scores + floor) if self._scores_are_probabilities else scores

    def _logits(self, scores: np.ndarray) -> np.ndarray:
        """A new array, whose softmax is the probabilities."""
        if self._calibration is None:
            return self._evidence(scores, 1e-15).copy()
        slope, intercepts = self._calibration
        return slope * self._evidence(scores, PROBABILITY_FLOOR) + intercepts

    def _alarm(self, logits: np.ndarray) -> np.ndarray:
        """The log-odds of any class but the largest."""
        return logsumexp(np.delete(logits, self._common, axis=1), axis=1) - logits[:, self._common]
