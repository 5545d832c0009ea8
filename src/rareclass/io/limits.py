"""Limits on size, checked before a parser can take hours or abort for want of memory."""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import IO
from zipfile import ZipFile

from rareclass.runtime.limits import check_memory, memory_limit

MOST_COLUMNS = 100_000
MOST_CELLS = 100_000_000  # of a format that leaves empty cells out
LONGEST_LINE = 4_000_000  # bytes
# A packed file may hold this many bytes, or this many times its size. gzip can reach 1,032 times.
ANY_UNPACKED, MOST_EXPANSION = 250_000_000, 300
BYTES_A_CELL = 16  # the least that a command needs: once as read, and once encoded
_CELL_ENDS = b",;|\t\n"
_BLOCK = 1 << 20


def check_text(content: IO[bytes], path: Path, held: bool) -> None:
    """Go through a text file's unpacked bytes. One to be `held` in memory must also fit there."""
    size = line = 0
    memory, density = memory_limit(), None
    while block := content.read(_BLOCK):
        size += len(block)
        end = b"\n" if b"\n" in block else b"\r"
        first, last = block.find(end), block.rfind(end)
        line += len(block) if first < 0 else first
        if line > LONGEST_LINE:
            raise ValueError(
                f"{path} has a line of over {LONGEST_LINE:,} bytes, which is the limit. Check "
                "that it is a table, or save it as Parquet."
            )
        line = line if last < 0 else len(block) - last - 1
        _check_expansion(size, os.lseek(content.fileno(), 0, os.SEEK_CUR), path)
        if held and size * BYTES_A_CELL > memory:
            density = density or 1 - len(block.translate(None, _CELL_ENDS)) / len(block)
            check_cells(round(size * density), path)


def check_archive(archive: ZipFile, path: Path) -> None:
    size = sum(member.file_size for member in archive.infolist())
    _check_expansion(size, path.stat().st_size, path)


def _check_expansion(size: int, packed: int, path: Path) -> None:
    if size > max(ANY_UNPACKED, MOST_EXPANSION * packed):
        raise ValueError(
            f"{path} unpacks to over {ANY_UNPACKED // 10**6} MB and {MOST_EXPANSION} times its "
            "size, which is the limit. If it is a real table, save it unpacked or as Parquet."
        )


def check_width(lines: Iterable[str], name: str, most: int = MOST_COLUMNS) -> None:
    """Of delimited text, by the separators outside quotes in its longest line."""
    longest = re.sub(r'"[^"]*"', "", max(lines, key=len))
    if (width := 1 + max(map(longest.count, ",;|\t"))) > most:
        raise ValueError(
            f"{name} has {width:,} columns, and the limit for text like it is {most:,}. "
            "Save it as Parquet, or pass the rows to rareclass in Python."
        )


def check_cells(cells: int, path: Path) -> None:
    way_out = "Use fewer rows, or Parquet files with --scheduler."
    check_memory(cells * BYTES_A_CELL, f"{path}, with {cells:,} cells or more,", way_out)
