"""What a column of cells holds: numbers, dates, truth values, codes or text."""

import math
import warnings
from collections.abc import Collection

import polars as pl

from rareclass.io.dates import parse_dates
from rareclass.io.formulas import unmarked
from rareclass.io.numbers import parse_numbers
from rareclass.io.skimming import columns_where, once_per_value

_MISSING = ["", "?", "na", "n/a", "n.a.", "nan", "nat", "null", "<na>", "<null>", "\\n"]
_MISSING += ["#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"]
# Among words these may be a category ("none" is a usual fault type), among numbers not.
NO_NUMBER = ["none", "nil", "missing", "unknown", ".", "-", "--", "\u2013", "\u2014"]


@once_per_value
def filled_cells(cells: pl.Series, missing: Collection[str] = NO_NUMBER) -> pl.Series:
    """Without outer spaces, and null where a cell spells a missing value."""
    cells = unmarked(cells.str.strip_chars())
    spellings = _MISSING + [spelling.strip().lower() for spelling in missing]
    return cells.set(cells.str.to_lowercase().is_in(spellings).fill_null(False), None)


def without_marks(values: pl.Series, missing: Collection[str], decimal: str = ".") -> pl.Series:
    """Null for the `missing` marks in a typed column. The mark -999 also stands for -999.0."""
    if missing and values.dtype.is_numeric():
        marks = parse_numbers(pl.Series(list(missing)).str.strip_chars(), decimal)
        marked = values.cast(pl.Float64).is_in(marks.drop_nulls().cast(pl.Float64).to_list())
    elif missing and values.dtype == pl.String:
        marked = values.is_in(list(missing))
    else:
        return values
    return values.clear(len(values)).zip_with(marked.fill_null(False), values)


def as_text(values: pl.Series) -> pl.Series:
    """A typed column as cells. pandas makes floats of integers with gaps, so 7.0 is 7."""
    if values.dtype.is_float():
        return values.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    try:
        return values.cast(pl.String)
    except pl.exceptions.PolarsError:
        raise ValueError(
            f"Column {values.name!r} holds {values.dtype}, which cannot be read as text."
        ) from None


def plain_numbers(written: pl.Series) -> pl.Series | None:
    """A column of plain numbers, as most are, needs none of `read_column`'s cleaning."""
    if written.dtype == pl.Float64:  # `read_regular` has seen fractions in it
        return written.fill_nan(None) if math.isnan(written.sum()) else written
    if (top := written[:100]).cast(pl.Float64, strict=False).null_count() > top.null_count():
        return None
    floats = written.cast(pl.Float64, strict=False)
    if floats.null_count() > written.null_count() or not floats.count():
        return None
    if any((part != part.floor()).any() for part in (floats[:100], floats)):
        return floats.fill_nan(None) if floats.is_nan().any() else floats
    if not (floats.abs() < 2**53).all() or written.str.contains(r"^0\d").any():
        return None  # they may be codes
    integers = written.cast(pl.Int64, strict=False)
    return integers if integers.null_count() == written.null_count() else floats


def read_column(
    written: pl.Series, missing: Collection[str], decimal: str, date_format: str | None
) -> pl.Series:
    cells = filled_cells(written, [*NO_NUMBER, *missing])
    if cells.count() == 0:
        words = filled_cells(written, missing)
        return words if words.count() else words.cast(pl.Float64)
    if date_format or not cells.drop_nulls().head(100).str.contains(r"^[^-/. 年]*$").all():
        dates = parse_dates(cells, date_format)
        if _fits(dates, cells, "dates"):
            return dates
    if _are_codes(cells.drop_nulls()):
        warnings.warn(f"Column {cells.name!r} holds codes, and is read as text.", stacklevel=5)
        return cells
    numbers = parse_numbers(cells, decimal)
    if _fits(numbers, cells, "numbers"):
        return without_marks(numbers, missing, decimal)
    words = filled_cells(written, missing)
    plain = plain_words(words)
    if plain.is_in(["true", "false"]).all():
        return plain == "true"
    # In identifiers, which seldom repeat, letter case may well matter.
    return _merge_spellings(words, plain) if 2 * plain.n_unique() <= len(plain) else words


