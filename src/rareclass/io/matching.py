"""A new file's columns, found by name and read as the kinds they had in training."""

import math
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator
from copy import copy
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import polars as pl

from rareclass.io.batches import Batches
from rareclass.io.columns import NO_NUMBER, as_text, filled_cells, plain_words, without_marks
from rareclass.io.dates import parse_dates
from rareclass.io.models import Origin
from rareclass.io.numbers import decimal_mark, parse_numbers
from rareclass.runtime.checks import did_you_mean
from rareclass.tables import Schema

_TIME_OF_DAY = r"[ T]\d\d?:\d\d.*"
_TRUTHS = {"false": 0.0, "true": 1.0}
_PADDED = r"^0*(\d+?)([.,]0+)?$"


@dataclass
class Matcher:
    """Whatever can be read in two ways is settled on the whole file, so batches all agree."""

    file: str
    batches: Batches
    schema: Schema
    origin: Origin
    _days: dict[str, pl.Series] = field(default_factory=dict)
    _unseen: Counter[str] = field(default_factory=Counter)
    _examples: dict[str, str] = field(default_factory=dict)

    def __iter__(self) -> Iterator[tuple[pl.DataFrame, pl.DataFrame]]:
        """Each batch as it is written, and as the model takes it."""
        start = 0
        for batch in self.batches:
            yield batch, self.match(batch, start)
            start += batch.height
        self.tell_unseen()

    def match(self, batch: pl.DataFrame, start: int) -> pl.DataFrame:
        """Rows as the model takes them. `start` is the number of rows before them."""
        parts = zip(self.sources.items(), self.schema.kinds, self.schema.levels, strict=True)
        columns = [
            self._read(batch[source].alias(name), kind, levels, start)
            for (name, source), kind, levels in parts
        ]
        return pl.DataFrame(columns)

    def detached(self) -> Self:
        """A copy that has settled everything, to `match` some of a folder's rows elsewhere."""
        dtypes = self.batches.rows.collect_schema()
        for (name, source), kind in zip(self.sources.items(), self.schema.kinds, strict=True):
            if kind not in (None, "text", "numbers") and dtypes[source] == pl.String:
                self._days_of(name)
        _ = self.decimal
        other = copy(self)
        other.batches = replace(self.batches, parts=())
        other._unseen, other._examples = Counter(), {}
        return other

    def tell_unseen(self, detached: Iterable["Matcher"] = ()) -> None:
        for other in detached:
            self._unseen.update(other._unseen)
            self._examples = other._examples | self._examples
        for name, count in self._unseen.items():
            warnings.warn(
                f"Column {name!r} has categories not seen in training, such as "
                f"{self._examples[name]!r}, in {count:,} of {self.batches.height:,} rows.",
                stacklevel=2,
            )

    @cached_property
    def sources(self) -> dict[str, str]:
        """For each of the model's columns, its name in the file."""
        names, present = [str(name) for name in self.schema.names or ()], self.batches.columns
        found = dict(zip(present, present, strict=True))
        numbered = [f"column{n}" for n in range(1, (self.origin.width or 0) + 1)]
        if self.batches.header is None and {*names, self.origin.target} <= set(numbered):
            # Without a header, leaving out the labels moves the columns after them.
            if len(present) != len(numbered):
                numbered.remove(str(self.origin.target))
            if len(present) != len(numbered):
                raise ValueError(
                    f"{self.file} has no header and {len(present)} columns, but the training "
                    f"file had {self.origin.width}. Give it the same, with or without the labels."
                )
            found = dict(zip(numbered, present, strict=True))
        found |= self._in_other_case([name for name in names if name not in found])
        if absent := [name for name in names if name not in found]:
            if len(absent) == len(names) and (self.batches.header is None or len(present) == 1):
                raise ValueError(
                    f"{self.file} has no header that names the model's columns, such as "
                    f"{names[0]!r}. Add one, or check --separator and --skip."
                )
            others = [name for name in present if name not in names]
            listed = ", ".join(map(repr, absent[:10])) + (", ..." if len(absent) > 10 else "")
            raise ValueError(
                f"{self.file} lacks columns that the model was trained on: {listed}."
                f"{did_you_mean(absent[0], others)} Add them, empty if they are not known, or "
                "train again with --drop."
            )
        return {name: found[name] for name in names}

    def _in_other_case(self, absent: list[str]) -> dict[str, str]:
        """The file's spare columns whose names differ from these only in letter case."""
        taken = {*(self.schema.names or ()), self.origin.target}
        spare = [name for name in self.batches.columns if name not in taken]
        uses = Counter(name.casefold() for name in absent + spare)
        by_key = {name.casefold(): name for name in spare if uses[name.casefold()] == 2}
        found = {name: by_key[name.casefold()] for name in absent if name.casefold() in by_key}
        if found:
            name, source = next(iter(found.items()))
            message = f"{self.file} has names in another case, such as {source!r} for {name!r}."
            warnings.warn(message, stacklevel=2)
        return found

    @cached_property
    def decimal(self) -> str:
        if self.origin.decimal:
            return self.origin.decimal
        dtypes = self.batches.rows.collect_schema()
        numbers = [
            source
            for source, kind in zip(self.sources.values(), self.schema.kinds, strict=True)
            if kind == "numbers" and dtypes[source] == pl.String
        ]
        batches = self.batches.of(numbers) if numbers else ()
        separator = self.batches.separator or ","
        usual = "," if self.origin.decimal_comma and separator == ";" else None
        return decimal_mark(batches, separator, usual)

    def _read(self, written: pl.Series, kind: str | None, levels: Any, start: int) -> pl.Series:
        if kind is None:  # empty in training, so the model knows nothing of it
            return pl.Series(written.name, dtype=pl.Float64).clear(len(written))
        if kind == "text":
            return self._categories(written, [level for level in levels if isinstance(level, str)])
        truths = self.origin.truths
        if truths is not None and written.name in truths:
            return self._truths(as_text(written), start)
        if written.dtype == pl.Boolean:
            written = as_text(written)
        if written.dtype != pl.String:
            return without_marks(written, self.origin.missing)
        cells = written
        values = written.cast(pl.Float64, strict=False)
        plain = kind == "numbers" and self.decimal == "." and not self.origin.missing
        if not plain or values.null_count() > written.null_count():
            cells = self._filled(written)
            values = self._numbers(cells) if kind == "numbers" else self._dates(cells)
        held, form = (kind, "--decimal") if kind == "numbers" else ("dates", "--date-format")
        _check_read(cells, values, start, held, form)
        return without_marks(values, self.origin.missing, self.decimal)

    def _truths(self, written: pl.Series, start: int) -> pl.Series:
        cells = self._filled(written)
        words = plain_words(cells).str.replace(_PADDED, "$1")
        values = words.replace_strict(_TRUTHS | {"0": 0.0, "1": 1.0}, default=None)
        _check_read(cells, values, start, "true and false", "that it is the same column")
        return values

    def _filled(self, written: pl.Series) -> pl.Series:
        return filled_cells(written, [*NO_NUMBER, *self.origin.missing])

    def _numbers(self, cells: pl.Series) -> pl.Series:
        numbers = parse_numbers(cells, self.decimal).cast(pl.Float64)
        if self.origin.truths is None:
            truths = plain_words(cells).replace_strict(_TRUTHS, default=None)
            if truths.count():
                warnings.warn(
                    f"Column {cells.name!r}: true is read as 1, false as 0.", stacklevel=2
                )
            numbers = numbers.fill_null(truths)
        if self.batches.separator is None:  # a workbook's own numbers always have a point
            return cells.cast(pl.Float64, strict=False).fill_null(numbers)
        return numbers

    def _dates(self, cells: pl.Series) -> pl.Series:
        """Read behind a cell of each day in the file: one 24/03 settles all the 01/02."""
        days, usual = self._days_of(cells.name), self.origin.day_formats.get(cells.name, "")
        dates = parse_dates(pl.concat([days, cells]), self.origin.date_format, usual)
        return dates.slice(len(days))

    def _days_of(self, name: str) -> pl.Series:
        if name not in self._days:
            days = pl.Series(name, dtype=pl.String)
            for batch in self.batches.of([self.sources[name]]):
                days = pl.concat([days, self._filled(batch.to_series()).drop_nulls().alias(name)])
                days = days.filter(days.str.replace(_TIME_OF_DAY, "").is_first_distinct())
            self._days[name] = days
        return self._days[name]

    def _categories(self, written: pl.Series, levels: list[str]) -> pl.Series:
        """A cell that differs from a known level only as `read_table` forgives is that level."""
        cells = written = as_text(written)
        known = pl.Series(levels, dtype=pl.String)
        if written.name not in self.origin.text and not written.is_in(levels).all():
            codes = known.str.contains(r"^\d+$").all()
            cells = self._filled(written) if codes else filled_cells(written, self.origin.missing)
            keys, cell_keys = plain_words(known), plain_words(cells)
            if codes:  # spreadsheets save 007 as 7, and pandas as 7.0
                keys, cell_keys = (part.str.replace(_PADDED, "$1") for part in (keys, cell_keys))
            sure = keys.is_unique()
            respelt = cell_keys.replace_strict(
                keys.filter(sure), known.filter(sure), default=None, return_dtype=pl.String
            )
            cells = written.zip_with(
                written.is_in(levels).fill_null(False), respelt.fill_null(cells)
            )
        if len(unseen := cells.filter(~cells.is_in(levels))):
            self._unseen[cells.name] += len(unseen)
            self._examples.setdefault(cells.name, unseen[0])
        return cells


def _check_read(cells: pl.Series, values: pl.Series, start: int, held: str, hint: str) -> None:
    finite = not values.dtype.is_float() or math.isfinite(values.sum())
    if finite and values.null_count() == cells.null_count():
        return
    odd = values.is_null() & cells.is_not_null()
    if values.dtype.is_float():
        odd |= values.is_infinite().fill_null(False)
    if odd.any():
        row = odd.arg_true()[0]
        raise ValueError(
            f"Column {cells.name!r} held {held} in training, but its row {start + row + 1} has "
            f"{cells[row]!r}. Mend the cell, pass --missing {cells[row]!r} if it marks a gap, "
            f"or check {hint}."
        )
