"""Tables larger than memory, read a batch of rows at a time."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import polars as pl

from rareclass.io import delimited
from rareclass.io.folders import Part, list_parts
from rareclass.io.formats import input_format, is_gzip, open_parquet, open_text
from rareclass.io.options import Reading
from rareclass.io.reading import read_source
from rareclass.io.regular import read_regular, split_wide
from rareclass.io.writing import scratch_folder

BATCH_CELLS = 1 << 21
SMALL_BYTES = 1 << 25


@dataclass(frozen=True)
class Batches:
    """A file's rows, which can be gone through many times. Cells of a text file are as written.

    `header` is its first row as written, or None if the columns have only numbers for names.
    `separator` is None for a file with types of its own. A folder's rows are in its `parts`.
    """

    rows: pl.LazyFrame
    height: int
    header: list[str] | None
    separator: str | None
    parts: Sequence[Part] = ()

    @classmethod
    def of_parts(cls, parts: Sequence[Part]) -> "Batches":
        schema, height = parts[0].schema, sum(part.height for part in parts)
        return cls(pl.LazyFrame(schema=schema), height, list(schema), None, parts)

    @cached_property
    def columns(self) -> list[str]:
        return self.rows.collect_schema().names()

    def __iter__(self) -> Iterator[pl.DataFrame]:
        return self.of(self.columns)

    def of(self, columns: list[str]) -> Iterator[pl.DataFrame]:
        if self.parts:
            for part in self.parts:
                yield from (batch.read(columns) for batch in part.cut(BATCH_CELLS))
            return
        places = {name: place for place, name in enumerate(self.columns)}
        rows = self.rows.select(pl.nth([places[name] for name in columns]))
        step = max(1, BATCH_CELLS // len(self.columns))
        for start in range(0, self.height, step):
            yield rows.slice(start, step).collect()


@contextmanager
def open_batches(path: Path, reading: Reading, known: Iterable[str] = ()) -> Iterator[Batches]:
    """Any file that `read_table` takes; all but CSV, TSV and Parquet are held in memory.

    A row that holds most of the `known` column names is the header.
    """
    names = set(map(str, known))
    kind, skip = input_format(path, reading, held=False), reading.skip
    reading.check_use(path, kind)
    if path.is_dir():
        yield Batches.of_parts(list_parts(path))
    elif kind == "parquet":
        with open_parquet(path) as rows:
            batches = Batches(rows, _height(rows), rows.collect_schema().names(), None)
        yield batches
    elif kind == "delimited" and (small := _small_and_regular(path, reading, names)):
        yield small
    elif kind == "delimited" and (wide := split_wide(path, reading)):
        yield _find_table(wide[0].lazy(), str(path), wide[1], reading.header, 0, names)
    elif kind == "delimited":
        with scratch_folder() as folder:
            cells, name = Path(folder, "cells.parquet"), str(path)
            with open_text(path, reading.encoding) as lines:
                found, skipped = delimited.split_to_parquet(
                    lines, cells, name, reading.separator, skip
                )
            rows = pl.scan_parquet(cells, glob=False)
            titles = skipped * (skip is None)
            yield _find_table(rows, name, found, reading.header, titles, names)
    else:
        source = read_source(path, reading)
        own = source.cells.columns
        numbered = own == [f"column{n}" for n in range(1, len(own) + 1)]
        between = source.separator if source.format == "delimited" else None
        yield Batches(source.cells.lazy(), len(source.cells), None if numbered else own, between)


def _small_and_regular(path: Path, reading: Reading, known: set[str]) -> Batches | None:
    """A short cut in memory, for a file that starts with the known names just as they are."""
    if path.stat().st_size > SMALL_BYTES or is_gzip(path):
        return None
    with open_text(path, reading.encoding) as lines:
        first = lines.readline().rstrip("\n")
        lines.seek(0)
        if not (regular := read_regular(path, lines, reading, written=True)):
            return None
    cells, separator = regular
    if first.split(separator) != cells.columns or not known <= set(cells.columns):
        return None
    return Batches(cells.lazy(), cells.height, cells.columns, separator)


def _find_table(
    rows: pl.LazyFrame,
    name: str,
    separator: str,
    header: bool | None,
    skipped: int,
    known: set[str],
) -> Batches:
    """The table among rows of cells, above which the sniffer has `skipped` lines."""
    top = rows.head(delimited.LAYOUT_ROWS).collect()
    if top.is_empty():
        raise ValueError(f"{name} is empty.")
    delimited.check_separator(top, name, separator)
    place = None if header is False else _header_row(top, known, header)
    if place is None:
        if skipped:
            raise delimited.uneven_start(name, skipped, top.width)
        return Batches(rows, _height(rows), None, separator)
    written = [cell or "" for cell in top.row(place)]
    names = dict(zip(top.columns, delimited.column_names(written, name), strict=True))
    rows = rows.slice(place + 1).rename(names)
    return Batches(rows, _height(rows), written, separator)


def _header_row(top: pl.DataFrame, known: set[str], header: bool | None) -> int | None:
    known = {name.casefold() for name in known}
    for place, row in enumerate(top.iter_rows()):
        if 2 * len(known & {cell.strip().casefold() for cell in row if cell}) > len(known):
            return place
    titles = delimited.title_rows(top)
    return titles if header or delimited.has_header(top.slice(titles)) else None


def _height(rows: pl.LazyFrame) -> int:
    return rows.select(pl.len()).collect(engine="streaming").item()
