"""What was tried and chosen, in plain words."""

from collections.abc import Sequence
from typing import NamedTuple

from rareclass.classifiers.training import Training


class Outcome(NamedTuple):
    """How one candidate did. One that gave no model has no score, and a note that says why."""

    name: str
    note: str
    average_precision: float | None = None
    weight: float = 0.0


def explain(outcomes: Sequence[Outcome], blended: float, training: Training, hurried: bool) -> str:
    tried = [outcome for outcome in outcomes if outcome.average_precision is not None]
    kept = sum(outcome.weight > 0 for outcome in tried)
    choice = "kept one" if kept == 1 else f"blended {kept}"
    lines = [
        f"Tried {len(tried)} of {len(outcomes)} models on {len(training.data):,} rows and "
        f"{choice}. Each was judged on rows that it had not seen ({_folds(training)}), "
        "by average precision, where 1 is perfect:"
    ]
    for name, note, score, weight in sorted(outcomes, key=lambda outcome: -outcome.weight):
        if score is None:
            lines.append(f"- {name}: not tried, as {note}")
        else:
            share = f"{weight:.0%} of the blend" if weight else "left out"
            lines.append(f"- {name} ({note}): {score:.3f}, {share}")
    lines.append(
        f"The result scores {blended:.3f} on those rows. That is a little hopeful, since they also "
        "chose the settings and weights."
    )
    if hurried:
        lines.append(
            "The time budget cut the search short, so another run may differ, "
            "and a larger time_budget may do better."
        )
    return "\n".join(lines)


def _folds(training: Training) -> str:
    folds = f"{len(training.splits)} folds"
    if training.may_leave_one_out:
        return f"left out one by one, out of bag, or in {folds}"
    return folds if training.groups is None else f"{folds} that keep groups whole"
