"""The settings of a comparison where the user gives none: ours, or those of a paper."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Protocol:
    """`rounds` is for every booster that is named; None leaves each its own default."""

    methods: tuple[str, ...]
    baseline: str
    scores: tuple[str, ...]
    folds: int = 10
    repeats: int = 1
    rounds: int | None = None


DEFAULT = Protocol(
    methods=("rbnr+kelm", "cwbusc", "kelm", "adaboost", "gradient-boosting"),
    baseline="gradient-boosting",
    scores=("average_precision",),
)
PROTOCOLS = {
    "rbnr": Protocol(
        methods=("rbnr+kelm", "smote+kelm", "rusmote+kelm", "bms+kelm"),
        baseline="smote+kelm",
        scores=("f1", "gmean", "recall"),
        repeats=5,
    ),
    "cwbusc": Protocol(
        methods=("cwbusc", "cwbusc-draw", "c45", "adaboost", "smoteboost", "pcboost"),
        baseline="adaboost",
        scores=("f1", "gmean"),
        repeats=50,
        rounds=10,
    ),
}
