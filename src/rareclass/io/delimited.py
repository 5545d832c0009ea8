"""From lines of delimited text to named columns of cells. DuckDB finds the dialect."""

import re
import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

import polars as pl

from rareclass.io.columns import filled_cells
from rareclass.io.formulas import unmarked
from rareclass.io.limits import LONGEST_LINE, check_width
from rareclass.io.numbers import are_words, looks_numeric
from rareclass.io.writing import scratch_folder

if TYPE_CHECKING:
    import duckdb

_OFFLINE = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
_DIALECT = f"""header=false, quote='"', comment='', max_line_size={LONGEST_LINE}"""
LAYOUT_ROWS = 1000  # enough to tell a header from data
MOST_COLUMNS = 20_000  # DuckDB sets memory aside for each
_BLOCK = 1 << 18  # characters copied at once
_BUFFER = 1 << 22  # bytes; DuckDB gives each thread one at a time
_ROW_GROUP = 1 << 14
_ROWS = f"""FROM read_csv($text, {_DIALECT}, auto_detect=false, buffer_size={_BUFFER},
    delim=$separator, escape=$escape, skip=$skip, columns=$columns)"""


def read_cells(
    lines: IO[str], name: str, separator: str | None, header: bool | None, skip: int | None
) -> tuple[pl.DataFrame, str]:
    """The table's cells as written, and its separator."""
    rows, separator, skipped = _split(lines, name, separator, skip)
    return find_table(rows, name, header, skip, skipped), separator


def find_table(
    rows: pl.DataFrame, name: str, header: bool | None, skip: int | None, skipped: int = 0
) -> pl.DataFrame:
    """The named columns among rows of cells, above which `skipped` lines were left out."""
    blank = pl.all().fill_null("").str.strip_chars() == ""
    if rows.width and rows[:, -1:].select(blank).to_series().any():
        rows = rows.filter(~pl.all_horizontal(blank))
    if rows.is_empty():
        raise ValueError(f"{name} is empty.")
    tops = rows.row(0)
    filled = [
        c for c, top in zip(rows, tops, strict=True) if (top or "").strip() or not _is_blank(c)
    ]
    rows = pl.DataFrame(filled)

    # Spreadsheets pad a title with separators, so that it passes for a row.
    titles = title_rows(rows) if skip is None and header is not False else 0
    if header is None:
        header = has_header(rows.slice(titles, LAYOUT_ROWS))
    # The sniffer takes all that precedes the wider rows for a title, be it most of the table.
    if skip is None and skipped and (not header or skipped > rows.height):
        raise uneven_start(name, skipped, rows.width)
    if not header:
        return rows.rename({old: f"column{n}" for n, old in enumerate(rows.columns, 1)})
    if skip is None and (skipped or titles):
        warnings.warn(f"{name}: left out the lines above the header.", stacklevel=6)
    return _name_columns(rows.slice(titles), name)


def uneven_start(name: str, skipped: int, width: int) -> ValueError:
    return ValueError(
        f"{name}: line {skipped + 1} has {width} cells, unlike the lines above it. "
        f"Even out the rows, or pass --skip {skipped} if the table starts there."
    )


def split_to_parquet(
    lines: IO[str], cells: Path, name: str, separator: str | None, skip: int | None
) -> tuple[str, int]:
    """Write the cells of all rows but the blank, and tell the separator and the lines skipped."""
    # With one thread, DuckDB streams; with more, it holds rows back to keep their order.
    with _parser(lines, name, separator, skip, threads=1) as (database, values):
        query = f"""COPY ({_ROWS} WHERE trim(concat({", ".join(values["columns"])})) != '')
            TO $cells (FORMAT parquet, ROW_GROUP_SIZE {_ROW_GROUP})"""
        database.execute(query, {**values, "cells": str(cells)})
    return values["separator"], values["skip"]


@contextmanager
def _parser(
    lines: IO[str], name: str, separator: str | None, skip: int | None, **settings: Any
) -> Iterator[tuple["duckdb.DuckDBPyConnection", dict[str, Any]]]:
    """A database, and the values with which `_ROWS` reads these lines in it."""
    import duckdb  # a regular file does without it

    config: dict[str, Any] = _OFFLINE | settings
    with scratch_folder() as folder, duckdb.connect(config=config) as database:
        # DuckDB wants UTF-8 with one kind of line end, and takes a line of spaces for a row.
        copy = Path(folder, "table.csv")
        with copy.open("w", encoding="utf-8", newline="") as file:
            while block := lines.readlines(_BLOCK):
                check_width(block, name, MOST_COLUMNS)
                file.write("".join(["\n" if line.isspace() else line for line in block]))
        if copy.stat().st_size == 0:
            raise ValueError(f"{name} is empty.")
        try:
            separator, escape, skip, width = _sniff(database, str(copy), separator, skip)
            columns = {f"column{n}": "VARCHAR" for n in range(1, width + 1)}
            dialect = {"separator": separator, "escape": escape, "skip": skip, "columns": columns}
            yield database, {"text": str(copy), **dialect}
        except duckdb.IOException as error:
            raise OSError(str(error)) from None
        except duckdb.OutOfMemoryException as error:
            raise MemoryError(str(error)) from None
        except (duckdb.Error, pl.exceptions.PolarsError) as error:
            raise ValueError(f"{name}: {_explain(str(error))}") from None


