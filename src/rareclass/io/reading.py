"""`read_table`: from a file to its cells, and from those to a typed frame."""

import os
import warnings
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path

import polars as pl

from rareclass.io.aligned import with_tabs
from rareclass.io.attributes import read_attributes
from rareclass.io.columns import plain_floats, read_column, read_labels, without_marks
from rareclass.io.dates import fitting_formats
from rareclass.io.delimited import read_cells
from rareclass.io.formats import input_format, open_parquet, open_text
from rareclass.io.numbers import decimal_mark
from rareclass.io.sparse import read_libsvm
from rareclass.io.workbooks import read_workbook
from rareclass.runtime.checks import check_choice, did_you_mean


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
    option to set. What is left out or merged is told in a warning. Parquet has its own types,
    so only `target`, `drop` and `missing` apply to it.

    Parameters
    ----------
    path : str or path
        The file.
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
    source = read_source(Path(path), encoding, separator, header, skip, sheet)
    return source.typed(target, drop, text, missing, decimal, date_format)[0]


@dataclass(frozen=True)
class Source:
    """A file's table before typing: its cells as written, or Parquet's own values."""

    path: Path
    format: str  # "delimited", "parquet", "workbook", "arff" or "libsvm"
    cells: pl.DataFrame
    separator: str = ","
    declared_text: Collection[str] = ()
    respell: Callable[[str], pl.DataFrame] | None = None  # a workbook, with another decimal mark

    def typed(
        self,
        target: str | None,
        drop: Collection[str],
        text: Collection[str] | bool,
        missing: Collection[str],
        decimal: str | None,
        date_format: str | None,
    ) -> tuple[pl.DataFrame, str]:
        """The table as `read_table` returns it, and its decimal mark."""
        check_choice(decimal, "decimal", [".", ",", None])
        missing = _listed(missing)
        if self.format == "parquet":
            table = _select(self.cells, self.path, _listed(drop), _listed(target))
            table = pl.DataFrame([without_marks(column, missing) for column in table])
            if target in table.columns and table[target].dtype in (pl.String, pl.Categorical):
                table = table.with_columns(read_labels(table[target].cast(pl.String), ()))
            return table, "."

        verbatim = self.cells.columns if text is True else _listed(text or ())
        cells = _select(self.cells, self.path, _listed(drop), _listed(target) + verbatim)
        features = cells.drop(*verbatim, *_listed(target), strict=False)
        declared = set(self.declared_text)
        typed = [c.replace(missing, None) for c in features if missing and c.name in declared]
        features = features.drop(declared, strict=False)
        floats = {} if missing else plain_floats(features)
        # Plain floats hold no comma, so only beside semicolons can they tell the decimal mark.
        telling = features if self.separator == ";" else features.drop(floats)
        decimal = decimal or decimal_mark(telling, self.separator)
        if decimal == "," and self.respell:
            with warnings.catch_warnings(action="ignore"):  # they were given once
                respelt = self.respell(decimal)
            respelt.columns = self.cells.columns
            features = respelt[features.columns]
        typed += [
            floats[column.name]
            if decimal == "." and column.name in floats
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
    encoding: str,
    separator: str | None,
    header: bool | None,
    skip: int | None,
    sheet: str | None,
) -> Source:
    kind, name = input_format(path, encoding, separator, skip), str(path)
    if kind == "parquet":
        return Source(path, kind, _read_parquet(path))
    if kind == "workbook":
        spell = partial(read_workbook, path, sheet, header, skip)
        return Source(path, kind, spell("."), respell=spell)
    with open_text(path, encoding) as lines:
        if kind == "arff":
            cells, declared = read_attributes(islice(lines, skip, None), name)
            return Source(path, kind, cells, declared_text=declared)
        if kind == "libsvm":
            return Source(path, kind, read_libsvm("".join(islice(lines, skip, None)), name))
        if kind == "aligned":
            lines, separator = with_tabs(lines), "\t"
            lines.seek(0)
        return Source(path, "delimited", *read_cells(lines, name, separator, header, skip))


def _listed(names: Collection[str] | None) -> list[str]:
    return [names] if isinstance(names, str) else list(names or ())


def _read_parquet(path: Path) -> pl.DataFrame:
    with open_parquet(path) as rows:
        table = rows.collect()
    if table.is_empty():
        raise ValueError(f"{path} has no rows.")
    # pandas stores an unnamed index under this name. Row numbers give sorted labels away.
    return table.drop("__index_level_0__", strict=False)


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
