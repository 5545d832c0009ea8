"""`read_table`: from a file to its cells, and from those to a typed frame."""

import os
import warnings
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import polars as pl

from rareclass.io.aligned import with_tabs
from rareclass.io.attributes import read_attributes
from rareclass.io.columns import (
    as_text,
    plain_numbers,
    read_column,
    read_labels,
    tidy_columns,
    without_marks,
)
from rareclass.io.dates import fitting_formats
from rareclass.io.delimited import find_table, read_cells
from rareclass.io.folders import STORED_INDEX, list_parts
from rareclass.io.formats import input_format, open_parquet, open_text
from rareclass.io.limits import check_cells
from rareclass.io.numbers import decimal_mark
from rareclass.io.options import Reading
from rareclass.io.regular import read_regular, split_wide
from rareclass.io.sparse import can_fill_in, load_libsvm, read_libsvm, used_columns
from rareclass.runtime.checks import did_you_mean


def read_table(
    path: str | os.PathLike[str],
    *,
    target: str | None = None,
    drop: Collection[str] = (),
    text: Collection[str] | bool = (),
    missing: Collection[str] = (),
    encoding: str = "utf-8-sig",
    separator: str | None = None,
    decimal: str | None = None,
    header: bool | None = None,
    skip: int | None = None,
    date_format: str | None = None,
    sheet: str | None = None,
) -> pl.DataFrame:
    """Read a CSV, TSV, space-aligned, Parquet, xlsx, ARFF, KEEL or LIBSVM file.

    Text files may be gzipped. What can be read in two ways raises a ValueError that names the
    option to set. What is left out or merged is told in a warning. An option that does not apply
    to the file's format, such as `sheet` to CSV, is refused.

    Parameters
    ----------
    path : str or path
        The file, or a folder of Parquet files, which is read as one table.
    target : str, optional
        The column of class labels. Its cells stay text, and spellings of one label that differ
        only in spaces, letter case or number format become the commonest of them.
    drop : list of str
        Columns to leave out.
    text : list of str, or True for all columns
        Columns whose cells are kept exactly as written.
    missing : list of str
        Further spellings of a missing value, such as "-999".
    encoding : str, default="utf-8-sig"
        The text encoding. The default is UTF-8, with or without a byte-order mark.
    separator : str, optional
        The character between cells; " " stands for any run of white space. By default it is
        detected.
    decimal : {".", ","}, optional
        The decimal mark. By default the file's numbers decide.
    header : bool, optional
        Whether a row names the columns; if none does, they are column1, column2 and so on.
        By default it is detected.
    skip : int, optional
        The number of lines above the table. By default it is detected.
    date_format : str, optional
        How dates are written, such as "%d/%m/%Y". By default it is detected.
    sheet : str, optional
        The sheet of a workbook. By default, the first visible one with two columns or more.

    Returns
    -------
    polars.DataFrame
    """
    reading = Reading(
        encoding=encoding,
        separator=separator,
        decimal=decimal,
        header=header,
        skip=skip,
        date_format=date_format,
        missing=_listed(missing),
        text=text if isinstance(text, bool) else _listed(text),
        sheet=sheet,
    )
    return read_source(Path(path), reading, _listed(target)).typed(target, drop, reading)[0]


