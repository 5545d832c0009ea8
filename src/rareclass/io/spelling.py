"""New rows as cells that go with a file's own, so that all of them read back alike."""

import numpy as np
import polars as pl

from rareclass.io.dates import spell_dates


def spell_column(
    new: pl.Series,
    parents: np.ndarray,
    written: pl.Series,
    read: pl.Series,
    decimal: str,
    date_format: str | None,
) -> pl.Series:
    """Cells for values bred from a column. A value that a parent has gets the parent's cell."""
    if new.dtype.is_temporal():
        cells = spell_dates(new, written, read, date_format)
    else:
        cells = new.cast(pl.String)
    if new.dtype.is_float() and decimal == ",":
        cells = cells.str.replace(".", ",", literal=True)
    for parent in parents.T[::-1]:
        cells = written.gather(parent).zip_with(new.eq_missing(read.gather(parent)), cells)
    return cells
