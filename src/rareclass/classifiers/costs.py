"""Where to raise the alarm, given what a miss and a false alarm cost."""

from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Integral
from typing import Any, Self

import numpy as np

from rareclass.runtime.checks import check_number, did_you_mean
from rareclass.tables import Table

COSTS = ("miss_cost", "false_alarm_cost")


def cost_cut(miss: Any, false_alarm: Any) -> Any:
    """The log-odds of a rare class above which an alarm is the cheaper choice."""
    with np.errstate(divide="ignore", invalid="ignore"):
        odds = np.log(false_alarm) - np.log(miss)
    return np.clip(np.nan_to_num(odds, nan=1e3), -1e3, 1e3)  # no alarm where nothing is at stake


def is_by_cost(threshold: Any) -> bool:
    return isinstance(threshold, Mapping) and any(key in threshold for key in COSTS)


@dataclass(frozen=True)
class CostColumn:
    """A column of X that holds a cost. A gap stands for `typical`, the training rows' median."""

    position: int
    name: Any
    typical: float

    @classmethod
    def find(cls, wanted: Any, table: Table, role: str) -> Self:
        names, width = table.names or [], table.shape[1]
        if isinstance(wanted, str) and wanted in names:
            position = names.index(wanted)
        elif isinstance(wanted, Integral) and -width <= int(wanted) < width:
            position = int(wanted) % width
        else:
            advice = did_you_mean(wanted, names) or (
                f" A position from 0 to {width - 1} is written as {{'column': 0}}."
            )
            raise ValueError(f"{role} names the column {wanted!r}, which X does not have.{advice}")
        values = _numbers(table, position)
        values = values[~np.isnan(values)]
        # A few refunds are usual; many negatives mean signed or standardised amounts.
        if not (values > 0).any() or (values < 0).mean() > 0.25:
            raise ValueError(
                f"{role} needs costs above zero, but column {table.name(position)} has none, or "
                "many negative values. Give it amounts that are neither signed nor standardised."
            )
        return cls(position, names[position] if names else None, float(np.median(values)))

    def read(self, table: Table) -> np.ndarray:
        names = table.names or []
        values = _numbers(table, names.index(self.name) if self.name in names else self.position)
        return np.where(np.isnan(values), self.typical, values).clip(0)


@dataclass(frozen=True)
class Costs:
    """The costs of the two errors, each the same for all rows or read from a column."""

    miss: float | CostColumn
    false_alarm: float | CostColumn

    @classmethod
    def of(cls, threshold: Any, table: Table) -> Self:
        if set(threshold) != set(COSTS):
            raise ValueError(
                "A threshold by cost takes both costs and nothing else, such as "
                f"{{'miss_cost': 'amount', 'false_alarm_cost': 5}}, not {threshold!r}."
            )
        return cls(*(_cost(threshold[key], table, f"threshold[{key!r}]") for key in COSTS))

    @property
    def vary(self) -> bool:
        return isinstance(self.miss, CostColumn) or isinstance(self.false_alarm, CostColumn)

    def per_row(self, table: Table) -> list[np.ndarray]:
        """What a miss, and then a false alarm, would cost in each row."""
        return [
            cost.read(table) if isinstance(cost, CostColumn) else np.full(len(table), cost)
            for cost in (self.miss, self.false_alarm)
        ]


def _cost(given: Any, table: Table, role: str) -> float | CostColumn:
    if isinstance(given, Mapping) and list(given) == ["column"]:
        return CostColumn.find(given["column"], table, role)
    if isinstance(given, str):
        return CostColumn.find(given, table, role)
    return check_number(given, f"{role}, if not a column,", above=True)


def _numbers(table: Table, position: int) -> np.ndarray:
    column = table.column(position)
    if column.kind is None:
        return np.full(len(table), np.nan)
    if column.levels is not None or column.tick is not None:
        raise ValueError(f"Column {table.name(position)} gives a cost, and so must hold numbers.")
    values = column.values.astype(np.float64)
    return values if column.missing is None else np.where(column.missing, np.nan, values)
