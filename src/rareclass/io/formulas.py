"""Text that a spreadsheet would run. In a CSV file, only a leading apostrophe keeps it text."""

import polars as pl

from rareclass.io.numbers import looks_numeric
from rareclass.io.skimming import columns_where

_FORMULA = r"(?s)^\s*(=.|[+@-].*\w)"
# Values such as +ve and @home call and compute nothing.
_ACTIVE_FORMULA = r"(?s)^\s*(=.|[+@-].*([(|!&]|\d\s*[-+*/^]\s*\d))"


def formulas_in(table: pl.DataFrame, were_bare: bool) -> dict[str, pl.Series]:
    """By column, the cells to mark as text. Numbers never are.

    Cells that `were_bare` in a text file stay as they were unless they call or compute something.
    """
    pattern, found = _ACTIVE_FORMULA if were_bare else _FORMULA, {}
    text = table.select(pl.col(pl.String, pl.Categorical, pl.Enum).cast(pl.String))
    has_words = pl.all().cast(pl.Float64, strict=False).null_count() > pl.all().null_count()
    for cells in columns_where(text, has_words):
        cells = cells.filter(cells.cast(pl.Float64, strict=False).is_null())
        if len(cells := cells.filter(cells.str.contains(pattern))):
            found[cells.name] = cells.filter(~looks_numeric(cells.str.strip_chars()))
    return {name: cells for name, cells in found.items() if len(cells)}


def mark_as_text(cells: pl.Series, formulas: pl.Series) -> pl.Series:
    cells = cells.cast(pl.String)
    return cells.zip_with(~cells.is_in(formulas.implode()).fill_null(False), "'" + cells)


def unmarked(cells: pl.Series) -> pl.Series:
    """The values that the cells had before `mark_as_text`."""
    return cells.str.replace(r"^'\s*([=+@-])", "$1") if cells.str.starts_with("'").any() else cells
