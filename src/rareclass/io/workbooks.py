"""From a sheet of an Excel workbook to named columns of cells."""

import re
import warnings
import zlib
from contextlib import suppress
from pathlib import Path
from zipfile import BadZipFile, ZipFile

import fastexcel
import polars as pl

from rareclass.io.delimited import find_table
from rareclass.io.limits import MOST_CELLS, check_archive
from rareclass.runtime.checks import did_you_mean

_MIDNIGHT = " 00:00:00"
_LAST_CELL = re.compile(rb'<dimension ref="(?:\w+:)?([A-Z]{1,3})(\d{1,7})"')
_FILLED_CELL = re.compile(rb'<c r="([A-Z]{1,3})(\d{1,7})"[^<>/]*><[vif]')


def read_workbook(
    path: Path, sheet: str | None, header: bool | None, skip: int | None, decimal: str = "."
) -> pl.DataFrame:
    """Text as it was typed, and numbers with this decimal mark."""
    _check_size(path)
    try:
        book = fastexcel.read_excel(path.read_bytes())
        written = _choose_sheet(book, path, sheet, skip)
        numbers = _load(book, written.name, skip, "float")
        pairs = zip(written.to_polars(), numbers.to_polars(), strict=True)
        columns = [_in_full(*pair) for pair in pairs]
        if any(cells.str.ends_with(_MIDNIGHT).any() for cells in columns):
            moments = _load(book, written.name, skip, "datetime").to_polars()
            columns = [_without_midnight(*pair) for pair in zip(columns, moments, strict=True)]
        if decimal == ",":
            # Text that looks like a number loads as one, but not as a truth value.
            truths = _load(book, written.name, skip, "boolean").to_polars()
            columns = [
                cells.str.replace(".", ",", literal=True).zip_with(truth.is_not_null(), cells)
                for cells, truth in zip(columns, truths, strict=True)
            ]
    except fastexcel.FastExcelError as error:
        raise ValueError(
            f"{path} is not a readable workbook ({str(error).splitlines()[0]}). If it is a zip "
            "archive, unpack it; if it has a password, save it without one."
        ) from None
    return find_table(pl.DataFrame(columns), str(path), header, skip)


def _check_size(path: Path) -> None:
    """fastexcel sets memory aside for every cell up to the last, and aborts if there is none."""
    # What cannot be opened here is left for fastexcel to read or refuse.
    with suppress(BadZipFile, zlib.error, EOFError, RuntimeError), ZipFile(path) as archive:
        check_archive(archive, path)
        for name in archive.namelist():
            with archive.open(name) as sheet:
                # The declared size also covers cells with only a format, which cost nothing.
                if _span(_LAST_CELL.findall(top := sheet.read(4096))) > MOST_CELLS and (
                    _span(_FILLED_CELL.findall(top + sheet.read())) > MOST_CELLS
                ):
                    raise ValueError(
                        f"{path} has a sheet that spans over {MOST_CELLS:,} cells, which is the "
                        "limit. Delete stray cells far from the table, or save it as CSV."
                    )


def _span(places: list[tuple[bytes, bytes]]) -> int:
    """The cells from A1 to the last column and row of places such as (b"XFD", b"12")."""
    letters = max((column for column, _ in places), key=lambda c: (len(c), c), default=b"")
    width = sum((letter - ord("@")) * 26**power for power, letter in enumerate(letters[::-1]))
    return width * max((int(row) for _, row in places), default=0)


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
    for name in names:
        sheet = _load(book, name, skip, "string")
        if sheet.visible == "visible" and sheet.height and sheet.width > 1:
            if others := ", ".join(other for other in names if other != name):
                message = f"{path}: read the sheet {name!r} and left out {others}; see --sheet."
                warnings.warn(message, stacklevel=5)
            return sheet
    raise ValueError(f"{path} is empty, or shows no sheet of two columns or more.")


def _load(
    book: fastexcel.ExcelReader, name: str, skip: int | None, dtype: fastexcel.DType
) -> fastexcel.ExcelSheet:
    return book.load_sheet(name, header_row=None, skip_rows=skip, dtypes=dtype)


def _without_midnight(written: pl.Series, moments: pl.Series) -> pl.Series:
    """fastexcel gives every date a time. Take it off where no date in the column has one."""
    dated = (written.str.contains(":", literal=True) & moments.is_not_null()).fill_null(False)
    if not written.filter(dated).str.ends_with(_MIDNIGHT).all():
        return written
    return written.str.strip_suffix(_MIDNIGHT).zip_with(dated, written)


def _in_full(written: pl.Series, numbers: pl.Series) -> pl.Series:
    """As text, fastexcel rounds a number to nine decimals. Give it back its digits."""
    rounded = (written.cast(pl.Float64, strict=False) != numbers).fill_null(False)
    return numbers.cast(pl.String).zip_with(rounded, written)
