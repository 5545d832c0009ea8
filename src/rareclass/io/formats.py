"""Which format a file has, told by its content, since .dat and .data can stand for any."""

import gzip
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import IO, Any

import polars as pl

from rareclass.io.aligned import is_aligned
from rareclass.io.attributes import has_attributes
from rareclass.io.folders import readable
from rareclass.io.limits import check_text
from rareclass.io.options import Reading
from rareclass.io.sparse import is_libsvm

_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_TEXT_FORMATS = {"arff": has_attributes, "libsvm": is_libsvm, "aligned": is_aligned}


def input_format(path: Path, reading: Reading, held: bool = True) -> str:
    """One of "parquet", "workbook", "arff", "libsvm", "aligned" and "delimited".

    Text past the limits is refused first; those on memory apply if it is to be `held` there.
    """
    if path.is_dir():
        return "parquet"
    start = _start(path)
    if start == b"PAR1" or path.suffix.lower() == ".parquet":
        return "parquet"
    if start in _WORKBOOK_STARTS:
        return "workbook"
    with _opened(path, "rb") as content:
        check_text(content, path, held)
    if reading.separator is not None:
        return "aligned" if reading.separator == " " else "delimited"
    with open_text(path, reading.encoding) as lines:
        for name, fits in _TEXT_FORMATS.items():
            lines.seek(0)
            if fits(islice(lines, reading.skip, None)):
                return name
    return "delimited"


@contextmanager
def open_text(path: Path, encoding: str) -> Iterator[IO[str]]:
    try:
        with _opened(path, "rt", encoding=encoding) as lines:
            yield lines
    except (UnicodeError, LookupError) as error:
        raise ValueError(
            f"{path} cannot be read as {encoding.removesuffix('-sig')} text ({error}). "
            "Name its encoding with --encoding, such as cp1252, gbk or utf-16."
        ) from None


@contextmanager
def _opened(path: Path, mode: str, encoding: str | None = None) -> Iterator[Any]:
    opener: Any = gzip.open if is_gzip(path) else open
    try:
        with opener(path, mode, encoding=encoding) as file:
            yield file
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise ValueError(f"{path} is a damaged gzip file: {error}.") from None


@contextmanager
def open_parquet(path: Path) -> Iterator[pl.LazyFrame]:
    with readable(path):
        yield pl.scan_parquet(path.resolve(), glob=False)


def is_gzip(path: Path) -> bool:
    return _start(path).startswith(b"\x1f\x8b")


def _start(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(4)
