"""One column of any container, as plain NumPy data."""

import datetime
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from decimal import Decimal
from numbers import Integral, Real
from typing import Any

import numpy as np

SECONDS_PER_TICK = {"s": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9}


@dataclass(frozen=True)
class Column:
    """Numbers, clock ticks or category codes.

    `restore(values, sources)` builds the container's own column from new values; `sources` are
    the input rows whose gaps the new ones inherit. A column without it is only ever copied from.
    """

    values: np.ndarray
    missing: np.ndarray | None = None  # floats may also use NaN
    levels: list[Any] | None = None  # of a nominal column, whose missing values have code -1
    tick: float | None = None  # of a column of times: the seconds in one step of `values`
    restore: Callable[[np.ndarray, np.ndarray], Any] | None = None

    @property
    def kind(self) -> str | None:
        """What the column holds, as a message says it; None if all of it is missing."""
        if self.levels is not None:
            texts = {isinstance(level, str) for level in self.levels}
            return None if not texts else "text" if True in texts else "numbers"
        known = self.values == self.values
        if not (known if self.missing is None else known & ~self.missing).any():
            return None
        return "numbers" if self.tick is None else "times"

    def as_nominal(self) -> "Column":
        """The column with each distinct value as a category, in order of first appearance."""
        if self.levels is not None:
            return self
        present = self.values == self.values
        if self.missing is not None:
            present &= ~self.missing
        distinct, firsts, inverse = np.unique(
            self.values[present], return_index=True, return_inverse=True
        )
        order = np.argsort(firsts)
        codes = np.full(len(self.values), -1)
        codes[present] = np.argsort(order)[inverse]
        return Column(codes, levels=distinct[order].tolist())


def read_array(values: np.ndarray) -> Column:
    """Read a one-dimensional NumPy array of any dtype."""
    kind = values.dtype.kind
    if kind in "fiub":
        return Column(values, restore=lambda new, _: new)
    if kind in "mM":
        name, count = np.datetime_data(values.dtype)
        tick = np.array(count, f"m8[{name}]").astype("m8[s]" if name in "YM" else f"m8[{name}]")
        return Column(
            values.view(np.int64),
            np.isnat(values),
            tick=float(tick / np.timedelta64(1, "s")),
            restore=lambda new, _: new.view(values.dtype),
        )
    if kind == "c":
        raise ValueError("Complex data not supported: give real and imaginary parts a column each.")
    return read_objects(values) if kind == "O" else Column(values).as_nominal()


def read_objects(objects: np.ndarray) -> Column:
    """Read Python objects: as numbers or times if all of them are, else as categories."""
    codes, levels = factorize(objects.tolist())
    missing = codes < 0

    def spread(distinct: Iterable[Any], dtype: Any) -> np.ndarray:
        return np.array([*distinct, 0], dtype)[codes]

    def restore(new: np.ndarray, sources: np.ndarray) -> np.ndarray:
        result = objects[sources]
        changed = new != values[sources]
        result[changed] = new[changed]
        return result

    def all_are(*kinds: Any) -> bool:
        return bool(levels) and all(isinstance(level, kinds) for level in levels)

    if all_are(bool, np.bool_):
        values = spread(levels, bool)
    elif all_are(Integral) and -(2**63) <= min(levels) <= max(levels) < 2**63:
        values = spread(levels, np.int64)
    elif all_are(Real):
        values = spread(levels, np.float64)
    elif all_are(Real, Decimal):
        return Column(spread(levels, np.float64), missing)
    elif all_are(datetime.date) or all_are(datetime.timedelta):
        return Column(spread(map(_seconds, levels), np.float64), missing, tick=1.0)
    else:
        return Column(codes, levels=levels)
    return Column(values, missing, restore=restore)


def factorize(items: list[Any]) -> tuple[np.ndarray, list[Any]]:
    """Codes and distinct values in order of first appearance; a missing value has code -1."""
    try:
        distinct = dict.fromkeys(items)
    except TypeError:
        return factorize([_hashable(item) for item in items])
    levels = [item for item in distinct if not _is_missing(item)]
    lookup = dict.fromkeys(distinct, -1) | {level: code for code, level in enumerate(levels)}
    return np.fromiter(map(lookup.__getitem__, items), np.intp, len(items)), levels


def _hashable(item: Any) -> Any:
    try:
        hash(item)
    except TypeError:
        return repr(item)
    return item


def _is_missing(item: Any) -> bool:
    equals_itself = item == item  # false for NaN and NaT, and pandas.NA for pandas.NA
    return item is None or not (isinstance(equals_itself, bool | np.bool_) and equals_itself)


def _seconds(time: datetime.date | datetime.timedelta) -> float:
    if isinstance(time, datetime.timedelta):
        return time.total_seconds()
    if not isinstance(time, datetime.datetime):
        time = datetime.datetime(time.year, time.month, time.day)
    return time.replace(tzinfo=time.tzinfo or datetime.UTC).timestamp()
