"""The kernel extreme learning machine."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import KW_ONLY

import numpy as np

from rareclass.classifiers import ridge
from rareclass.classifiers.kernels import KERNELS, Basis, Kernel, check_gamma, natural_gamma
from rareclass.classifiers.least_squares import LeastSquaresClassifier, NormalEquations
from rareclass.classifiers.parameters import with_parameters
from rareclass.classifiers.regression import Regression, spread_over_classes
from rareclass.geometry.points import Points
from rareclass.runtime.checks import check_choice, check_count, check_number, make_rng
from rareclass.runtime.limits import check_memory
from rareclass.tables import Dataset

MOST_EXACT_ROWS = 4000
DEFAULT_LANDMARKS = 1000
MOST_LANDMARKS = 20_000  # a kernel matrix of 3.2 GB


def nystrom(
    problem: Regression, kernel: Kernel, landmarks: Points, n_jobs: int | None
) -> NormalEquations:
    """A regression on the kernel's values at some landmarks."""
    basis = Basis(kernel, landmarks)
    return NormalEquations(problem, basis, basis(landmarks), n_jobs)


@with_parameters
class BaseKELM(LeastSquaresClassifier):
    """A KELM, less the choice of C and gamma."""

    _: KW_ONLY
    kernel: str = "rbf"
    degree: int = 3
    coef0: float = 1.0
    n_landmarks: int | None = None

    shared_docs = LeastSquaresClassifier.shared_docs | {
        "{kelm_parameters}": """kernel : {"rbf", "laplacian", "poly", "linear"}, default="rbf"
        As scikit-learn defines them.
    degree : int, default=3
        Of the polynomial kernel.
    coef0 : float, default=1.0
        The constant of the polynomial kernel.
    class_weight : dict or "balanced", default=None
        A factor on the weight of each class's rows; "balanced" gives the classes equal totals.
    n_landmarks : int, default=None
        The number of rows, spread evenly over the classes, that stand for all in a Nyström
        approximation. None is exact up to 4,000 distinct rows and takes 1,000 beyond.
    scale : bool, default=True
        Whether columns are standardised. Sparse input never is.
    random_state : int, Generator, RandomState or None, default=0
        Draws the landmarks.
    n_jobs : int, default=None
        Threads; None is all cores.""",
        "{kelm_attributes}": """gamma_ : float
        The kernel's gamma.
    dual_coef_ : ndarray of shape (n_landmarks_, n_classes), or one column for two classes
        The output weights.
    n_landmarks_ : int
        The number of training rows that the model holds: all distinct ones if it is exact.""",
    }

    @abstractmethod
    def _settings(self, problem: Regression) -> tuple[float, float]:
        """C and gamma."""

    def _pose(self, data: Dataset) -> Regression:
        check_choice(self.kernel, "kernel", KERNELS)
        return super()._pose(data)

    def _kernel(self, gamma: float) -> Kernel:
        degree, coef0 = check_count(self.degree, "degree"), check_number(self.coef0, "coef0")
        return Kernel(self.kernel, gamma, degree, coef0)

    def _landmark_count(self, n_rows: int) -> int:
        if self.n_landmarks is None:
            return n_rows if n_rows <= MOST_EXACT_ROWS else DEFAULT_LANDMARKS
        count = min(check_count(self.n_landmarks, "n_landmarks"), n_rows)
        if count > MOST_LANDMARKS:
            raise ValueError(
                f"n_landmarks={self.n_landmarks} needs matrices of {8e-9 * count**2:.1f} GB. "
                f"Use at most {MOST_LANDMARKS}."
            )
        need = 8 * count**2 if count == n_rows else ridge.bytes_needed(n_rows, count)
        check_memory(need, f"{count:,} landmarks", "Lower n_landmarks.")
        return count

    @property
    def dual_coef_(self) -> np.ndarray:
        return self._coef

    def _solve(self, problem: Regression) -> Callable[[], np.ndarray]:
        C, self.gamma_ = self._settings(problem)
        kernel, points = self._kernel(self.gamma_), problem.points
        self.n_landmarks_ = self._landmark_count(len(points))
        if self.n_landmarks_ == len(points):
            self._features = basis = Basis(kernel, points)
            matrix = basis.upper_triangle(points, self.n_jobs)
            self._coef, left_out = ridge.solve_exact(
                matrix, problem.targets, problem.weights, C, self.n_jobs
            )
            return left_out
        rng = make_rng(self.random_state)
        landmarks = points[spread_over_classes(problem.classes, self.n_landmarks_, rng)]
        model = nystrom(problem, kernel, landmarks, self.n_jobs)
        self._features, self._coef = model.features, model.solve(C)
        return lambda: model.leave_one_out([C])[:, 0]

    def _natural_gamma(self, problem: Regression) -> float:
        return natural_gamma(self.kernel, problem.points, problem.row_weights)


@with_parameters
class KELMClassifier(BaseKELM):
    """Kernel extreme learning machine: kernel ridge regression on targets of ±1.

    The output for a row z is k(z, X) (W⁻¹/C + Ω)⁻¹ Y, with Ω the kernel matrix and W the row
    weights. Large data is fitted on Nyström landmarks, block by block.

    Parameters
    ----------
    C : float, default=1.0
        The inverse strength of regularisation.
    gamma : float or "scale", default="scale"
        The kernel's inverse width. "scale" is 1 / the total variance of the scaled columns, or
        for the Laplacian kernel 1 / their total mean absolute deviation.
    {kelm_parameters}
    {decision_parameters}

    Attributes
    ----------
    {kelm_attributes}
    {decision_attributes}
    """

    C: float = 1.0
    _: KW_ONLY
    gamma: float | str = "scale"

    def _settings(self, problem: Regression) -> tuple[float, float]:
        C = check_number(self.C, "C", above=True)
        return C, check_gamma(self.gamma) or self._natural_gamma(problem)
