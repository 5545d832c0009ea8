"""A table to a CSV, TSV or Parquet file."""

import gzip
import io
import warnings
from collections.abc import Iterable
from itertools import chain
from pathlib import Path
from typing import IO

import polars as pl

from rareclass.io.formulas import formulas_in, mark_as_text
from rareclass.io.writing import beside, replacing

_ENDINGS = (".csv", ".tsv", ".csv.gz", ".tsv.gz", ".parquet")
_NO_TEXT = pl.List, pl.Array, pl.Struct, pl.Binary, pl.Duration
_ROWS_AT_ONCE = 1 << 16


def output_format(path: Path) -> str:
    """One of "csv", "tsv" and "parquet", by the file's name."""
    for ending in _ENDINGS:
        if path.name.lower().endswith(ending):
            return ending.split(".")[1]
    raise ValueError(f"Cannot write {path}: its name must end in one of {', '.join(_ENDINGS)}.")


def save_table(
    batches: Iterable[pl.DataFrame],
    path: Path,
    header: list[str],
    separator: str | None,
    decimal: str = ".",
) -> None:
    """Write all of the batches or nothing.

    The header of a text file is given apart, since a name may be empty. `separator` is the
    input's, if that was delimited text: CSV keeps a semicolon, and has commas otherwise.
    """
    kind, formula = output_format(path), None
    if kind == "parquet":
        _write_parquet(batches, path)
        return
    with replacing(path) as partial:
        between = "\t" if kind == "tsv" else ";" if separator == ";" else ","
        names = pl.DataFrame([[name or None for name in header]], orient="row")
        with partial.open("wb") as raw, _packed(raw, path) as file:
            for batch in chain([names], batches):
                _check_fit_for_text(batch)
                for name, cells in formulas_in(batch, were_bare=separator is not None).items():
                    batch = batch.with_columns(mark_as_text(batch[name], cells))
                    formula = formula or cells[0]
                for rows in batch.iter_slices(_ROWS_AT_ONCE):
                    rows.write_csv(
                        text := io.BytesIO(),
                        include_header=False,
                        separator=between,
                        decimal_comma=decimal == ",",
                    )
                    file.write(text.getbuffer())
    if formula:
        warnings.warn(
            f"{path}: cells such as {formula[:40]!r} got a leading apostrophe, so that no "
            "spreadsheet runs them as formulas. rareclass reads them without it; a .parquet "
            "output needs none.",
            stacklevel=2,
        )


def _packed(file: IO[bytes], path: Path) -> IO[bytes] | gzip.GzipFile:
    """gzip records a name for unpacking, which must not be that of the scratch file."""
    zipped = path.suffix.lower() == ".gz"
    return gzip.GzipFile(path.name, "wb", compresslevel=6, fileobj=file) if zipped else file


def _write_parquet(batches: Iterable[pl.DataFrame], path: Path) -> None:
    with replacing(path) as partial, beside(path.resolve()) as folder:
        folder.mkdir()
        parts = []
        for number, batch in enumerate(batches):
            parts.append(folder / f"{number}.parquet")
            batch.write_parquet(parts[-1])
        if len(parts) == 1:
            parts[0].replace(partial)
        else:
            pl.scan_parquet(parts, glob=False).sink_parquet(partial)


def _check_fit_for_text(table: pl.DataFrame) -> None:
    if unfit := [column.name for column in table if isinstance(column.dtype, _NO_TEXT)]:
        raise ValueError(
            f"Column {unfit[0]!r} cannot be written as text. Name an --output that ends in "
            f".parquet, or pass --drop {unfit[0]!r}."
        )
