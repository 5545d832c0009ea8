"""Limits on size, checked before a parser can take hours or abort for want of memory."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import IO
from zipfile import ZipFile

MOST_COLUMNS = 100_000
LONGEST_LINE = 4_000_000  # bytes
# A packed file may hold this many bytes, or this many times its size. gzip can reach 1,032 times.
ANY_UNPACKED, MOST_EXPANSION = 250_000_000, 300
BYTES_A_CELL = 16  # the least that a command needs: once as read, and once encoded
_CELL_ENDS = b",;|\t\n"
_BLOCK = 1 << 20


def check_text(content: IO[bytes], path: Path, held: bool) -> None:
    """Go through a text file's unpacked bytes. One to be `held` in memory must also fit there."""
    size = line = 0
    memory, density = usable_memory(), None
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
            check_memory(round(size * density), path)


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


def check_memory(cells: int, path: Path) -> None:
    if cells * BYTES_A_CELL > (memory := usable_memory()):
        raise ValueError(
            f"{path} has {cells:,} cells or more, too many for the {memory / 1e9:.1f} GB of memory "
            "here. Use fewer rows, or Parquet files with --scheduler."
        )


def usable_memory() -> float:
    """In bytes, the least of the machine's, the container's and what `ulimit -v` allows."""
    limits = [float("inf")]
    if os.name == "posix":
        import resource

        limits.append(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))
        limits.append(resource.getrlimit(resource.RLIMIT_AS)[0])
        with suppress(OSError, ValueError):  # the file says "max" if there is no limit
            limits.append(int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return min(limit for limit in limits if limit > 0)
