"""`read_table`: from a file to a typed frame."""

import gzip
import os
import zlib
from collections.abc import Collection
from pathlib import Path

import polars as pl

from rareclass.io.columns import plain_floats, read_column, read_labels
from rareclass.io.delimited import read_cells
from rareclass.io.numbers import decimal_mark
from rareclass.runtime.checks import check_choice, check_count, did_you_mean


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
) -> pl.DataFrame:
    """Read a CSV, TSV (either may be gzipped) or Parquet file.

    What can be read in two ways raises a ValueError that names the option to set. What is
    left out or merged is told in a warning. Parquet has its own types, so only `target` and
    `drop` apply to it.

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
        The character between cells. By default it is detected.
    decimal : {".", ","}, optional
        The decimal mark. By default the file's numbers decide.
    header : bool, optional
        Whether a row names the columns; if none does, they are column1, column2 and so on.
        By default it is detected.
    skip : int, optional
        The number of lines above the table. By default it is detected.
    date_format : str, optional
        How dates are written, such as "%d/%m/%Y". By default it is detected.

    Returns
    -------
    polars.DataFrame
    """
    path = Path(path)
    check_choice(decimal, "decimal", [".", ",", None])
    if skip is not None:
        check_count(skip, "skip", least=0)
    with path.open("rb") as file:
        start = file.read(4)
    if start == b"PAR1" or path.suffix.lower() == ".parquet":
        table = _select(_read_parquet(path), path, _listed(drop), _listed(target))
        if target in table.columns and table[target].dtype in (pl.String, pl.Categorical):
            return table.with_columns(read_labels(table[target].cast(pl.String), ()))
        return table
    if start == b"PK\x03\x04":
        raise ValueError(f"{path} is a workbook or a zip archive. Save the table as CSV.")

    opener = gzip.open if start.startswith(b"\x1f\x8b") else open
    try:
        with opener(path, "rt", encoding=encoding) as lines:
            cells, separator = read_cells(lines, str(path), separator, header, skip)
    except (UnicodeError, LookupError) as error:
        raise ValueError(
            f"{path} cannot be read as {encoding.removesuffix('-sig')} text ({error}). "
            "Name its encoding with --encoding, such as cp1252, gbk or utf-16."
        ) from None
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise ValueError(f"{path} is a damaged gzip file: {error}.") from None

    verbatim = cells.columns if text is True else _listed(text or ())
    cells = _select(cells, path, _listed(drop), _listed(target) + verbatim)
    features = cells.drop(*verbatim, *_listed(target), strict=False)
    floats = {} if _listed(missing) else plain_floats(features)
    # Plain floats hold no comma, so only beside semicolons can they tell the decimal mark.
    telling = (
        features if separator == ";" else features[[c for c in features.columns if c not in floats]]
    )
    decimal = decimal or decimal_mark(telling, separator)
    typed = [
        floats[column.name]
        if decimal == "." and column.name in floats
        else read_column(column, _listed(missing), decimal, date_format)
        for column in features
    ]
    if target in cells.columns and target not in verbatim:
        typed.append(read_labels(cells[target], _listed(missing)))
    return cells.with_columns(typed)


def _listed(names: Collection[str] | None) -> list[str]:
    return [names] if isinstance(names, str) else list(names or ())


def _read_parquet(path: Path) -> pl.DataFrame:
    try:
        table = pl.read_parquet(path.resolve(), glob=False)
    except pl.exceptions.PolarsError as error:
        raise ValueError(f"{path} is not a readable Parquet file: {error}") from None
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
