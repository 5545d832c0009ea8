"""Digests that change whenever a result might: with the data, an estimator, or the code."""

import hashlib
import inspect
import pickle
import platform
import sys
from collections.abc import Iterator
from functools import cache
from importlib.metadata import version
from pathlib import Path
from types import CodeType, FunctionType, ModuleType, SimpleNamespace
from typing import Any

_PACKAGES = ("rareclass", "scikit-learn", "numpy", "scipy", "numba")
_NO_SAY_IN_SCORES = ("cli", "io", "report")
_BOOKKEEPING = ("__dict__", "__weakref__", "__slotnames__", "__firstlineno__", "_abc_impl")


def fingerprint(*things: Any) -> str | None:
    """A digest of the things and the code they hold, or None if they cannot be described."""
    digest = hashlib.sha256(_environment())
    try:
        _Describer(SimpleNamespace(write=digest.update)).dump(things)
    except Exception:  # a user's object may refuse pickling in any way
        return None
    return digest.hexdigest()[:40]


@cache
def versions() -> dict[str, str]:
    return {"python": platform.python_version()} | {name: version(name) for name in _PACKAGES}


@cache
def _environment() -> bytes:
    """Our source counts too, since a version number does not follow edits."""
    digest, root = hashlib.sha256(repr(versions()).encode()), Path(__file__).parents[1]
    for path in sorted(root.rglob("*.py")):
        if path.relative_to(root).parts[0] not in _NO_SAY_IN_SCORES:
            digest.update(path.read_bytes())
    return digest.digest()


class _Describer(pickle.Pickler):
    """Pickles installed code as its name and version, and the user's as what it does and uses."""

    def __init__(self, file: Any) -> None:
        super().__init__(file, protocol=5)
        self.fast = True  # no memo: equal things are alike, whether or not they are one object
        self._seen: dict[int, Any] = {}

    def persistent_id(self, thing: Any) -> Any:
        if isinstance(thing, CodeType):
            return thing.co_code, thing.co_consts, thing.co_names
        if isinstance(thing, set | frozenset):
            return sorted(thing, key=repr)
        if isinstance(thing, property):
            return [thing.fget, thing.fset]
        if isinstance(thing, classmethod | staticmethod):
            return [thing.__func__]
        if not isinstance(thing, type | FunctionType | ModuleType):
            # A wrapper such as functools.cache would be pickled as its name alone.
            wraps = callable(thing) and "__wrapped__" in getattr(thing, "__dict__", ())
            by_name = wraps and isinstance(thing.__reduce_ex__(5), str)
            return [type(thing), thing.__wrapped__] if by_name else None
        module = thing.__name__ if isinstance(thing, ModuleType) else thing.__module__
        name = f"{module}:{getattr(thing, '__qualname__', '')}"
        release = _release(module)
        is_closure = isinstance(thing, FunctionType) and (thing.__closure__ or "<" in name)
        if id(thing) in self._seen or (release is not None and not is_closure):
            return name, release
        self._seen[id(thing)] = thing
        return name, release, _contents(thing)


def _contents(thing: type | FunctionType | ModuleType) -> Any:
    if isinstance(thing, ModuleType):
        return {key: value for key, value in vars(thing).items() if not key.startswith("__")}
    if isinstance(thing, type):
        return thing.__bases__, {k: v for k, v in vars(thing).items() if k not in _BOOKKEEPING}
    used = {
        # A module that is imported inside the function has its name among these too.
        name: thing.__globals__[name] if name in thing.__globals__ else _own_module(name)
        for name in _names(thing.__code__)
        if _release(thing.__globals__.get("__name__")) is None
    }
    cells = [cell.cell_contents for cell in thing.__closure__ or ()]
    return thing.__code__, thing.__defaults__, thing.__kwdefaults__, cells, used


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for inner in filter(inspect.iscode, code.co_consts):
        yield from _names(inner)


def _own_module(name: str) -> bytes | None:
    """The source of a user's module with this name, whether or not it is imported yet."""
    files = (Path(folder, f"{name.replace('.', '/')}.py") for folder in sys.path)
    return next((file.read_bytes() for file in files if file.is_file()), None)


def _release(module: str | None) -> str | None:
    """The version of the installed package that has this module; None for the user's own code."""
    top = (module or "").partition(".")[0]
    if top == "rareclass" or top in sys.stdlib_module_names:
        return ""
    package = sys.modules.get(top)
    file = Path(getattr(package, "__file__", None) or "")
    if top == "__main__" or not {"site-packages", "dist-packages"} & set(file.parts):
        return None
    return f"{getattr(package, '__version__', '')} {file.stat().st_mtime_ns}"
