"""What held-out rows say of one model, as plain data that the views only format."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from rareclass.classifiers.thresholds import FLOORS, Curve, Threshold
from rareclass.evaluation.profile_results import Suspect
from rareclass.evaluation.results import RECALLS
from rareclass.evaluation.summary import DataSummary

TITLES = {
    "recall": "Recall",
    "precision": "Precision",
    "f1": "F1",
    "false_alarm_rate": "False alarm rate",
    "flagged_share": "Share flagged",
    "average_precision": "Average precision",
}
_Z = 1.96  # for 95%
_DRAWS = 200
_SUSPECTS_SHOWN = 3
_BIN_EDGES = (0.01, 0.05, 0.15, 0.3, 0.5, 0.7, 0.9)


class Estimate(NamedTuple):
    """A score with its 95% interval."""

    value: float
    low: float
    high: float


Estimates = dict[str, Estimate | None]  # None for the precision of flagging nothing


class Bin(NamedTuple):
    """Rows with about the same probability, and the share of them that is rare."""

    rows: int
    predicted: float
    observed: Estimate


class Importance(NamedTuple):
    """The average precision lost in each fold when a column is shuffled."""

    column: str
    loss: float
    folds: list[float]


@dataclass(frozen=True)
class Assessment:
    """The held-out scores of a way to train a model.

    `alarm` scores all rare classes as one, as the operating point sees them; `classes` scores
    each, if there are several. `costs` has the mean cost of a row's errors under each policy.
    `columns` is empty for a table too wide to measure them. `suspects` may flatter the scores.
    """

    data: DataSummary
    method: str
    goal: Threshold
    threshold: float | None
    folds: int  # as asked for
    alarm: Estimates
    classes: dict[str, Estimates]
    confusion: list[list[int]]
    precisions: list[float]
    calibration: list[Bin]
    brier: float
    columns: list[Importance]
    costs: dict[str, float] = field(default_factory=dict)
    suspects: list[Suspect] = field(default_factory=list)
    explanation: str = ""
    rerun: str = ""

    @property
    def folds_text(self) -> str:
        split = self.data.split
        by = " and ".join(split.by)
        kind = "stratified" if split.stratified else "random"
        return f"{split.folds} folds by {by}" if by else f"{split.folds} {kind} folds"

    @property
    def tested(self) -> int:
        return sum(map(sum, self.confusion))

    @property
    def rare_share(self) -> float:
        return 1 - sum(self.confusion[0]) / self.tested

    @property
    def headline(self) -> str:
        rare = sum(map(sum, self.confusion[1:]))
        caught = sum(sum(row[1:]) for row in self.confusion[1:])
        common, false_alarms = sum(self.confusion[0]), sum(self.confusion[0][1:])
        return (
            f"On held-out rows it flags {caught:,} of {rare:,} rare rows, and {false_alarms:,} of "
            f"the other {common:,}."
        )

    @property
    def operating_point(self) -> str:
        if self.goal is None:
            return "A miss costs in inverse proportion to the size of its class."
        aim = "the best F1" if self.goal == "f1" else "the best G-mean"
        if isinstance(self.goal, dict) and len(self.goal) == 1:
            [(name, value)] = self.goal.items()
            bound = "least" if name in FLOORS else "most"
            aim = f"a {TITLES[name].lower()} of at {bound} {value:g}"
        elif isinstance(self.goal, dict):
            miss, false_alarm = (
                f"its {cost}" if isinstance(cost, str) else f"{cost:g}"
                for cost in (self.goal["miss_cost"], self.goal["false_alarm_cost"])
            )
            aim = f"the least cost, where a miss costs {miss} and a false alarm {false_alarm}"
        if self.threshold is None:
            return f"Each row has its own threshold, set for {aim}."
        rule = f"A row is flagged above a probability of {_probability(self.threshold)}"
        return f"{rule}, set for {aim}." if isinstance(self.goal, str | dict) else f"{rule}."

    @property
    def cautions(self) -> list[str]:
        """Reasons not to take the operating point or the scores at their word."""
        said = []
        for name, wanted in self.goal.items() if isinstance(self.goal, dict) else ():
            score = self.alarm.get(name)
            if score and (score.high < wanted if name in FLOORS else score.low > wanted):
                said.append(
                    f"That aim is missed: on held-out rows the {TITLES[name].lower()} is "
                    f"{score.value:.3g}."
                )
        said += [f"{s.column} {s.reason}." for s in self.suspects[:_SUSPECTS_SHOWN]]
        if self.suspects:
            said.append(
                "If such a column will not tell the same of new rows, these scores are too good: "
                "leave it out with --drop. 'rareclass profile' lists them all."
            )
        return said


def _probability(value: float) -> str:
    """With three digits of its distance from 0 or 1, so that 0.9999 does not read as 1."""
    return f"{1 - float(f'{1 - value:.3g}'):.15g}" if value > 0.5 else f"{value:.3g}"


def wilson(share: float, rows: float) -> Estimate:
    """Wilson's interval, which stays honest at a share of 0 or 1."""
    pull = _Z**2 / rows
    middle = (share + pull / 2) / (1 + pull)
    half = np.sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
    low, high = np.clip([middle - half, middle + half], [0, share], [share, 1]).tolist()
    return Estimate(float(share), low, high)


