"""What the classifiers that choose their own settings share."""

from typing import Any

import numpy as np

from rareclass.classifiers.calibration import HeldOut
from rareclass.classifiers.thresholds import Curve
from rareclass.runtime.checks import check_number


def merit(held_out: HeldOut, common: int) -> float:
    """How well held-out scores rank the rare classes, and how good their own decision is."""
    scores, codes, weights = held_out
    totals, merits = held_out.class_totals, []
    for code in np.delete(np.arange(len(totals)), common):
        lead = scores[:, code] - np.delete(scores, code, axis=1).max(axis=1)
        curve = Curve.of(lead, codes == code, weights)
        last = np.count_nonzero(curve.levels > 0) - 1
        decision = (curve.f1[last] + curve.gmean[last]) / 2 if last >= 0 else 0
        merits.append((curve.average_precision + decision) / 2)
    return float(np.mean(merits))


def best_of(merits: np.ndarray) -> tuple[Any, ...]:
    """The position of the highest merit; the first, and so the smoothest, among equals."""
    return np.unravel_index(np.argmax(merits.round(12)), merits.shape)


def check_grid(values: Any, name: str) -> np.ndarray:
    if np.ndim(values) != 1 or len(values) == 0:
        raise ValueError(f"{name} must list the values to try, such as [0.1, 1], not {values!r}.")
    return np.unique([check_number(value, f"Each of {name}", above=True) for value in values])
