"""The extreme learning machine."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass

import numpy as np

from rareclass.classifiers import ridge
from rareclass.classifiers.kelm import MOST_LANDMARKS
from rareclass.classifiers.kernels import natural_gamma
from rareclass.classifiers.least_squares import LeastSquaresClassifier, NormalEquations
from rareclass.classifiers.parameters import with_parameters
from rareclass.classifiers.regression import Regression
from rareclass.geometry.points import Points
from rareclass.runtime.checks import check_choice, check_count, check_number, make_rng
from rareclass.runtime.limits import check_memory

# The standard deviation of a unit's input. Much less, and sigmoids would be nearly straight.
INPUT_SPREAD = 2.0


@dataclass(frozen=True)
class HiddenLayer:
    weights: np.ndarray
    biases: np.ndarray
    activation: str

    def __call__(self, points: Points) -> np.ndarray:
        inputs = points.coordinates(None) @ self.weights
        inputs += self.biases
        if self.activation == "relu":
            return np.maximum(inputs, 0, out=inputs)
        if self.activation == "tanh":
            return np.tanh(inputs, out=inputs)
        return 0.5 + 0.5 * np.tanh(0.5 * inputs)  # the sigmoid, by a function that is vectorised


@with_parameters
class ELMClassifier(LeastSquaresClassifier):
    """Extreme learning machine: ridge regression of targets of ±1 on random hidden units.

    With H the units' values for the training rows, the output weights are Hᵀ(I/C + HHᵀ)⁻¹Y.
    Unlike `KELMClassifier`, it holds no training rows.

    Parameters
    ----------
    n_hidden : int, default=300
        The number of hidden units.
    C : float, default=1.0
        The inverse strength of regularisation.
    activation : {"sigmoid", "tanh", "relu"}, default="sigmoid"
    class_weight : dict or "balanced", default=None
        A factor on the weight of each class's rows; "balanced" gives the classes equal totals.
    scale : bool, default=True
        Whether columns are standardised. Sparse input never is.
    random_state : int, Generator, RandomState or None, default=0
        Draws the hidden units.
    n_jobs : int, default=None
        Threads; None is all cores.
    {decision_parameters}

    Attributes
    ----------
    hidden_weights_ : ndarray of shape (n_coordinates, n_hidden)
        The input weights, on the scaled numbers and then the indicators of categories.
    hidden_biases_ : ndarray of shape (n_hidden,)
    output_weights_ : ndarray of shape (n_hidden, n_classes), or one column for two classes
    {decision_attributes}
    """

    n_hidden: int = 300
    _: KW_ONLY
    C: float = 1.0
    activation: str = "sigmoid"

    def _solve(self, problem: Regression) -> Callable[[], np.ndarray]:
        C, layer = check_number(self.C, "C", above=True), self._draw_layer(problem)
        model = NormalEquations(problem, layer, np.eye(len(layer.biases)), self.n_jobs)
        self.hidden_weights_, self.hidden_biases_ = layer.weights, layer.biases
        self.output_weights_ = model.solve(C)
        self._features, self._coef = layer, self.output_weights_
        return lambda: model.leave_one_out([C])[:, 0]

    def _draw_layer(self, problem: Regression) -> HiddenLayer:
        """Units that bend where the rows are, whatever their scale and offset."""
        check_choice(self.activation, "activation", ("sigmoid", "tanh", "relu"))
        size, rng = check_count(self.n_hidden, "n_hidden"), make_rng(self.random_state)
        check_number(size, "n_hidden", 1, MOST_LANDMARKS)
        points, shares = problem.points, problem.row_weights
        some = slice(None, None, 1 + len(points) // 5000)
        centre = shares[some] @ points[some].coordinates(None) / shares[some].sum()
        spread = INPUT_SPREAD * np.sqrt(natural_gamma("rbf", points, shares))
        what = f"{size:,} hidden units on {len(centre):,} columns and levels"
        need = 16 * len(centre) * size + ridge.bytes_needed(len(points), size)
        check_memory(need, what, "Lower n_hidden.")
        # A sparse column that no training row fills could only add noise.
        used = np.unique(points.values.indices) if points.is_sparse else np.arange(len(centre))
        weights = np.zeros((len(centre), size))
        weights[used] = rng.normal(0, spread, (len(used), size))
        biases = rng.normal(0, INPUT_SPREAD, size) - centre @ weights
        return HiddenLayer(weights, biases, self.activation)
