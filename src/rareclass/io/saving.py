"""A table to a CSV, TSV or Parquet file."""

import warnings
from pathlib import Path

import polars as pl

from rareclass.io.numbers import looks_numeric
from rareclass.io.writing import replacing

_ENDINGS = (".csv", ".tsv", ".csv.gz", ".tsv.gz", ".parquet")


def output_format(path: Path) -> str:
    """One of "csv", "tsv" and "parquet", by the file's name."""
    for ending in _ENDINGS:
        if path.name.lower().endswith(ending):
            return ending.split(".")[1]
    raise ValueError(f"Cannot write {path}: its name must end in one of {', '.join(_ENDINGS)}.")


def save_table(table: pl.DataFrame, path: Path, separator: str = ",") -> None:
    """Write all of the table or nothing. `separator` is for CSV."""
    kind = output_format(path)
    try:
        with replacing(path) as partial, partial.open("wb") as file:
            if kind == "parquet":
                table.write_parquet(file)
                return
            table.write_csv(
                file,
                separator="\t" if kind == "tsv" else separator,
                compression="gzip" if path.suffix.lower() == ".gz" else "uncompressed",
                check_extension=False,
            )
    except pl.exceptions.PolarsError as error:
        advice = "" if kind == "parquet" else " Parquet holds columns of any type."
        raise ValueError(f"Cannot write {path}: {error}.{advice}") from None
    if formula := _first_formula(table):
        warnings.warn(
            f"{path} holds {formula[:40]!r}, as the input does, which a spreadsheet may run as a "
            "formula. Import the file with its columns as text, and do not open it directly.",
            stacklevel=2,
        )


def _first_formula(table: pl.DataFrame) -> str | None:
    """CSV cannot mark a cell as text, and the usual apostrophe would change its value."""
    texts = table.select(pl.col(pl.String, pl.Categorical, pl.Enum).cast(pl.String))
    for cells in [pl.Series(table.columns), *texts]:
        cells = cells.filter(cells.cast(pl.Float64, strict=False).is_null())
        cells = cells.filter(cells.str.contains(r"^\s*[=+@-].*\w"))
        if len(formulas := cells.filter(~looks_numeric(cells.str.strip_chars()))):
            return formulas[0]
    return None
