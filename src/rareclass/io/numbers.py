"""Numbers as people write them: either decimal mark, groups of thousands, money, per cent."""

from collections.abc import Iterable

import polars as pl

from rareclass.io.skimming import columns_where, once_per_value

_GAP = r"[\s'\u2019]"
_CURRENCY = r"\p{Sc}"
_IN_NO_NUMBER = "[b-dghj-mo-su-xzB-DGHJ-MO-SU-XZ]"  # not the letters of 1e3, nan and infinity


@once_per_value
def parse_numbers(cells: pl.Series, decimal: str) -> pl.Series:
    """Integers if all are written so, else floats; null where a cell is no number."""
    numbers = _cast(cells)
    if numbers.null_count() == cells.null_count() and (
        decimal == "." or numbers.dtype.is_integer()
    ):
        return numbers
    if are_words(cells):
        return numbers
    cells = cells.str.normalize("NFKC")
    # Only one currency may go: amounts in two are not comparable.
    for symbol in cells.str.extract(f"({_CURRENCY})").drop_nulls().head(1):
        cells = cells.str.replace(rf"\s*[{symbol}]\s*", "")
    percent = cells.str.ends_with("%")
    cells = cells.str.replace("\u2212", "-").str.replace(r"^\((.+)\)$|^(.*\d)-$", "-$1$2")
    cells = cells.str.replace(r"\s*%$", "")
    group = "," if decimal == "." else r"\."
    grouped = cells.str.contains(
        rf"^[+-]?[1-9]\d{{0,2}}((({group}|{_GAP})\d{{3}})+|(,\d\d)+,\d{{3}})([{decimal}]\d*)?$"
    )
    cells = cells.str.replace_all(f"{group}|{_GAP}", "").zip_with(grouped, cells)
    if decimal == ",":
        cells = cells.str.replace_many({",": ".", ".": ","})
    numbers = _cast(cells)
    return (numbers / 100).zip_with(percent, numbers.cast(pl.Float64)) if percent.any() else numbers


def are_words(cells: pl.Series) -> bool:
    """A quick way to know that no cell is a number."""
    return cells.str.contains(_IN_NO_NUMBER).all()


def _cast(cells: pl.Series) -> pl.Series:
    floats = cells.cast(pl.Float64, strict=False)
    integers = cells.cast(pl.Int64, strict=False)
    return integers if integers.null_count() == floats.null_count() else floats


def looks_numeric(cells: pl.Series) -> pl.Series:
    return parse_numbers(cells, ".").is_not_null() | parse_numbers(cells, ",").is_not_null()


def decimal_mark(tables: Iterable[pl.DataFrame], separator: str, usual: str | None = None) -> str:
    """The mark with which more cells are numbers.

    Cells such as 1,234 alone cannot tell, and are refused unless there is a `usual` mark.
    """
    lead, doubtful = 0, None
    # A point is taken at face value, except where semicolons hint at another convention.
    marked = pl.all().str.contains("[.,]" if separator == ";" else ",").any()
    for column in (column for table in tables for column in columns_where(table, marked)):
        cells = column.str.strip_chars()
        point, comma = parse_numbers(cells, "."), parse_numbers(cells, ",")
        if 2 * min(point.null_count(), comma.null_count()) - cells.null_count() > len(cells):
            continue
        lead += comma.null_count() - point.null_count()
        if (point != comma).any():
            doubtful = column.name, cells.filter(point != comma)[0]
    if lead == 0 and usual:
        return usual
    if lead == 0 and doubtful:
        raise ValueError(
            f"In column {doubtful[0]!r}, the mark in {doubtful[1]!r} may set off decimals or "
            "thousands. Name the decimal mark with --decimal . or --decimal ,"
        )
    return "," if lead < 0 else "."
