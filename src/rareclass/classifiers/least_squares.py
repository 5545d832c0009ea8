"""What the extreme learning machines share: ridge regression on features of the rows."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, field
from typing import Any

import numpy as np

from rareclass.classifiers import ridge
from rareclass.classifiers.base import Classifier
from rareclass.classifiers.calibration import HeldOut
from rareclass.classifiers.parameters import with_parameters
from rareclass.classifiers.regression import Regression, class_scores
from rareclass.classifiers.training import Training
from rareclass.geometry.points import Matrix
from rareclass.runtime.blas import serial_blas
from rareclass.runtime.checks import Seed
from rareclass.tables import Dataset


class NormalEquations:
    """A regression on `features` of the rows, whose coefficients b cost bᵀ penalty b / C."""

    def __init__(
        self, problem: Regression, features: ridge.Features, penalty: np.ndarray, n_jobs: int | None
    ) -> None:
        self.features, self.penalty, self.n_jobs = features, penalty, n_jobs
        self.rows = problem.points, problem.targets, problem.weights
        self.equations = ridge.normal_equations(features, len(penalty), *self.rows, n_jobs)

    def solve(self, C: float) -> np.ndarray:
        return ridge.solve(*self.equations, self.penalty, C)

    def leave_one_out(self, Cs: Sequence[float]) -> np.ndarray:
        return ridge.leave_one_out(
            self.features, *self.rows, self.equations, self.penalty, Cs, self.n_jobs
        )


@with_parameters
class LeastSquaresClassifier(Classifier):
    """A classifier whose held-out scores come in closed form, where leaving one out is fair."""

    _: KW_ONLY
    class_weight: Any = None
    scale: bool = True
    random_state: Seed = 0

    _features: ridge.Features = field(init=False)
    _coef: np.ndarray = field(init=False)

    @abstractmethod
    def _solve(self, problem: Regression) -> Callable[[], np.ndarray]:
        """Set `_features` and `_coef`, and return a function for the leave-one-out outputs."""

    def _pose(self, data: Dataset) -> Regression:
        return Regression.of(data, self.class_weight, self.scale, self.n_jobs)

    @serial_blas()
    def _fit(self, data: Dataset) -> None:
        self._learn(self._pose(data))

    def _fit_training(self, training: Training, hold_out: bool) -> HeldOut | None:
        if not (hold_out and training.may_leave_one_out):
            return super()._fit_training(training, hold_out)
        return self._learn_and_leave_out(training, self._pose(training.data))

    def _learn(self, problem: Regression) -> Callable[[], np.ndarray]:
        self._scaler = problem.scaler
        return self._solve(problem)

    @serial_blas()
    def _learn_and_leave_out(self, training: Training, problem: Regression) -> HeldOut:
        outputs = self._learn(problem)()[problem.distinct]
        return training.held_out(np.arange(len(outputs)), class_scores(outputs))

    @serial_blas()
    def _scores(self, matrix: Matrix) -> np.ndarray:
        points = self._scaler.points(matrix)
        return class_scores(ridge.predict(self._features, points, self._coef, self.n_jobs))
