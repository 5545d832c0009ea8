"""Output files: checked before the work starts, and written whole or not at all."""

import errno
import os
import re
import secrets
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path

_MARK = "_RARECLASS"  # an empty file, which readers of Parquet folders pass over
_OWN_FILES = re.compile(rf"{_MARK}|part-\d+\.parquet")
_NO_ROOM = errno.ENOSPC, errno.EDQUOT, errno.EFBIG
_in_use: set[Path] = set()  # scratch files and folders


def check_output(path: Path, inputs: Iterable[Path] = ()) -> None:
    _check_place(path, inputs)
    if path.exists() and not path.is_file():
        raise ValueError(f"Cannot write {path}: it is a folder or a device. Name a file.")


def check_output_folder(path: Path, inputs: Sequence[Path] = ()) -> None:
    """Only an empty folder, or one that `replacing_folder` wrote, may be replaced."""
    _check_place(path, inputs)
    if any(source.resolve().is_relative_to(path.resolve()) for source in inputs):
        raise ValueError(f"{path} holds the input. Choose another name for the output.")
    if path.suffix.lower() in (".csv", ".tsv", ".gz") or (path.exists() and not path.is_dir()):
        raise ValueError(
            f"Cannot write {path}: with --scheduler, the output is a folder of Parquet files. "
            "Name a new folder."
        )
    entries = list(path.iterdir()) if path.exists() else []
    ours = all(entry.is_file() and _OWN_FILES.fullmatch(entry.name) for entry in entries)
    if entries and not (ours and (path / _MARK).exists()):
        raise ValueError(
            f"{path} holds files that rareclass did not write. Name a new or empty folder."
        )


def _check_place(path: Path, inputs: Iterable[Path]) -> None:
    for source in filter(Path.exists, inputs):
        if path.exists() and path.samefile(source):
            raise ValueError(f"{path} is an input file. Choose another name for the output.")
        if any(above.exists() and above.samefile(source) for above in path.resolve().parents):
            raise ValueError(
                f"{path} is inside the input folder {source}, and would become part of that "
                "table. Write it elsewhere."
            )
    folder = path.resolve().parent
    if not folder.is_dir():
        raise ValueError(f"Cannot write {path}: there is no folder {folder}.")
    if not os.access(folder, os.W_OK) or (path.exists() and not os.access(path, os.W_OK)):
        raise ValueError(f"Cannot write {path}: permission denied.")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A scratch file to write, which takes the place of `path` only if all goes well."""
    path = path.resolve()
    with beside(path) as partial:
        yield partial
        partial.replace(path)


@contextmanager
def replacing_folder(path: Path) -> Iterator[Path]:
    """A scratch folder to fill, which takes the place of `path` only if all goes well."""
    path = path.resolve()
    with beside(path) as partial:
        earlier = partial.with_suffix(".earlier")
        partial.mkdir()
        yield partial
        (partial / _MARK).touch()
        check_output_folder(path)  # again, since hours may have passed
        try:
            if path.exists():
                path.rename(earlier)
            partial.rename(path)
        finally:
            if earlier.exists() and not path.exists():
                earlier.rename(path)
            _remove(earlier)


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """A temporary folder."""
    folder = Path(tempfile.mkdtemp(prefix="rareclass-"))
    with _scratch(folder, folder.parent, "Set TMPDIR to a folder with more room"):
        yield folder


def discard_scratch() -> None:
    """For a process that must end at once, without leaving its `with` blocks."""
    for path in list(_in_use):
        _remove(path)


def beside(path: Path) -> AbstractContextManager[Path]:
    """A name for scratch work on the same disk as the output `path`."""
    partial = path.with_name(f".{secrets.token_hex(8)}.partial")
    return _scratch(partial, path, "Nothing was written, and any earlier output is as it was")


@contextmanager
def _scratch(path: Path, known_as: Path, advice: str) -> Iterator[Path]:
    """Remove `path` afterwards. A lack of room is told under a name that the user knows."""
    _in_use.add(path)
    try:
        yield path
    except Exception as error:
        # polars and DuckDB give the system's words, but not its number.
        for number in _NO_ROOM:
            if (cause := os.strerror(number)) in str(error) and not _is_explained(error):
                raise OSError(number, f"{cause}. {advice}", str(known_as)) from None
        raise
    finally:
        _remove(path)
        _in_use.discard(path)


def _is_explained(error: Exception) -> bool:
    return isinstance(error, OSError) and ". " in (error.strerror or "")


def _remove(path: Path) -> None:
    shutil.rmtree(path, ignore_errors=True)
    with suppress(OSError):
        path.unlink()


def part_file(folder: Path, number: int) -> Path:
    return folder / f"part-{number:06}.parquet"


def write_whole(path: Path, text: str) -> None:
    with replacing(path) as partial:
        partial.write_text(text, encoding="utf-8")
