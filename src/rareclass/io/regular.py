"""A short cut for CSV files that leave nothing to detect: polars reads them in one pass.

polars fills in short rows and has its own view of odd quotes. So a file with any sign of either
is left to `delimited.read_cells`, which otherwise gives the same cells.
"""

from collections.abc import Collection
from itertools import islice
from pathlib import Path
from typing import IO, Any

import polars as pl

from rareclass.io import delimited
from rareclass.io.formats import open_text
from rareclass.io.limits import check_width
from rareclass.io.options import Reading
from rareclass.io.skimming import columns_where

_SIMPLY_QUOTED = r'^("[^"\\\r]*"|[^"\r]*)$'


def read_regular(
    path: Path, lines: IO[str], reading: Reading, written: Collection[str] | bool
) -> tuple[pl.DataFrame, str] | None:
    """The cells and the separator, if the file is UTF-8, with a header and then only full rows.

    Columns of plain fractions come as floats, unless they are wanted as `written`.
    """
    if reading.encoding not in ("utf-8", "utf-8-sig") or reading.skip or reading.header is False:
        return None
    head = list(islice(lines, delimited.LAYOUT_ROWS))
    text = "".join(head)
    separator = reading.separator or _only_separator(text)
    if separator is None or len(head) < 2:
        return None
    check_width(head, str(path))
    try:
        top = _full_rows(text.encode(), separator, infer_schema=False)
        delimited.check_separator(top, str(path), separator)
        named = all((cell or "").strip() for cell in top.row(0))
        if top.width < 2 or not named or not (reading.header or delimited.has_header(top)):
            return None
        top.columns = delimited.column_names(top.row(0), str(path))
        floats = set()
        # No cell holds a comma here, so nothing in the file can call for decimal commas.
        if written is not True and separator == "," != reading.decimal and not reading.missing:
            floats = _fractions(top[1:]) - {*reading.text_columns(top.columns), *(written or ())}
        schema = {name: pl.Float64 if name in floats else pl.String for name in top.columns}
        rows = _full_rows(path.resolve(), separator, schema=schema, skip_lines=1, glob=False)
    except (ValueError, OSError, pl.exceptions.PolarsError):
        return None
    # polars ends no line at a lone carriage return.
    return (rows, separator) if rows.height >= top.height - 1 else None


def split_wide(path: Path, reading: Reading) -> tuple[pl.DataFrame, str] | None:
    """All rows and the separator, of text too wide for DuckDB that has only full rows."""
    with open_text(path, reading.encoding) as lines:
        rest = islice(lines, reading.skip, None)
        first = next(rest, "")
        separator = reading.separator or max(",\t;|", key=first.count)
        if first.count(separator) < delimited.MOST_COLUMNS:
            return None
        check_width([first], str(path))
        text = "".join([first, *rest]).rstrip("\n").encode()
    try:
        rows = _full_rows(text, separator, infer_schema=False)
    except (ValueError, pl.exceptions.PolarsError):
        return None
    delimited.check_separator(rows, str(path), separator)
    return rows, separator


def _only_separator(head: str) -> str | None:
    """Beside any other separator, commas below the header are decimal marks or text."""
    header = head.partition("\n")[0]
    found = [mark for mark in ";|\t" if mark in head] + [","] * ("," in header)
    return found[0] if len(found) == 1 else None


def _full_rows(source: Path | bytes, separator: str, **options: Any) -> pl.DataFrame:
    rows = pl.read_csv(source, has_header=False, separator=separator, quote_char=None, **options)
    odd = columns_where(rows.select(pl.col(pl.String)), pl.all().str.contains(r'["\r]').any())
    rows = rows.with_columns(map(_unquoted, odd))
    last = rows.to_series(-1)
    if last.has_nulls() or (last.dtype == pl.String and (last.str.strip_chars() == "").any()):
        raise ValueError("A row may be short or blank.")
    return rows


def _unquoted(cells: pl.Series) -> pl.Series:
    if not cells.str.contains(_SIMPLY_QUOTED).all():
        raise ValueError("These quotes or line ends need a full parser.")
    return cells.str.strip_chars('"').replace("", None)


def _fractions(table: pl.DataFrame) -> set[str]:
    """The columns of numbers with a fraction, which no later cell can turn into codes."""
    floats = table.cast(pl.Float64, strict=False)
    fractions = floats.select((pl.all() != pl.all().floor()).any())
    return {
        column.name
        for column, cells, fraction in zip(floats, table, fractions.row(0), strict=True)
        if fraction and column.null_count() == cells.null_count()
    }
