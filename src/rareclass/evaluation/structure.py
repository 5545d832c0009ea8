"""Which rows belong together, and which came first."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from rareclass.runtime.checks import did_you_mean
from rareclass.tables import Table, as_table
from rareclass.tables.columns import Column
from rareclass.tables.containers import is_from, read_vector

if TYPE_CHECKING:
    from rareclass.classifiers.folds import Split

FEWEST_TO_LEARN = 2  # rows of each class before the first period that is tested
TURNS = 3  # groups that span periods take turns at being held out


@dataclass(frozen=True, eq=False)
class Structure:
    """Each row's group as a code and its time as a rank, and the columns that they came from.

    With neither, the rows are independent.
    """

    groups: np.ndarray | None = None
    times: np.ndarray | None = None
    group_column: str | None = None
    time_column: str | None = None

    @classmethod
    def split_off(cls, X: Any, groups: Any = None, time: Any = None) -> tuple[Any, Self]:
        """X less the columns named, and its structure. Each is a name or a value for each row."""
        if groups is None and time is None:
            return X, cls()
        table = as_table(X)
        structure = cls(
            None if groups is None else _codes(_column(table, groups, "groups")),
            None if time is None else _ranks(_column(table, time, "time")),
            *(str(given) if np.isscalar(given) else None for given in (groups, time)),
        )
        if named := list({given for given in (groups, time) if np.isscalar(given)}):
            if len(named) == table.shape[1]:
                raise ValueError("There is no column besides the groups and times to learn from.")
            X = X.drop(columns=named) if is_from("pandas", X, "DataFrame") else X.drop(named)
        return X, structure

    @property
    def independent(self) -> bool:
        return self.groups is None and self.times is None

    def take(self, rows: np.ndarray) -> Self:
        groups, times = (None if v is None else v[rows] for v in (self.groups, self.times))
        return replace(self, groups=groups, times=times)

    def forward_splits(self, classes: np.ndarray, most: int) -> list["Split"]:
        """Splits that test on a period and train on the rows before it; none without times.

        The later two thirds of the rows make `most` equal periods. A period that lacks a class
        joins the next, and the last such joins the one before.
        """
        if (times := self.times) is None:
            return []
        firsts = len(times) * (most + 2 * np.arange(most)) // (3 * most)
        start, *ends = *np.unique(np.sort(times)[firsts]), np.inf
        n_classes = classes.max() + 1

        def fewest(rows: np.ndarray) -> int:
            return np.bincount(classes[rows], minlength=n_classes).min()

        def split(start: float, end: float, turn: int) -> "Split | None":
            before, during = times < start, (start <= times) & (times < end)
            for train, test in self._apart(before, during, classes, turn):
                if fewest(train) >= FEWEST_TO_LEARN and fewest(test):
                    return np.flatnonzero(train), np.flatnonzero(test)
            return None

        splits: list[Split] = []
        last_start = start
        for end in ends:
            if fewest(times < start) < FEWEST_TO_LEARN:
                start = end
            elif found := split(start, end, len(splits)):
                splits.append(found)
                last_start, start = start, end
        if splits and start < np.inf:
            splits[-1] = split(last_start, np.inf, len(splits) - 1) or splits[-1]
        return splits

    def _apart(
        self, before: np.ndarray, during: np.ndarray, classes: np.ndarray, turn: int
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Ways to thin two masks so that no group is in both, the one whose turn it is first."""
        if (groups := self.groups) is None:
            yield before, during
            return
        early, late, rare = (
            np.bincount(groups[rows], minlength=groups.max() + 1)
            for rows in (before, during, classes == np.bincount(classes).argmin())
        )
        turns = np.argsort(np.argsort(-rare, kind="stable")) % TURNS
        for attempt in range(turn, turn + TURNS):
            held_out = ((late > 0) & ((early == 0) | (turns == attempt % TURNS)))[groups]
            yield before & ~held_out, during & held_out


def _column(table: Table, given: Any, role: str) -> Column:
    names = table.names or []
    if not np.isscalar(given):
        if np.shape(given) != (len(table),):
            raise ValueError(
                f"{role} has shape {np.shape(given)}, but must name a column or have a value for "
                f"each of the {len(table):,} rows."
            )
        return read_vector(given)
    if given not in names:
        advice = did_you_mean(given, names) if names else " Pass a value for each row instead."
        raise ValueError(f"{role} names the column {given!r}, which X does not have.{advice}")
    return table.column(names.index(given))


def _codes(column: Column) -> np.ndarray:
    return _checked(column.as_nominal().values, "group")


def _ranks(column: Column) -> np.ndarray:
    if column.levels is not None:
        values, known = np.append(_read_times(column.levels), 0)[column.values], column.values >= 0
    else:
        values, known = column.values, column.values == column.values
        if column.missing is not None:
            known &= ~column.missing
    return _checked(np.where(known, np.unique(values, return_inverse=True)[1], -1), "time")


def _read_times(levels: list[Any]) -> np.ndarray:
    """The ranks of text that spells numbers or ISO dates. The alphabet's order is not time's."""
    for kind in (np.int64, np.float64, "datetime64[us]"):
        with suppress(ValueError, TypeError, OverflowError):
            values = np.array(list(map(str, levels))).astype(kind)
            if (values == values).all():
                return np.unique(values, return_inverse=True)[1]
    raise ValueError(
        f"The times must be numbers or dates, but are text such as {levels[0]!r}. Write them like "
        "2024-12-31, or say how a file writes them with --date-format."
    )


def _checked(codes: np.ndarray, what: str) -> np.ndarray:
    if gaps := np.count_nonzero(codes < 0):
        raise ValueError(
            f"The {what} is missing in {gaps:,} of the rows, first in row "
            f"{np.argmax(codes < 0) + 1} counting from 1. Fill it in, or remove these rows."
        )
    if codes.min() == codes.max():
        raise ValueError(f"All rows have the same {what}, so they cannot be split by it.")
    return codes