def read_labels(written: pl.Series, missing: Collection[str]) -> pl.Series:
    labels = filled_cells(written, missing)
    return _merge_spellings(labels, plain_labels(labels))


@once_per_value
def plain_labels(labels: pl.Series) -> pl.Series:
    return plain_words(labels).str.replace(r"^\+?(-?\d+)([.,]0+)?$", "$1")  # +1, 1 and 1.0


@once_per_value
def plain_words(words: pl.Series) -> pl.Series:
    """Without differences of case, spacing, character width, unseen marks or a final stop."""
    words = words.str.normalize("NFKC").str.to_lowercase().str.replace_all(r"\s+", " ")
    return words.str.replace_all(r"[\p{Cc}\p{Cf}]|\.$", "")


def tidy_columns(table: pl.DataFrame, missing: Collection[str]) -> list[str]:
    """Those that need no reading: most categories hold no number, truth value, mark of a gap or
    second spelling. The distinct words of all columns are looked at together.
    """
    no_digit_first = ~pl.all().head(100).str.contains(r"^\W*\d").any()
    if not (wordy := columns_where(table.select(pl.col(pl.String)), no_digit_first)):
        return []
    distinct = pl.DataFrame(wordy).select(pl.all().unique().drop_nulls().implode())
    lists = pl.DataFrame({"column": distinct.columns, "word": pl.concat(distinct.get_columns())})
    pairs = lists.explode("word").drop_nulls()
    words, plain = pairs["word"], plain_words(pairs["word"])
    typed = plain.str.contains(r"^[^a-z]*\d|\d\D+\d|inf|nan|true|false")
    pairs = pairs.with_columns(
        plain=plain, kept=~typed & filled_cells(words, missing).eq_missing(words)
    )
    tidy = pl.col("kept").all() & (pl.col("plain").n_unique() == pl.len())
    return [name for name, passes in pairs.group_by("column").agg(tidy).rows() if passes]


def _are_codes(cells: pl.Series) -> bool:
    """Digits that a number would not keep: leading zeros as a habit, or too many."""
    if not cells.str.contains(r"^\d+$").all():
        return False
    padded = cells.str.contains(r"^0\d").sum()
    same_width = cells.str.len_bytes().n_unique() == 1
    too_long = cells.cast(pl.Int64, strict=False).has_nulls()
    return too_long or (padded > 0 and same_width) or padded > max(1, len(cells) / 10)


def _fits(values: pl.Series, cells: pl.Series, kind: str) -> bool:
    """Whether the column is of this kind. A few cells that are not must not make it text."""
    odd = values.is_null() & cells.is_not_null()
    n_odd, n_read = int(odd.sum()), values.count()
    if n_odd == 0:
        return True
    # Levels such as 2, 3, 4, "5more" are categories: few values, and the odd one is common.
    if n_read <= n_odd or (n_odd > max(1, n_read / 20) and values.n_unique() <= 20):
        return False
    row = odd.arg_true()[0]
    others = f" (one of {n_odd} such cells)" if n_odd > 1 else ""
    raise ValueError(
        f"Column {cells.name!r} holds {kind}, but its row {row + 1} has {cells[row]!r}{others}. "
        f"Mend the cell, pass --missing {cells[row]!r} if it marks a gap, or pass "
        f"--text {cells.name!r} if the column holds categories."
    )


def _merge_spellings(words: pl.Series, keys: pl.Series) -> pl.Series:
    """Give the words that share a key their commonest spelling."""
    if keys is words or words.n_unique() == keys.n_unique():
        return words
    pairs = pl.DataFrame({"word": words, "key": keys})
    commonest = pl.col("word").mode().min().over("key")
    merged = pairs.select(commonest).to_series().alias(words.name)
    row = (merged != words).arg_true()[0]
    warnings.warn(
        f"Column {words.name!r} spells a value in several ways: {words[row]!r} is read as "
        f"{merged[row]!r}. Pass --text {words.name!r} to keep them apart.",
        stacklevel=5,
    )
    return merged
