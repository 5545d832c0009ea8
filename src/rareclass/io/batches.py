"""Tables larger than memory, read and written a batch of rows at a time."""

import gzip
import tempfile
import warnings
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

import duckdb
import polars as pl

from rareclass.io import delimited
from rareclass.io.aligned import is_aligned
from rareclass.io.attributes import has_attributes
from rareclass.io.reading import _WORKBOOK_STARTS, read_source
from rareclass.io.saving import _first_formula
from rareclass.io.sparse import is_libsvm
from rareclass.io.writing import replacing
from rareclass.runtime.checks import check_count

BATCH_CELLS = 1 << 21
_ROW_GROUP = 1 << 14


@dataclass(frozen=True)
class Batches:
    """A file's rows, which can be gone through many times. Cells of a text file are as written.

    `header` is its first row as written, or None if the columns have only numbers for names.
    `separator` is None for a file with types of its own.
    """

    rows: pl.LazyFrame
    height: int
    header: list[str] | None
    separator: str | None

    @property
    def columns(self) -> list[str]:
        return self.rows.collect_schema().names()

    def __iter__(self) -> Iterator[pl.DataFrame]:
        return self.of(self.columns)

    def of(self, columns: list[str]) -> Iterator[pl.DataFrame]:
        rows = self.rows.select(pl.nth([self.columns.index(name) for name in columns]))
        step = max(1, BATCH_CELLS // len(self.columns))
        for start in range(0, self.height, step):
            yield rows.slice(start, step).collect()


@contextmanager
def open_batches(
    path: Path,
    *,
    encoding: str = "utf-8-sig",
    separator: str | None = None,
    header: bool | None = None,
    skip: int | None = None,
    sheet: str | None = None,
    known: Iterable[str] = (),
) -> Iterator[Batches]:
    """Any file that `read_table` takes; all but CSV, TSV and Parquet are held in memory.

    A row that holds most of the `known` column names is the header.
    """
    if skip is not None:
        check_count(skip, "skip", least=0)
    with path.open("rb") as file:
        start = file.read(4)

    def whole() -> Batches:
        source = read_source(path, encoding, separator, header, skip, sheet)
        names = source.cells.columns
        numbered = names == [f"column{n}" for n in range(1, len(names) + 1)]
        between = source.separator if source.format == "delimited" else None
        return Batches(source.cells.lazy(), len(source.cells), None if numbered else names, between)

    if start in _WORKBOOK_STARTS or separator == " ":
        yield whole()
        return
    if start == b"PAR1" or path.suffix.lower() == ".parquet":
        try:
            rows = pl.scan_parquet(path.resolve(), glob=False)
            yield Batches(rows, _height(rows), rows.collect_schema().names(), None)
        except pl.exceptions.ComputeError as error:
            raise ValueError(f"{path} is not a readable Parquet file: {error}") from None
        return
    with tempfile.TemporaryDirectory() as folder:
        copy, cells = Path(folder, "table.csv"), Path(folder, "cells.parquet")
        _copy_as_utf8(path, copy, encoding, zipped=start.startswith(b"\x1f\x8b"))
        if separator is None and not _is_delimited(copy, skip):
            yield whole()
            return
        found, skipped = _split(copy, cells, str(path), separator, skip)
        copy.unlink()
        rows = pl.scan_parquet(cells, glob=False)
        top = rows.head(delimited._LAYOUT_ROWS).collect()
        if top.is_empty():
            raise ValueError(f"{path} is empty.")
        place = None if header is False else _header_row(top, set(known), header)
        if place is None and skipped and skip is None:
            raise ValueError(
                f"{path}: line {skipped + 1} has {top.width} cells, unlike the lines above it. "
                f"Even out the rows, or pass --skip {skipped} if the table starts there."
            )
        written = None if place is None else [cell or "" for cell in top.row(place)]
        if place is not None:
            rows = rows.slice(place + 1).rename(_names(top.columns, written or [], path))
        yield Batches(rows, _height(rows), written, found)


def _is_delimited(text: Path, skip: int | None) -> bool:
    for is_other in (has_attributes, is_libsvm, is_aligned):
        with text.open(encoding="utf-8") as lines:
            if is_other(islice(lines, skip, None)):
                return False
    return True


def _height(rows: pl.LazyFrame) -> int:
    return rows.select(pl.len()).collect(engine="streaming").item()


def _copy_as_utf8(path: Path, copy: Path, encoding: str, zipped: bool) -> None:
    try:
        with (
            (gzip.open if zipped else open)(path, "rt", encoding=encoding) as lines,
            copy.open("w", encoding="utf-8", newline="") as file,
        ):
            file.writelines("\n" if line.isspace() else line for line in lines)
    except (UnicodeError, LookupError) as error:
        raise ValueError(
            f"{path} cannot be read as {encoding.removesuffix('-sig')} text ({error}). "
            "Name its encoding with --encoding, such as cp1252, gbk or utf-16."
        ) from None
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise ValueError(f"{path} is a damaged gzip file: {error}.") from None
    if copy.stat().st_size == 0:
        raise ValueError(f"{path} is empty.")


def _split(
    text: Path, cells: Path, name: str, separator: str | None, skip: int | None
) -> tuple[str, int]:
    """Write the cells of all rows but the blank, and tell the separator and the lines skipped."""
    # With one thread, DuckDB streams; with more, it holds rows back to keep their order.
    with duckdb.connect(config={**delimited._OFFLINE, "threads": 1}) as database:
        try:
            separator, escape, skip, width = delimited._sniff(database, str(text), separator, skip)
            columns = {f"column{n}": "VARCHAR" for n in range(1, width + 1)}
            query = f"""COPY (
                FROM read_csv($text, {delimited._DIALECT}, auto_detect=false, delim=$separator,
                    escape=$escape, skip=$skip, columns=$columns, buffer_size={delimited._BUFFER})
                WHERE trim(concat({", ".join(columns)})) != ''
            ) TO $cells (FORMAT parquet, ROW_GROUP_SIZE {_ROW_GROUP})"""
            dialect = {"separator": separator, "escape": escape, "skip": skip, "columns": columns}
            database.execute(query, {"text": str(text), "cells": str(cells), **dialect})
        except duckdb.IOException as error:
            raise OSError(f"{error} Set TMPDIR to a folder with more room.") from None
        except duckdb.Error as error:
            raise ValueError(f"{name}: {delimited._explain(str(error))}") from None
    return separator, skip


def _header_row(top: pl.DataFrame, known: set[str], header: bool | None) -> int | None:
    for place, row in enumerate(top.iter_rows()):
        if 2 * len(known & {cell.strip() for cell in row if cell}) > len(known):
            return place
    titles = delimited._title_rows(top)
    return titles if header or delimited._has_header(top.slice(titles)) else None


def _names(numbered: list[str], written: list[str], path: Path) -> dict[str, str]:
    names = [cell.strip() or number for number, cell in zip(numbered, written, strict=True)]
    if twice := [name for name in names if names.count(name) > 1]:
        raise ValueError(f"{path} has several columns named {twice[0]!r}. Rename them.")
    return dict(zip(numbered, names, strict=True))


def write_text(
    batches: Iterable[pl.DataFrame], path: Path, header: list[str], separator: str, decimal: str
) -> None:
    """As UTF-8. The header is given apart, since a name may be empty."""
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    names, formula = pl.DataFrame([[name or None for name in header]], orient="row"), None
    with replacing(path) as partial, opener(partial, "wb") as file:
        for batch in chain([names], batches):
            text = batch.write_csv(
                include_header=False, separator=separator, decimal_comma=decimal == ","
            )
            file.write(text.encode())
            formula = formula or _first_formula(batch)
    if formula:
        warnings.warn(
            f"{path} holds {formula[:40]!r}, which a spreadsheet may run as a formula. Import "
            "the file with its columns as text, and do not open it directly.",
            stacklevel=2,
        )


def write_parquet(batches: Iterable[pl.DataFrame], path: Path) -> None:
    with replacing(path) as partial, tempfile.TemporaryDirectory() as folder:
        parts = []
        for number, batch in enumerate(batches):
            parts.append(Path(folder, f"{number}.parquet"))
            batch.write_parquet(parts[-1])
        pl.scan_parquet(parts, glob=False).sink_parquet(partial)
