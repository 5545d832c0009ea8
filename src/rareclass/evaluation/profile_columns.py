"""One column at a time: how well it tells each rare class, and whether to distrust it."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from rareclass.evaluation.problem import Problem
from rareclass.evaluation.profile_results import Rule, Suspect
from rareclass.geometry.points import Matrix
from rareclass.runtime.threads import thread_map
from rareclass.tables import Schema

GIVEAWAY_F1 = 0.95
FEWEST_ROWS = 5  # in a class or a level; fewer would match by chance
FEWEST_IDS = 20
_A_YEAR = 365 * 86400  # in seconds; shorter times are durations or times of day
_ID_NAME = re.compile(r"(?i:(^|[\W_])(id|uuid|guid))$|[a-z](Id|ID)$|编号$")


@dataclass(frozen=True)
class ColumnScan:
    """An encoded column. `levels` are those of a nominal one, and `kind` is as in `Schema`."""

    name: str
    values: np.ndarray
    levels: list[Any] | None
    kind: str | None
    is_first: bool

    @cached_property
    def known(self) -> np.ndarray:
        """The values that are not missing, sorted."""
        values = np.sort(self.values)
        return values[: values.searchsorted(np.nan)]

    def best_rule(self, members: np.ndarray, label: str) -> Rule | None:
        """The test with the highest F1 for the class of these rows, if any beats flagging all."""
        own = self.values[members]
        tests = [self._best_threshold(own) if self.levels is None else self._best_levels(own)]
        tests.append(("is missing", int(np.isnan(own).sum()), len(self.values) - len(self.known)))
        test, hits, flagged = max(tests, key=lambda t: _f1(t[1], t[2], len(own)))
        f1 = _f1(hits, flagged, len(own))
        if f1 <= _f1(len(own), len(self.values), len(own)):
            return None
        return Rule(self.name, label, test, hits / len(own), hits / flagged, f1)

    def _best_threshold(self, own: np.ndarray) -> tuple[str, int, int]:
        size, own = len(own), np.sort(own[~np.isnan(own)])
        if len(own) == 0:
            return "", 0, 0
        cuts = np.unique(own)

        def passing(values: np.ndarray) -> np.ndarray:
            below, up_to = values.searchsorted(cuts), values.searchsorted(cuts, "right")
            return np.array([up_to - below, len(values) - below, up_to])

        hits, flagged = passing(own), passing(self.known)
        best = np.unravel_index(_f1(hits, flagged, size).argmax(), hits.shape)
        sign, cut = ("=", ">=", "<=")[best[0]], cuts[best[1]]
        shown = (
            np.datetime64(int(cut), "s")
            if self.kind == "times" and cut > _A_YEAR
            else f"{cut:.{15 if cut.is_integer() else 7}g}"
        )
        return f"{sign} {shown}", int(hits[best]), int(flagged[best])

    def _best_levels(self, own: np.ndarray) -> tuple[str, int, int]:
        """The best set of levels is some number of those in which the class is commonest."""
        levels = self.levels or []
        sizes = np.bincount(self.known.astype(np.intp), minlength=len(levels))
        found = np.bincount(own[~np.isnan(own)].astype(np.intp), minlength=len(levels))
        usual = np.flatnonzero(sizes >= FEWEST_ROWS)
        if len(usual) == 0:
            return "", 0, 0
        order = usual[np.argsort(-found[usual] / sizes[usual], kind="stable")]
        hits, flagged = found[order].cumsum(), sizes[order].cumsum()
        last = int(_f1(hits, flagged, len(own)).argmax())
        named = " or ".join(repr(levels[level]) for level in order[: last + 1][:3])
        more = f" or {last - 2:,} more" if last > 2 else ""
        return f"is {named}{more}", int(hits[last]), int(flagged[last])

    def suspicion(self) -> Suspect | None:
        """Whether the column never varies or looks like an id, whatever the labels."""
        known = self.known
        if len(known) == 0:
            return Suspect(self.name, "constant", "is empty")
        distinct = 1 + np.count_nonzero(known[1:] != known[:-1])
        if distinct == 1 and len(known) == len(self.values):
            return Suspect(self.name, "constant", "has one value in every row")
        if distinct < FEWEST_IDS or self.kind not in ("text", "numbers"):
            return None
        if (known != np.floor(known)).any():
            return None
        counted = f"{distinct:,} distinct values in {len(known):,} rows"
        if _ID_NAME.search(self.name):
            return Suspect(self.name, "id", f"is named like an id, and has {counted}")
        if distinct >= 0.9 * len(known) and (self.levels is not None or self._counts_rows()):
            return Suspect(self.name, "id", f"looks like an id, with {counted}")
        return None

    def _counts_rows(self) -> bool:
        """Distinct whole numbers may be amounts, unless they fill their range or keep rising."""
        fills_range = self.known[-1] - self.known[0] < 2 * len(self.known)
        rising = np.mean(self.values[1:] >= self.values[:-1])
        # Ids usually come first, so there a rough order is enough.
        return bool(fills_range or rising >= (0.8 if self.is_first else 1))


def scan_columns(
    problem: Problem, schema: Schema, matrix: Matrix, n_jobs: int | None
) -> list[tuple[list[Rule], Suspect | None]]:
    """Each encoded column's best rules, and any reason to distrust it; none if sparse."""
    summary = problem.summary
    labels = list(summary.class_counts)
    members = {
        label: np.flatnonzero(problem.classes == labels.index(label)) for label in summary.rare
    }

    def examine(position: int) -> tuple[list[Rule], Suspect | None]:
        values, column = matrix[:, position].astype(np.float64), summary.columns[position]
        levels, kind = schema.levels[position], schema.kinds[position]
        return _examine(ColumnScan(column, values, levels, kind, position == 0), members)

    return thread_map(examine, range(0 if problem.is_sparse else matrix.shape[1]), n_jobs)


def _examine(scan: ColumnScan, members: dict[str, np.ndarray]) -> tuple[list[Rule], Suspect | None]:
    if suspect := scan.suspicion():
        return [], suspect
    rules = [rule for label, rows in members.items() if (rule := scan.best_rule(rows, label))]
    rules.sort(key=lambda rule: -rule.f1)
    leaks = (gives_away(rule, len(members[rule.label]), len(scan.values)) for rule in rules)
    return rules, next(filter(None, leaks), None)


def gives_away(rule: Rule, members: int, rows: int) -> Suspect | None:
    if rule.f1 < GIVEAWAY_F1 or not FEWEST_ROWS <= members <= rows / 2:
        return None
    return Suspect(
        rule.column,
        "giveaway",
        f'gives {rule.label!r} away: the test "{rule.test}" finds {rule.recall:.0%} of it, '
        f"with a precision of {rule.precision:.0%}",
    )


def _f1(hits: Any, flagged: Any, members: int) -> Any:
    return 2 * hits / (flagged + members)
