"""Dates and times as people write them."""

import polars as pl

_YEAR_FIRST = ["%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%Y年%m月%d日"]
_YEAR_LAST = ["%d/%m/", "%m/%d/", "%d-%m-", "%m-%d-", "%d.%m.", "%d-%b-", "%d %B ", "%B %d, "]
_TIMES = ["", " %H:%M", " %H:%M:%S%.f", " %I:%M %p", " %I:%M:%S %p", "T%H:%M", "T%H:%M:%S%.f"]
_ZONED_TIMES = [" %H:%M:%S%.f%#z", "T%H:%M:%S%.f%#z"]
# The year's place and length are told by shape, because %Y also accepts 24 as the year 24.
_SHAPES = {
    r"^\d{4}[-/.年]\d\d?[-/.月]\d": _YEAR_FIRST,
    r"^\w+[-/. ]\w+[-/.,] ?\d{4}\b|^\d\d? \w+ \d{4}\b": [day + "%Y" for day in _YEAR_LAST],
    r"^(\d\d?[-/]\w+[-/]|\d\d\.\d\d\.)\d\d\b": [day + "%y" for day in _YEAR_LAST],
}


def parse_dates(cells: pl.Series, date_format: str | None, usual: str = "") -> pl.Series:
    """Dates, or datetimes if any has a time of day; null where a cell is neither.

    The `usual` format, with a year of either length, decides only what the cells leave open.
    """
    readings = {day: _parse(cells, day) for day in _candidates(cells, date_format)}
    if not readings:
        return cells.clear(len(cells))
    fewest = min(reading.null_count() for reading in readings.values())
    days = [day for day, reading in readings.items() if reading.null_count() == fewest]
    days = [day for day in days if day.lower() == usual.lower()] or days
    best, *others = (readings[day] for day in days)
    for other in others:
        if (other != best).any():
            raise ValueError(
                f"In column {cells.name!r}, {cells.filter(other != best)[0]!r} may have the day "
                "or the month first. Say which with --date-format, such as %d/%m/%Y or %m/%d/%Y."
            )
    return best.dt.date() if (best == best.dt.truncate("1d")).all() else best


def _candidates(cells: pl.Series, date_format: str | None) -> list[str]:
    sample = cells.drop_nulls().head(100)
    if date_format:
        for day in (date_format, date_format.replace("%Y", "%y")):
            if (_parse(sample, day).dt.year() >= 100).any():
                return [day]
    return [
        day
        for shape, days in _SHAPES.items()
        if 2 * sample.str.contains(shape).sum() > len(sample)
        for day in days
        if _parse(sample, day).count()
    ]


def _parse(cells: pl.Series, day: str) -> pl.Series:
    """With any way of writing the time of day; times with a zone become UTC."""
    moments = pl.Series(cells.name, dtype=pl.Datetime("us")).clear(len(cells))
    for time in [""] if "%M" in day else _TIMES + _ZONED_TIMES:
        try:
            parsed = cells.str.to_datetime(day + time, time_unit="us", strict=False)
        except pl.exceptions.PolarsError as error:
            raise ValueError(f"{day!r} is not a usable date format: {error}") from None
        moments = moments.fill_null(parsed.dt.replace_time_zone(None))
        if moments.null_count() == cells.null_count():
            break
    return moments


def fitting_formats(written: pl.Series, read: pl.Series, date_format: str | None) -> list[str]:
    """The formats of a day that best fit the cells `written`, read as the dates `read`."""
    cells, meant = _dated(written, read)
    hits = {day: (_parse(cells, day) == meant).sum() for day in _candidates(cells, date_format)}
    return [day for day in hits if hits[day] == max(hits.values())]


def _dated(written: pl.Series, read: pl.Series) -> tuple[pl.Series, pl.Series]:
    cells = written.str.strip_chars().filter(read.is_not_null())
    return cells, read.cast(pl.Datetime).drop_nulls()


def spell_dates(
    moments: pl.Series, written: pl.Series, read: pl.Series, date_format: str | None
) -> pl.Series:
    """Dates in the format of the cells `written`, which were read as the dates `read`."""
    cells, meant = _dated(written, read)

    def agreement(form: str) -> int:
        parsed = cells.head(100).str.to_datetime(form, time_unit="us", strict=False)
        return int((parsed.dt.replace_time_zone(None) == meant.head(100)).sum())

    day = fitting_formats(written, read, date_format)[0]
    form = max([day] if "%M" in day else [day + t for t in _TIMES + _ZONED_TIMES], key=agreement)
    moments = moments.cast(pl.Datetime)
    if (meant == meant.dt.truncate("1s")).all():
        moments = moments.dt.truncate("1s")
    return moments.dt.to_string(form.replace("%#z", "Z"))