def _split(
    lines: IO[str], name: str, separator: str | None, skip: int | None
) -> tuple[pl.DataFrame, str, int]:
    with _parser(lines, name, separator, skip) as (database, values):
        rows = pl.DataFrame(database.sql(_ROWS, params=values))
    if rows.width == 1 and not _is_blank(rows.to_series()):
        raise ValueError(
            f"{name} reads as a single column, starting {rows.drop_nulls().item(0, 0)[:60]!r}. "
            "Name the character between its cells with --separator (' ' for runs of spaces), or "
            "the number of lines above the table with --skip, or look for a quote left open."
        )
    check_separator(rows, name, values["separator"])
    return rows, values["separator"], values["skip"]


def check_separator(rows: pl.DataFrame, name: str, separator: str) -> None:
    shares = rows[:50].select(pl.all().str.contains(r"^\d+;").mean())
    if separator == "," and 1 in shares.row(0):
        raise ValueError(
            f"{name} splits at commas as well as at semicolons. If it has decimal commas, pass "
            "--separator ';'."
        )


def _sniff(
    database: "duckdb.DuckDBPyConnection", path: str, separator: str | None, skip: int | None
) -> tuple[str, str, int, int]:
    """The separator, the escape of a quote, the lines above the table, and its width."""
    import duckdb

    given = {"delim": separator, "skip": skip}
    given = {option: value for option, value in given.items() if value is not None}
    options = "".join(f", {option}=${option}" for option in given)
    query = f"""SELECT Delimiter, Escape, SkipRows, len(Columns)
        FROM sniff_csv($path, {_DIALECT}, all_varchar=true, ignore_errors=$lenient{options})"""

    def ask(lenient: bool) -> tuple[str, str, int, int]:
        values = {"path": path, "lenient": lenient, **given}
        [(delimiter, escape, skipped, width)] = database.execute(query, values).fetchall()
        return delimiter, "\\" if escape == "\\" else '"', skipped, width

    # One uneven row defeats the strict sniffer. The lenient one still finds the dialect,
    # with which reading stops at that row and can name it.
    try:
        dialect = ask(lenient=False)
    except duckdb.InvalidInputException:
        return ask(lenient=True)
    return dialect if dialect[-1] > 1 else ask(lenient=True)


def _explain(error: str) -> str:
    """DuckDB's error, without its advice on options that our users do not have."""
    line = re.search(r"CSV Error on Line: (\d+)", error)
    cells = re.search(r"Expected Number of Columns: (\d+) Found: (\d+)", error)
    if line and cells:
        amount = "more" if int(cells[2]) > int(cells[1]) else "fewer"
        return (
            f"line {line[1]} has {amount} cells than the {cells[1]} of the table's first line. "
            "Mend or remove it, or pass --skip with the number of lines above the table."
        )
    if line and "unterminated quote" in error:
        return f"line {line[1]} has a quote that is not closed at the end of its cell."
    return "this is not a table of delimited text. Check its quotes, --separator and --encoding."


def _is_blank(column: pl.Series) -> bool:
    return all(
        (cells.fill_null("").str.strip_chars() == "").all() for cells in (column[:10], column)
    )


def title_rows(rows: pl.DataFrame) -> int:
    for position, row in enumerate(rows.head(LAYOUT_ROWS).iter_rows()):
        if 2 * sum(bool(cell and cell.strip()) for cell in row) > rows.width:
            return position
    return 0


def has_header(rows: pl.DataFrame) -> bool:
    if rows.height <= 1 or rows.row(0)[:4] == ("0", "1", "2", "3"):  # pandas' default names
        return True
    any_numbers, recurs = False, []
    for cells in _filled_columns(rows):
        top, body = cells[:1].drop_nulls(), cells[1:].drop_nulls()
        if top.is_empty() or body.is_empty():
            continue
        if not are_words(body) and 2 * looks_numeric(body).sum() > len(body):
            if not looks_numeric(top).item():
                return True
            any_numbers = True
        elif 2 * body.n_unique() <= len(body):
            recurs.append(top.item() in body.to_list())
    return 2 * sum(recurs) <= len(recurs) if recurs else not any_numbers


def _filled_columns(rows: pl.DataFrame) -> Iterator[pl.Series]:
    """The first alone, since it mostly settles the matter, and then many at a time."""
    columns, height = rows.get_columns(), rows.height
    for start, end in pairwise([0, *range(1, rows.width, 32), rows.width]):
        cells = filled_cells(pl.concat(columns[start:end]))
        yield from (cells.slice(at, height) for at in range(0, len(cells), height))


def column_names(header: Sequence[str | None], name: str) -> list[str]:
    cells = unmarked(pl.Series([(cell or "").strip() for cell in header]))
    names = [cell or f"column{n}" for n, cell in enumerate(cells, 1)]
    [(commonest, uses)] = Counter(names).most_common(1)
    if uses > 1:
        raise ValueError(
            f"{name} has {uses} columns named {commonest!r}. Rename them, or pass --no-header "
            "if the first row is data."
        )
    return names


def _name_columns(rows: pl.DataFrame, name: str) -> pl.DataFrame:
    names = column_names(rows.row(0), name)
    if rows.height == 1:
        raise ValueError(f"{name} has a header but no rows.")
    table = rows.slice(1).rename(dict(zip(rows.columns, names, strict=True)))
    if not (rows.item(0, 0) or "").strip() and table.to_series().is_unique().all():
        # pandas and R write these by default, and they give sorted labels away.
        warnings.warn(f"{name}: left out the unnamed first column of row names.", stacklevel=7)
        return table[:, 1:]
    return table
