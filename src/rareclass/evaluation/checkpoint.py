"""Finished folds on disk, so that a run that was stopped goes on where it was."""

import json
import os
import warnings
import zlib
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from rareclass.evaluation.results import FoldResult

Where = bool | str | os.PathLike[str]


class Checkpoint:
    """A file for each key, which stands for a data set, a method and settings; a line for a fold.

    True means the user's cache folder, for as long as the run is unfinished. A folder that was
    named keeps its files. The key None, like `where=False`, keeps nothing.
    """

    def __init__(self, where: Where) -> None:
        self._temporary = where is True
        self._files: set[Path] = set()
        self._folder: Path | None = None
        if not isinstance(where, bool):
            self._folder = Path(where).expanduser()
            self._folder.mkdir(parents=True, exist_ok=True)
            if not os.access(self._folder, os.W_OK):
                raise ValueError(f"Cannot keep finished folds in {where}: permission denied.")
        elif where:
            cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
            self._folder = Path(cache, "rareclass", "unfinished")

    def load(self, key: str | None) -> dict[tuple[int, int], FoldResult]:
        """The folds kept under this key, by repeat and number."""
        found = {}
        if file := self._file(key):
            with suppress(OSError):
                for line in file.read_bytes().splitlines():
                    record = line.partition(b" ")[2]
                    if record and line == _sealed(record):  # else cut short by a kill, or damaged
                        fold = FoldResult(**json.loads(record))
                        found[fold.repeat, fold.fold] = fold
        return found

    def save(self, key: str | None, fold: FoldResult) -> None:
        """A failed fold is not kept: its cause, such as a lack of memory, may pass."""
        if fold.error or not (file := self._file(key)):
            return
        try:
            file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with file.open("ab") as lines:
                lines.write(b"\n" + _sealed(json.dumps(asdict(fold)).encode()))
        except OSError as error:
            self._folder = None
            warnings.warn(
                f"Finished folds cannot be kept in {file.parent} ({error.strerror}), so this run "
                "could not resume. Name another folder with --checkpoint.",
                stacklevel=2,
            )

    def finish(self) -> None:
        for file in self._files if self._temporary else ():
            with suppress(OSError):
                file.unlink()

    def _file(self, key: str | None) -> Path | None:
        if self._folder is None or key is None:
            return None
        file = self._folder / f"{key}.folds"
        self._files.add(file)
        return file


def _sealed(record: bytes) -> bytes:
    return b"%08x %s" % (zlib.crc32(record), record)