def estimate(
    rare: np.ndarray,
    flagged: np.ndarray,
    chances: np.ndarray,
    units: np.ndarray | None,
    weights: np.ndarray | None = None,
) -> Estimates:
    """Scores with intervals, widened by a bootstrap where rows come in `units` that are alike."""
    order = np.argsort(-chances)  # so that each draw sorts what is already sorted
    rare, flagged, chances = rare[order], flagged[order], chances[order]
    weights = np.ones(len(rare)) if weights is None else weights[order]
    shares = _shares(rare, flagged, chances, weights)
    found = {name: wilson(*pair) for name, pair in shares.items()}
    if units is not None:
        distinct, codes = np.unique(units[order], return_inverse=True)
        rng, size = np.random.default_rng(0), len(distinct)
        draws = [
            _shares(rare, flagged, chances, weights * np.bincount(drawn, minlength=size)[codes])
            for drawn in (rng.integers(size, size=size) for _ in range(_DRAWS))
        ]
        for name, (value, low, high) in found.items():
            ends = np.quantile([d[name][0] for d in draws if name in d], [0.025, 0.975]).tolist()
            found[name] = Estimate(value, min(low, ends[0]), max(high, ends[1]))
    if "f1" in found:
        found["f1"] = Estimate(*(2 * overlap / (1 + overlap) for overlap in found["f1"]))
    return {name: found.get(name) for name in TITLES}


def _shares(
    rare: np.ndarray, flagged: np.ndarray, chances: np.ndarray, weights: np.ndarray
) -> dict[str, tuple[float, float]]:
    """Each score that is defined, with the number of rows that it is a share of."""
    wholes = {
        "recall": (flagged, rare),
        "precision": (rare, flagged),
        "f1": (rare & flagged, rare | flagged),  # Jaccard's index, which rises with F1
        "false_alarm_rate": (flagged, ~rare),
        "flagged_share": (flagged, np.ones_like(rare)),
    }
    shares = {
        name: (weights.sum(where=part & whole) / rows, rows)
        for name, (part, whole) in wholes.items()
        if (rows := weights.sum(where=whole))
    }
    if "recall" in shares:
        drawn = weights > 0
        curve = Curve.of(chances[drawn], rare[drawn], weights[drawn])
        shares["average_precision"] = min(curve.average_precision, 1), shares["recall"][1]
    return shares


def precisions(rare: np.ndarray, chances: np.ndarray, weights: np.ndarray) -> list[float]:
    """The precision where each of `RECALLS` is first reached."""
    curve = Curve.of(chances, rare, weights)
    reached = curve.recall.searchsorted(np.maximum(RECALLS, np.finfo(float).tiny))
    return curve.precision[reached].tolist()


def calibration(rare: np.ndarray, chances: np.ndarray, weights: np.ndarray) -> list[Bin]:
    places = np.digitize(chances, _BIN_EDGES)
    sums = (np.bincount(places, weights * values).tolist() for values in (1, chances, rare))
    return [
        Bin(round(rows), predicted / rows, wilson(observed / rows, rows))
        for rows, predicted, observed in zip(*sums, strict=True)
        if rows
    ]
