"""Model files: a skops archive with a header that gives its format."""

import io
import json
import os
import zlib
from dataclasses import asdict, dataclass, field
from importlib.metadata import version
from itertools import chain
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

from rareclass.io.limits import check_archive
from rareclass.io.trusted import TRUSTED
from rareclass.io.writing import check_output, replacing

# Raise this when a stored class is renamed or its attributes change, and make `read_model`
# convert the older formats. tests/io/test_models.py notices such a change.
FORMAT = 1
_HEADER = "rareclass.json"
_OBJECTS = "schema.json"  # skops' description of the object graph


@dataclass(frozen=True)
class Origin:
    """The file that a model was trained on, and the options with which its cells were read."""

    target: str | None = None
    width: int | None = None
    text: list[str] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)
    decimal: str | None = None
    date_format: str | None = None
    # What was found in the file settles what a later one leaves open.
    day_formats: dict[str, str] = field(default_factory=dict)  # by column
    decimal_comma: bool = False
    # The model takes true and false for numbers. None if it is not known which columns held them.
    truths: list[str] | None = None

    def __post_init__(self) -> None:
        lists = self.text, self.missing, list(self.day_formats.values()), self.truths or []
        words = self.target or "", self.date_format or ""
        if not (
            all(isinstance(items, list) for items in lists)
            and all(isinstance(word, str) for word in chain(words, *lists))
            and isinstance(self.width, int | None)
            and self.decimal in (".", ",", None)
        ):
            raise ValueError("its record of the training file is damaged")


def save_model(model: Any, path: str | os.PathLike[str]) -> None:
    """Write a fitted model to a file, whole or not at all.

    A model that `load_model` could not open again is refused with a ValueError.

    Parameters
    ----------
    model : fitted estimator
        Made of rareclass's and scikit-learn's classes.
    path : str or path
        The file, by custom ending in ".skops". One that exists is replaced.
    """
    write_model(model.to_local() if hasattr(model, "to_local") else model, Path(path), Origin())


def load_model(path: str | os.PathLike[str]) -> Any:
    """Read a model that `save_model` or `rareclass train` wrote, running no code from the file.

    A file that is damaged, is of a newer format, holds a class that is not on rareclass's list,
    or holds models of another version of scikit-learn is refused with a ValueError.

    Parameters
    ----------
    path : str or path
        The file.

    Returns
    -------
    fitted estimator
    """
    return read_model(Path(path))[0]


def write_model(model: Any, path: Path, origin: Origin) -> None:
    from sklearn.utils.validation import check_is_fitted  # reading a table needs no scikit-learn

    if isinstance(model, str | os.PathLike):
        raise TypeError("The model comes first: save_model(model, path).")
    check_is_fitted(model)
    check_output(path)
    header = {
        "format": FORMAT,
        "versions": {name: version(name) for name in ("rareclass", "scikit-learn", "skops")},
        "origin": asdict(origin),
    }
    try:
        content = _pack(model, header)
        _unpack(content)  # better refused now than on the day it is needed
    except MemoryError:
        raise
    except Exception as error:
        if str(error).startswith("keys must be"):  # in JSON, of a sampler's counts by class
            raise ValueError(
                f"This {type(model).__name__} cannot be saved with such labels: {_reason(error)}. "
                "Fit it with the labels as text or numbers."
            ) from error
        raise ValueError(
            f"This {type(model).__name__} cannot be saved: {_reason(error)}. A model file takes "
            "rareclass's and scikit-learn's estimators, and no functions or classes of your own."
        ) from error
    with replacing(path) as partial:
        partial.write_bytes(content)


def read_model(path: Path) -> tuple[Any, Origin]:
    header = _read_header(path)
    if header["format"] > FORMAT:
        raise ValueError(
            f"{path} is a model file of format {header['format']}, and this rareclass reads up "
            f"to format {FORMAT}. Upgrade rareclass."
        )
    content = path.read_bytes()
    try:
        theirs, ours = header["versions"]["scikit-learn"], version("scikit-learn")
        if theirs == ours or not _holds_scikit_learn(content):
            return _unpack(content), Origin(**header["origin"])
    except Exception as error:  # skops raises whatever a damaged description leads to
        raise ValueError(
            f"{path} cannot be opened: {_reason(error)}. It was written with "
            f"{header.get('versions')}. Copy the file again, or train the model anew."
        ) from error
    raise ValueError(
        f"{path} holds models of scikit-learn {theirs}, which may score differently under the "
        f"installed {ours}. Install scikit-learn=={theirs}, or train the model anew."
    )


def _holds_scikit_learn(content: bytes) -> bool:
    with ZipFile(io.BytesIO(content)) as archive:
        return b'"__module__": "sklearn.' in archive.read(_OBJECTS)


def _read_header(path: Path) -> dict[str, Any]:
    foreign = ValueError(f"{path} is not a model file from 'rareclass train' or save_model.")
    with path.open("rb") as file:
        if file.read(2) != b"PK":
            raise foreign
    try:
        with ZipFile(path) as archive:
            check_archive(archive, path)
            header = json.loads(archive.read(_HEADER))
    except KeyError:
        raise foreign from None
    except (
        BadZipFile,
        zlib.error,
        EOFError,
        RuntimeError,
        OSError,
        UnicodeError,
        json.JSONDecodeError,
    ):
        raise ValueError(
            f"{path} is damaged or cut short. Copy the file again, or train the model anew."
        ) from None
    if not (isinstance(header, dict) and isinstance(header.get("format"), int)):
        raise foreign
    return header


def _pack(model: Any, header: dict[str, Any]) -> bytes:
    import skops.io  # slow to import, and most programs only read tables

    packed = io.BytesIO()
    with (
        ZipFile(io.BytesIO(skops.io.dumps(model))) as plain,
        ZipFile(packed, "w", ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        archive.writestr(_HEADER, json.dumps(header, indent=1))
        for name in plain.namelist():
            member = plain.read(name)
            if name == _OBJECTS:
                member = json.dumps(json.loads(member, object_hook=_mend_false_key)).encode()
            archive.writestr(name, member)
    return packed.getvalue()


def _mend_false_key(node: dict[str, Any]) -> dict[str, Any]:
    """skops loads the key False as `bool("false")`, which is True. `bool("")` is right."""
    if node.get("__loader__") == "DictNode":
        kinds = [kind["__class__"] for kind in node["key_types"]["content"]]
        node["content"] = {
            "" if (kind, key) == ("bool", "false") else key: value
            for kind, (key, value) in zip(kinds, node["content"].items(), strict=True)
        }
    return node


def _unpack(content: bytes) -> Any:
    import skops.io
    from skops.io.exceptions import UntrustedTypesFoundException

    try:
        return skops.io.loads(content, trusted=list(TRUSTED))
    except UntrustedTypesFoundException:
        unlisted = sorted(set(skops.io.get_untrusted_types(data=content)) - set(TRUSTED))
        raise ValueError(f"it holds {', '.join(unlisted)}, which rareclass does not load") from None


def _reason(error: Exception) -> str:
    return str(error).rstrip(".") or type(error).__name__