@dataclass(frozen=True)
class Source:
    """A file's table before typing: its cells as written, or values that need no reading."""

    path: Path
    format: str  # "delimited", "parquet", "workbook", "arff" or "libsvm"
    cells: pl.DataFrame
    separator: str = ","
    declared_text: Collection[str] = ()
    respell: Callable[[str], pl.DataFrame] | None = None  # a workbook, with another decimal mark

    def typed(
        self, target: str | None, drop: Collection[str], reading: Reading
    ) -> tuple[pl.DataFrame, str]:
        """The table as `read_table` returns it, and its decimal mark."""
        missing, date_format = list(reading.missing), reading.date_format
        verbatim = reading.text_columns(self.cells.columns)
        cells = _select(self.cells, self.path, _listed(drop), _listed(target) + verbatim)
        if self.format == "parquet":
            table = pl.DataFrame(
                [as_text(c) if c.name in verbatim else without_marks(c, missing) for c in cells]
            )
            labels = table.select(pl.col(pl.String, pl.Categorical)).drop(verbatim, strict=False)
            if target in labels.columns:
                table = table.with_columns(read_labels(labels[target].cast(pl.String), ()))
            return table, "."

        features = cells.drop(*verbatim, *_listed(target), strict=False)
        declared = set(self.declared_text)
        typed = [c.replace(missing, None) for c in features if missing and c.name in declared]
        features = features.drop(declared, strict=False)
        if not date_format and (tidy := set(tidy_columns(features, missing))):
            features = pl.DataFrame([column for column in features if column.name not in tidy])
        numbers = {
            column.name: values
            for column in features
            # A date format may be one of digits alone, such as %Y%m%d.
            if not missing and (values := plain_numbers(column)) is not None
            if not (date_format and values.dtype.is_integer())
        }
        # Plain numbers hold no comma, so only beside semicolons can they tell the decimal mark.
        telling = features if self.separator == ";" else features.drop(numbers)
        decimal = reading.decimal or decimal_mark([telling], self.separator)
        if decimal == "," and self.respell:
            with warnings.catch_warnings(action="ignore"):  # they were given once
                respelt = self.respell(decimal)
            respelt.columns = self.cells.columns
            features = respelt[features.columns]
        typed += [
            numbers[column.name]
            if decimal == "." and column.name in numbers
            else read_column(column, missing, decimal, date_format)
            for column in features
        ]
        if target in cells.columns and target not in verbatim:
            typed.append(read_labels(cells[target], missing))
        return cells.with_columns(typed), decimal

    def day_formats(self, table: pl.DataFrame, date_format: str | None) -> dict[str, str]:
        """How days are written, for the `typed` table's columns of dates that leave no doubt."""
        found = {
            read.name: fitting_formats(self.cells[read.name], read, date_format)
            for read in table
            if read.dtype.is_temporal() and self.cells[read.name].dtype == pl.String
        }
        return {name: days[0] for name, days in found.items() if len(days) == 1}


def read_source(
    path: Path,
    reading: Reading,
    written: Collection[str] | bool = True,
    others: Iterable[Path] = (),
) -> Source:
    """Columns that are not wanted as `written` may come as floats already.

    `others` are the files that are read with the same options.
    """
    kind, name = input_format(path, reading), str(path)
    reading.check_use(path, kind, (input_format(other, reading) for other in others))
    separator, header, skip = reading.separator, reading.header, reading.skip
    if kind == "parquet":
        return Source(path, kind, _read_parquet(path))
    if kind == "workbook":
        from rareclass.io.workbooks import read_workbook

        spell = partial(read_workbook, path, reading.sheet, header, skip)
        return Source(path, kind, spell("."), respell=spell)
    with open_text(path, reading.encoding) as lines:
        if kind == "arff":
            cells, declared = read_attributes(islice(lines, skip, None), name)
            return Source(path, kind, cells, declared_text=declared)
        if kind == "libsvm":
            return Source(path, kind, read_libsvm(islice(lines, skip, None), name))
        if kind == "aligned":
            lines, separator = with_tabs(lines), "\t"
        elif regular := read_regular(path, lines, reading, written):
            return Source(path, kind, *regular)
        elif wide := split_wide(path, reading):
            return Source(path, kind, find_table(wide[0], name, header, skip), wide[1])
        lines.seek(0)
        return Source(path, "delimited", *read_cells(lines, name, separator, header, skip))


def read_sparse(path: Path, reading: Reading) -> tuple[Any, pl.Series] | None:
    """The sparse rows and the labels of a LIBSVM file, if it is too large to fill in."""
    if reading.missing or reading.text or input_format(path, reading) != "libsvm":
        return None
    with open_text(path, reading.encoding) as lines:
        X, labels, first = load_libsvm(islice(lines, reading.skip, None), str(path))
    if can_fill_in(X.shape[0], X.shape[1] - first):
        return None
    reading.check_use(path, "libsvm")
    return used_columns(X), labels


def _listed(names: Collection[str] | None) -> list[str]:
    return [names] if isinstance(names, str) else list(names or ())


def _read_parquet(path: Path) -> pl.DataFrame:
    if path.is_dir():
        parts = list_parts(path)
        check_cells(sum(part.height * len(part.schema) for part in parts), path)
        return pl.concat([part.read() for part in parts], rechunk=True)
    with open_parquet(path) as rows:
        check_cells(rows.select(pl.len()).collect().item() * len(rows.collect_schema()), path)
        table = rows.collect()
    if table.is_empty():
        raise ValueError(f"{path} has no rows.")
    return table.drop(name for name in table.columns if STORED_INDEX.fullmatch(name))


def _select(table: pl.DataFrame, path: Path, drop: list[str], needed: list[str]) -> pl.DataFrame:
    names = table.columns
    for name in drop + needed:
        if name not in names:
            shown = names if len(names) <= 12 else [*names[:8], "...", *names[-3:]]
            raise ValueError(
                f"{path} has no column {name!r}.{did_you_mean(name, names)} "
                f"Its columns are: {', '.join(shown)}."
            )
    return pl.DataFrame([column for column in table if column.name not in drop])
