"""Which format a file has, told by its content, since .dat and .data can stand for any."""

import gzip
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import IO

import polars as pl

from rareclass.io.aligned import is_aligned
from rareclass.io.attributes import has_attributes
from rareclass.io.folders import readable
from rareclass.io.options import Reading
from rareclass.io.sparse import is_libsvm

_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_TEXT_FORMATS = {"arff": has_attributes, "libsvm": is_libsvm, "aligned": is_aligned}


def input_format(path: Path, reading: Reading) -> str:
    """One of "parquet", "workbook", "arff", "libsvm", "aligned" and "delimited"."""
    if path.is_dir():
        return "parquet"
    start = _start(path)
    if start == b"PAR1" or path.suffix.lower() == ".parquet":
        return "parquet"
    if start in _WORKBOOK_STARTS:
        return "workbook"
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
    opener = gzip.open if _start(path).startswith(b"\x1f\x8b") else open
    try:
        with opener(path, "rt", encoding=encoding) as lines:
            yield lines
    except (UnicodeError, LookupError) as error:
        raise ValueError(
            f"{path} cannot be read as {encoding.removesuffix('-sig')} text ({error}). "
            "Name its encoding with --encoding, such as cp1252, gbk or utf-16."
        ) from None
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise ValueError(f"{path} is a damaged gzip file: {error}.") from None


@contextmanager
def open_parquet(path: Path) -> Iterator[pl.LazyFrame]:
    with readable(path):
        yield pl.scan_parquet(path.resolve(), glob=False)


def _start(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(4)
