"""Weigh the candidates by their held-out scores."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from rareclass.classifiers.calibration import HeldOut

# The pull towards equal weights, in units of one row's log-likelihood. Few rare rows cannot tell
# good candidates from lucky ones; many outweigh it.
PULL = 5.0
LEAST_WEIGHT = 0.02


def blend_weights(logits: Sequence[HeldOut]) -> np.ndarray:
    """Weights, none negative, under which the sum of calibrated scores is likeliest."""
    _, codes, weights = logits[0]
    weights = weights / weights.mean()
    # Shaped (candidate, class, row), as leads over each row's own class.
    own = np.arange(len(codes)), codes
    leads = np.array([each.scores.T - each.scores[own] for each in logits])
    even = np.full(len(logits), 1 / len(logits))

    def loss(blend: np.ndarray) -> tuple[float, np.ndarray]:
        logs = log_softmax(np.tensordot(blend, leads, 1), axis=0)
        slopes = np.tensordot(leads, np.exp(logs) * weights, 2)
        away = blend - even
        return -logs.T[own] @ weights + PULL * away @ away, slopes + 2 * PULL * away

    blend = minimize(loss, even, jac=True, method="L-BFGS-B", bounds=[(0, None)] * len(even)).x
    blend[blend < LEAST_WEIGHT * blend.sum()] = 0
    return blend / blend.sum() if blend.any() else even
