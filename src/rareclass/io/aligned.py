"""Tables whose cells are set off by runs of spaces, as in many files of the UCI repository."""

import io
import re
from collections.abc import Iterable
from itertools import islice

_CELL = re.compile(r'"(?:[^"]|"")*"(?!\S)|\S+')
_QUOTED = re.compile(r'"[^"]*"')
_SAMPLE_LINES = 100


def is_aligned(lines: Iterable[str]) -> bool:
    """Whether no usual separator makes a table of the first lines, but white space does."""
    filled = (line for line in lines if not line.isspace())
    sample = [_QUOTED.sub("_", line) for line in islice(filled, _SAMPLE_LINES)]
    if not sample or any(re.search("[,;|]", line) for line in sample):
        return False
    tabs = {line.count("\t") for line in sample}
    if len(tabs) == 1 and tabs != {0}:
        return False
    widths = {len(line.split()) for line in sample}
    return len(widths) == 1 and widths != {1}


def with_tabs(lines: Iterable[str]) -> io.StringIO:
    """The same lines, with one tab between cells."""
    return io.StringIO("".join("\t".join(_CELL.findall(line)) + "\n" for line in lines))
