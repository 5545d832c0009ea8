"""The one way a Numba kernel is declared."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import numba
import numpy as np
from numpy.typing import ArrayLike, DTypeLike


def kernel(function: Callable[..., Any] | None = None, **options: Any) -> Any:
    """Compile on first use, release the GIL, and cache on disk where a folder is writable.

    Keep kernels that call each other in one file: Numba's cache does not notice a change
    to a callee in another.
    """
    if function is None:
        return partial(kernel, **options)
    jit = partial(numba.njit, nogil=True, error_model="numpy", no_cfunc_wrapper=True, **options)
    try:
        compiled = jit(cache=True)(function)
    except RuntimeError:
        return jit()(function)
    if cache := getattr(compiled, "_cache", None):  # Numba has no option for a full disk
        cache.save_overload = partial(_save_if_possible, cache.save_overload)
    return compiled


def _save_if_possible(save: Callable[..., None], *overload: Any) -> None:
    with suppress(OSError):
        save(*overload)


def as_input(array: ArrayLike, dtype: DTypeLike | None = None) -> np.ndarray:
    """A read-only C-ordered view or copy, so that one compiled version serves all callers."""
    view = np.require(array, dtype, ["C", "A", "E"]).view()
    view.flags.writeable = False
    return view
