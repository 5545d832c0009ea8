"""From a sheet of an Excel workbook to named columns of cells."""

import warnings
from pathlib import Path

import fastexcel
import polars as pl

from rareclass.io.delimited import find_table
from rareclass.runtime.checks import did_you_mean


def read_workbook(
    path: Path, sheet: str | None, header: bool | None, skip: int | None
) -> pl.DataFrame:
    try:
        book = fastexcel.read_excel(path.read_bytes())
        written = _choose_sheet(book, path, sheet, skip)
        numbers = _load(book, written.name, skip, "float")
        pairs = zip(written.to_polars(), numbers.to_polars(), strict=True)
    except fastexcel.FastExcelError as error:
        raise ValueError(
            f"{path} is not a readable workbook ({str(error).splitlines()[0]}). If it is a zip "
            "archive, unpack it; if it has a password, save it without one."
        ) from None
    return find_table(pl.DataFrame([_in_full(*pair) for pair in pairs]), str(path), header, skip)


def _choose_sheet(
    book: fastexcel.ExcelReader, path: Path, wanted: str | None, skip: int | None
) -> fastexcel.ExcelSheet:
    names = book.sheet_names
    if wanted is not None:
        if wanted not in names:
            raise ValueError(
                f"{path} has no sheet {wanted!r}.{did_you_mean(wanted, names)} "
                f"Its sheets are: {', '.join(names)}."
            )
        return _load(book, wanted, skip, "string")
    for position, name in enumerate(names):
        sheet = _load(book, name, skip, "string")
        if sheet.visible == "visible" and sheet.height:
            if later := ", ".join(names[position + 1 :]):
                message = f"{path}: read the sheet {name!r} and left out {later}; see --sheet."
                warnings.warn(message, stacklevel=5)
            return sheet
    raise ValueError(f"{path} is empty.")


def _load(
    book: fastexcel.ExcelReader, name: str, skip: int | None, dtype: fastexcel.DType
) -> fastexcel.ExcelSheet:
    return book.load_sheet(name, header_row=None, skip_rows=skip, dtypes=dtype)


def _in_full(written: pl.Series, numbers: pl.Series) -> pl.Series:
    """As text, fastexcel rounds a number to nine decimals. Give it back its digits."""
    rounded = (written.cast(pl.Float64, strict=False) != numbers).fill_null(False)
    return numbers.cast(pl.String).zip_with(rounded, written)
