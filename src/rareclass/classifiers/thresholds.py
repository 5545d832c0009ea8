"""Choose where to raise the alarm, from held-out scores."""

import warnings
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from rareclass.classifiers.costs import COSTS, is_by_cost
from rareclass.runtime.checks import check_choice, check_number

Threshold = float | str | Mapping[str, Any] | None

BEST = ("f1", "gmean")
FLOORS = ("recall", "precision")
CAPS = ("false_alarm_rate", "flagged_share")


class Curve(NamedTuple):
    """Hits and false alarms of flagging every row at or above each distinct level, descending."""

    levels: np.ndarray
    hits: np.ndarray
    false_alarms: np.ndarray

    @classmethod
    def of(cls, alarm: np.ndarray, rare: np.ndarray, weights: np.ndarray) -> "Curve":
        order = np.argsort(-alarm)
        alarm, rare, weights = alarm[order], rare[order], weights[order]
        last = np.append(alarm[1:] != alarm[:-1], True)
        return cls(alarm[last], np.cumsum(weights * rare)[last], np.cumsum(weights * ~rare)[last])

    @property
    def recall(self) -> np.ndarray:
        return self.hits / self.hits[-1]

    @property
    def precision(self) -> np.ndarray:
        return self.hits / (self.hits + self.false_alarms)

    @property
    def false_alarm_rate(self) -> np.ndarray:
        return self.false_alarms / self.false_alarms[-1]

    @property
    def flagged_share(self) -> np.ndarray:
        return (self.hits + self.false_alarms) / (self.hits[-1] + self.false_alarms[-1])

    @property
    def f1(self) -> np.ndarray:
        return 2 * self.hits / (self.hits + self.false_alarms + self.hits[-1])

    @property
    def gmean(self) -> np.ndarray:
        return np.sqrt(self.recall * (1 - self.false_alarm_rate))

    @property
    def average_precision(self) -> float:
        return float((np.diff(self.recall, prepend=0) * self.precision).sum())


def check_threshold(threshold: Threshold) -> bool:
    """Refuse a bad `threshold`, and tell whether it needs held-out scores."""
    if is_by_cost(threshold):  # `Costs.of` checks it against the table
        return True
    if isinstance(threshold, str):
        check_choice(threshold, "threshold", BEST)
    elif isinstance(threshold, Mapping):
        if len(threshold) != 1:
            raise ValueError(
                f"threshold takes one goal, such as {{'recall': 0.9}}, not {threshold!r}."
            )
        [(goal, value)] = threshold.items()
        check_choice(goal, "The goal of threshold", FLOORS + CAPS + COSTS)
        check_number(value, f"threshold[{goal!r}]", 0, 1)
    elif threshold is not None:
        check_number(threshold, "threshold", 0, 1)
    return isinstance(threshold, str | Mapping)


def choose_cut(curve: Curve, threshold: str | Mapping[str, float]) -> float:
    """The level above which rows are flagged, midway between two held-out levels."""
    if isinstance(threshold, str):
        last = int(np.argmax(getattr(curve, threshold)))
    else:
        [(goal, wanted)] = threshold.items()
        last = _last_flagged(curve, goal, wanted)
    levels = np.r_[curve.levels[0] + 1e-6, curve.levels, curve.levels[-1] - 1e-6]
    return float(levels[last + 1 : last + 3].mean())


def mend_cut(cut: float, curve: Curve, threshold: Mapping[str, float]) -> float:
    """`cut` itself, unless it breaks a floor or cap that another would meet on this curve."""
    [(goal, wanted)] = threshold.items()
    allowed, flagged = _allowed(curve, goal, wanted), np.count_nonzero(curve.levels > cut)
    met = allowed[flagged - 1] if flagged else goal in CAPS
    return cut if met or not (goal in CAPS or allowed.any()) else choose_cut(curve, threshold)


def _allowed(curve: Curve, goal: str, wanted: float) -> np.ndarray:
    values = getattr(curve, goal)
    return values <= wanted + 1e-12 if goal in CAPS else values >= wanted - 1e-12


def _last_flagged(curve: Curve, goal: str, wanted: float) -> int:
    """The position of the lowest level to flag; -1 flags nothing."""
    values, allowed = getattr(curve, goal), _allowed(curve, goal, wanted)
    if goal == "recall":
        return int(np.argmax(allowed))
    if allowed.any():
        return int(np.argmax(np.where(allowed, curve.hits, -1)))
    if goal in CAPS:
        return -1
    warnings.warn(
        f"No threshold reaches a precision of {wanted:g} on held-out rows; "
        f"using the one with the highest, {values.max():.3g}.",
        stacklevel=2,
    )
    return _last_flagged(curve, goal, values.max())
