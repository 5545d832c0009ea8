"""ARFF and KEEL files, whose header declares each column. liac-arff splits the rows."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import arff
import polars as pl

from rareclass.io.sparse import check_size

_ATTRIBUTE = re.compile(
    r"""@attribute\s* (?: '(?P<single>(?:\\.|[^'\\])*)' | "(?P<double>(?:\\.|[^"\\])*)"
    | (?P<bare>[^\s{]++) ) \s* (?: (?P<levels>\{.*\}) | (?P<type>numeric|real|integer|string|date) )
    """,
    re.IGNORECASE | re.VERBOSE,
)
_QUOTED = re.compile(r"""(['"])(?:\\.|(?!\1)[^\\])*\1""")


class _Attribute(NamedTuple):
    name: str
    levels: str | None  # as written, with their braces
    is_text: bool


def has_attributes(lines: Iterable[str]) -> bool:
    filled = (line.strip() for line in lines if not line.isspace())
    first = next((line for line in filled if not line.startswith("%")), "")
    return first.lower().startswith("@relation")


def read_attributes(lines: Iterable[str], name: str) -> tuple[pl.DataFrame, list[str]]:
    """The cells as written, and the columns that are declared to hold text or categories."""
    attributes: list[_Attribute] = []
    remaining = iter(lines)
    try:
        header = list(_plain_header(remaining, attributes, name))
        body = [line.replace("<null>", "?") for line in remaining]
        check_size(len(body), len(attributes), name)
        rows = arff.load(header + body)["data"]
    except arff.ArffException as error:
        raise ValueError(f"{name}: {_explain(error, len(attributes))}") from None
    if not rows:
        raise ValueError(f"{name} has a header but no rows.")
    columns = zip(attributes, zip(*rows, strict=True), strict=True)
    table = pl.DataFrame([pl.Series(column.name, cells, pl.String) for column, cells in columns])
    return table, [column.name for column in attributes if column.is_text]


def _plain_header(lines: Iterator[str], attributes: list[_Attribute], name: str) -> Iterator[str]:
    """Line for line, a header that liac-arff can take; it fills `attributes` on the way.

    Numbers are asked for as strings, since liac-arff knows neither dates nor KEEL's ranges,
    and would cut 1.7 to 1 in a column of integers.
    """
    names = set()
    for number, line in enumerate(map(str.strip, lines), 1):
        keyword = line.lower()
        if keyword.startswith("@data"):
            yield "@data"
            return
        if keyword.startswith("@attribute"):
            column = _read_attribute(line, f"{name}: line {number}")
            if column.name in names:
                raise ValueError(f"{name} has two columns named {column.name!r}. Rename one.")
            names.add(column.name)
            attributes.append(column)
            yield f"@attribute line{number} {column.levels or 'string'}"
        else:
            yield "@relation table" if keyword.startswith("@relation") else ""
    raise ValueError(f"{name} has no line @data between its header and its rows.")


def _read_attribute(line: str, where: str) -> _Attribute:
    found = _ATTRIBUTE.match(line)
    if not found:
        raise ValueError(
            f"{where} must give a name, in quotes if it has spaces, and then numeric, real, "
            "integer, string, date or {a list of values}."
        )
    # On such a list, liac-arff's pattern would backtrack without end.
    if re.search(r"[^\s,{]\s+[^\s,}]", _QUOTED.sub("_", found["levels"] or "")):
        raise ValueError(f"{where} lists a value with a space. Put that value in quotes.")
    name = found["bare"] or re.sub(r"\\(.)", r"\1", found["single"] or found["double"] or "")
    return _Attribute(name, found["levels"], (found["type"] or "string").lower() == "string")


def _explain(error: arff.ArffException, width: int) -> str:
    line = f"line {error.line}"
    if isinstance(error, arff.BadDataFormat):
        return f"{line} does not fit the {width} attributes of the header. Mend or remove it."
    if isinstance(error, arff.BadNominalValue):
        value = error.message.removeprefix("Data value ").rpartition(" not found")[0]
        return f"{line} has {value!r}, which its attribute does not list. Mend it, or list it."
    return f"{line} cannot be read. Values are set off by commas, and quoted if they have spaces."
