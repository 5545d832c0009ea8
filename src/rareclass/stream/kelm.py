"""A kernel extreme learning machine that learns batch by batch, and forgets."""

from dataclasses import KW_ONLY
from functools import partial

import numpy as np

from rareclass.classifiers import ridge
from rareclass.classifiers.kernels import Basis, Kernel, check_gamma, natural_gamma
from rareclass.classifiers.parameters import with_parameters
from rareclass.classifiers.training import weights_of
from rareclass.runtime.blas import serial_blas
from rareclass.runtime.checks import check_count, check_number
from rareclass.stream.base import StreamClassifier, Update
from rareclass.stream.relevance import telling_scaler
from rareclass.tables import Dataset

MOST_LANDMARKS = 4000
OUTPUT_NOISE = 0.2  # twice the p below which outputs are mostly noise
LEAST_INTEREST = 0.02  # beside a squared error: well-fitted rows are kept too, though fewer


@with_parameters
class OnlineKELMClassifier(StreamClassifier):
    """A Nyström KELM with an RBF kernel, whose normal equations fade and grow with each batch.

    Each class has equations of its own, so the class weights follow the stream for old rows too.
    As the rows change, scaling and landmarks are chosen anew, and the equations are rebuilt from
    the kept rows. Rows that the model got wrong are likelier to be kept, and to be landmarks.
    Numeric columns are standardised, and then count by how much the classes differ in them.

    Parameters
    ----------
    C : float, default=2.0
        The inverse strength of regularisation.
    gamma : float or "scale", default="scale"
        The kernel's inverse width on the scaled columns. "scale" is 0.5 / their total variance
        when the classes weigh the same.
    n_landmarks : int, default=100
        The number of rows, spread evenly over the classes, that stand for all.
    balance : float, default=0.5
        A class's rows weigh in proportion to its faded total to the power of `-balance`:
        0 treats all rows alike, and 1 gives the classes equal totals.
    {stream_parameters}

    Attributes
    ----------
    gamma_ : float
        The kernel's gamma. This and the next two exist once two classes have been seen.
    landmarks_ : ndarray of shape (n_landmarks, n_features_in_)
        The landmarks, as encoded rows.
    dual_coef_ : ndarray of shape (n_landmarks, n_classes)
        The output weights.
    {stream_attributes}
    """

    C: float = 2.0
    _: KW_ONLY
    gamma: float | str = "scale"
    n_landmarks: int = 100
    balance: float = 0.5

    def _check_parameters(self) -> None:
        super()._check_parameters()
        check_number(self.C, "C", above=True)
        check_gamma(self.gamma)
        check_number(check_count(self.n_landmarks, "n_landmarks"), "n_landmarks", 1, MOST_LANDMARKS)
        check_number(self.balance, "balance", 0, 1)

    def _refit(self, data: Dataset) -> None:
        weights = weights_of(data)
        shares = weights / np.bincount(data.classes, weights)[data.classes]
        self._scaler = telling_scaler(data, shares, self._common)
        points = self._scaler.points(data.matrix)
        self.gamma_ = check_gamma(self.gamma) or natural_gamma("rbf", points, shares) / 2
        # The highest priorities are a random sample too: of recent rows, and of hard ones.
        ranks = np.concatenate([(-m.rows.priorities).argsort().argsort() for m in self._memories])
        landmarks = points[np.argsort(ranks, kind="stable")[: self.n_landmarks]]
        self.landmarks_ = landmarks.values
        self._basis = Basis(Kernel("rbf", self.gamma_, 0, 0), landmarks)
        self._penalty = self._basis(landmarks)
        self._grams = np.zeros((len(self.classes_), len(landmarks), len(landmarks)))
        self._sums = np.zeros(self._grams.shape[:2])
        hidden = self._basis(points)
        for code in np.flatnonzero(data.counts).tolist():
            rows = data.members(code)
            self._update(hidden, code, rows, weights[rows], 0.0)
        self._between_refits()

    def _update(
        self, hidden: np.ndarray, code: int, rows: np.ndarray, weights: np.ndarray, kept: float
    ) -> None:
        gram, sums = ridge.normal_equations(
            hidden.__getitem__, hidden.shape[1], rows, np.ones((len(rows), 1)), weights, 1
        )
        self._grams[code] = kept * self._grams[code] + gram
        self._sums[code] = kept * self._sums[code] + sums[:, 0]

    def _test(self, matrix: np.ndarray) -> tuple[np.ndarray, Update]:
        hidden = self._hidden(matrix)
        return hidden @ self.dual_coef_, partial(self._update, hidden)

    def _between_refits(self) -> None:
        masses = np.array([memory.mass for memory in self._memories])
        factors = np.where(masses > 0, masses, masses.max()) ** -self.balance
        factors *= masses.sum() / (factors @ masses)
        targets = 2 * np.eye(len(masses)) - 1
        gram, moments = np.tensordot(factors, self._grams, 1), (factors * self._sums.T) @ targets
        self.dual_coef_ = ridge.solve(gram, moments, self._penalty, self.C)

    def _evidence(self, scores: np.ndarray, floor: float) -> np.ndarray:
        """Outputs estimate 2p - 1, and may overshoot: this is log p, and straight around p = 0."""
        return np.arcsinh((1 + scores) / OUTPUT_NOISE)

    def _learnt_shares(self) -> np.ndarray:
        return self._rates() ** (1 - self.balance)

    def _interest(self, own_scores: np.ndarray) -> np.ndarray:
        return LEAST_INTEREST + np.fmax(1 - own_scores, 0) ** 2

    def _hidden(self, matrix: np.ndarray) -> np.ndarray:
        return self._basis(self._scaler.points(matrix))

    @serial_blas()
    def _scores(self, matrix: np.ndarray) -> np.ndarray:
        return ridge.predict(self._hidden, matrix, self.dual_coef_, self.n_jobs)
