"""The decision of least expected cost."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, field
from typing import Any

import numpy as np
from scipy.special import expit

from rareclass.classifiers.costs import cost_cut
from rareclass.classifiers.kelm import KELMClassifier
from rareclass.classifiers.parameters import with_parameters
from rareclass.classifiers.regression import class_factors
from rareclass.classifiers.resampled import ResampledClassifier
from rareclass.classifiers.thresholds import Threshold
from rareclass.classifiers.training import Training
from rareclass.runtime.checks import check_choice
from rareclass.tables import Dataset


@with_parameters
class CostSensitiveClassifier(ResampledClassifier):
    """Predicts the class of least expected cost, on probabilities calibrated on held-out rows.

    The costs change the decision only: the model and its probabilities are the same for any.

    Parameters
    ----------
    estimator : classifier, default=None
        Any classifier that `ResampledClassifier` takes. None is `KELMClassifier()`.
    costs : "balanced", dict or matrix, default="balanced"
        `costs[i][j]` is the cost of predicting class j for a row of class i, in the order of
        `classes_`; a pandas frame is read by its labels. A dict gives the cost of missing a row
        of each label, or 1 if left out. "balanced" makes that cost inverse to the class's size.
    sampler : object with `fit_resample`, default=None
        Resamples the rows that the estimator learns from.
    random_state : int, Generator, RandomState or None, default=None
        Seeds those parts of `sampler` and `estimator` whose own `random_state` is None.
    cv : int, splitter or iterable of splits, default=None
        The inner folds of the calibration, as in `ResampledClassifier`.

    Attributes
    ----------
    costs_ : ndarray of shape (n_classes, n_classes)
        The cost matrix, with a row for each true class.
    sampler_, estimator_
        The fitted copies.
    {decision_attributes}
    """

    estimator: Any = None
    costs: Any = "balanced"
    _: KW_ONLY
    sampler: Any = None

    threshold: Threshold = field(default=None, init=False)
    calibrate: bool = field(default=True, init=False)

    @property
    def _unfitted(self) -> Any:
        return KELMClassifier() if self.estimator is None else self.estimator

    def _learn(self, training: Training) -> None:
        self.costs_ = costs = _cost_matrix(self.costs, training.data)
        super()._learn(training)
        self._cut = self._savings = self._costs = self.threshold_ = None
        if len(costs) > 2:
            # Against each row's worst case, so that a class's scores compare from row to row.
            self._savings = costs.max(axis=1, keepdims=True) - costs
            return
        regrets = costs[[0, 1], [1, 0]] - costs.diagonal()
        self._cut = float(cost_cut(regrets[1 - self._common], regrets[self._common]))
        self.threshold_ = float(expit(self._cut))


def _cost_matrix(costs: Any, data: Dataset) -> np.ndarray:
    labels = data.labels.tolist()
    if isinstance(costs, str | Mapping):
        if isinstance(costs, str):
            check_choice(costs, "costs, if not a dict or a matrix,", ("balanced",))
        misses = class_factors(costs if isinstance(costs, str) else dict(costs), data, "costs")
        return misses[:, None] * (1 - np.eye(len(labels)))
    try:
        matrix = np.array(costs.loc[labels, labels] if hasattr(costs, "loc") else costs, float)
    except (KeyError, TypeError, ValueError):
        matrix = np.empty(0)
    if matrix.shape != (len(labels),) * 2 or not np.isfinite(matrix).all():
        raise ValueError(
            f"costs must be a matrix of finite numbers with a row and a column for each of the "
            f'classes {labels}, a dict or "balanced", not {costs!r}.'
        )
    regrets = matrix - matrix.diagonal()[:, None]
    if (regrets < 0).any() or not regrets.any():
        raise ValueError(
            "In costs, no error may be cheaper than the right answer in its row, and some must be "
            f"dearer, unlike in {matrix.tolist()}. Rows are true classes; write gains as negative."
        )
    return matrix
