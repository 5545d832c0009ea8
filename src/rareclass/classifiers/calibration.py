"""Turn a model's scores into probabilities on the real class prior."""

from typing import NamedTuple

import numpy as np
from scipy.special import log_softmax

# Even useless scores keep their order, so that probabilities rank rows as scores do.
LEAST_SLOPE = 1e-3


class HeldOut(NamedTuple):
    """Scores, a column per class, of real rows by models that did not see them."""

    scores: np.ndarray
    codes: np.ndarray
    weights: np.ndarray

    @property
    def class_totals(self) -> np.ndarray:
        return np.bincount(self.codes, self.weights, self.scores.shape[1])


def fit_calibration(held_out: HeldOut) -> tuple[float, np.ndarray]:
    """The slope and intercepts that make `softmax(slope * scores + intercepts)` likeliest.

    With two classes this is Platt's method.
    """
    # Classes run down the rows here, which NumPy reduces far faster.
    scores = np.ascontiguousarray((held_out.scores - held_out.scores[:, :1]).T, np.float64)
    shares = held_out.weights / held_out.weights.sum()
    centre = scores @ shares
    scores -= centre[:, None]
    spread = np.sqrt((scores**2 @ shares).max())
    targets = _soft_targets(held_out) * shares
    slope, intercepts = 0.0, np.log(targets.sum(axis=1))
    if spread > 1e-12 * np.abs(centre).max():
        fitted = _newton(scores / spread, targets, np.r_[0.0, intercepts])
        if fitted[0] > LEAST_SLOPE:
            slope, intercepts = fitted[0] / spread, fitted[1:]
        else:
            slope = LEAST_SLOPE / spread
    slope = slope or LEAST_SLOPE
    return float(slope), intercepts - slope * centre


def _soft_targets(held_out: HeldOut) -> np.ndarray:
    """Each class lends about one row to the others, so separable scores stay short of certainty."""
    n_rows, n_classes = held_out.scores.shape
    # Weights count rows, unless they are too small to.
    unit = min(1.0, held_out.weights.mean())
    doubt = 1 / (held_out.class_totals / unit + 2)[held_out.codes]
    targets = np.tile(doubt / (n_classes - 1), (n_classes, 1))
    targets[held_out.codes, np.arange(n_rows)] = 1 - doubt
    return targets


def _newton(scores: np.ndarray, targets: np.ndarray, params: np.ndarray) -> np.ndarray:
    """Minimise cross-entropy over `params`: the slope, then an intercept per class."""
    shares = targets.sum(axis=0)

    def evaluate(params: np.ndarray) -> tuple[float, np.ndarray]:
        logs = log_softmax(params[0] * scores + params[1:, None], axis=0)
        return -(targets * logs).sum(), np.exp(logs)

    loss, chances = evaluate(params)
    for _ in range(100):
        expected = chances * shares
        centred = scores - (chances * scores).sum(axis=0)
        errors = expected - targets
        gradient = np.r_[(errors * scores).sum(), errors.sum(axis=1)]
        hessian = np.empty((len(params), len(params)))
        hessian[0, 0] = (expected * centred**2).sum()
        hessian[0, 1:] = hessian[1:, 0] = (expected * centred).sum(axis=1)
        hessian[1:, 1:] = np.diag(expected.sum(axis=1)) - expected @ chances.T
        step = np.linalg.lstsq(hessian, gradient, rcond=1e-12)[0]
        if step @ gradient < 1e-12 * loss:
            return params - step
        for _ in range(50):
            new_loss, chances = evaluate(params - step)
            if new_loss <= loss:
                break
            step /= 2
        params, loss = params - step, new_loss
    return params
