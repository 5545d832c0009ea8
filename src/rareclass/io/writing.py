"""Output files: checked before the work starts, and written whole or not at all."""

import os
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path


def check_output(path: Path, inputs: Iterable[Path] = ()) -> None:
    if path.exists():
        if any(source.exists() and path.samefile(source) for source in inputs):
            raise ValueError(f"{path} is an input file. Choose another name for the output.")
        if not path.is_file():
            raise ValueError(f"Cannot write {path}: it is a folder or a device. Name a file.")
    folder = path.resolve().parent
    if not folder.is_dir():
        raise ValueError(f"Cannot write {path}: there is no folder {folder}.")
    if not os.access(folder, os.W_OK) or (path.exists() and not os.access(path, os.W_OK)):
        raise ValueError(f"Cannot write {path}: permission denied.")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A scratch file to write, which takes the place of `path` only if all goes well."""
    path = path.resolve()
    partial = path.with_name(f".{secrets.token_hex(8)}.partial")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_whole(path: Path, text: str) -> None:
    with replacing(path) as partial:
        partial.write_text(text, encoding="utf-8")
