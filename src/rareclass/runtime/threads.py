"""Spread work over threads.

Threads are made per call, which, unlike Numba's own parallel loops, is safe in forked
processes and under concurrent calls.
"""

import os
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from numbers import Integral
from typing import TypeVar

import joblib

Item = TypeVar("Item")
Result = TypeVar("Result")

_usable_cores = cache(joblib.cpu_count)
_this_thread = threading.local()


def thread_count(n_jobs: int | None) -> int:
    """Threads meant by `n_jobs`: None and -1 are all usable cores, -2 all but one."""
    if n_jobs is not None and (not isinstance(n_jobs, Integral) or n_jobs == 0):
        raise ValueError(f"n_jobs must be None (all cores) or a non-zero integer, not {n_jobs!r}.")
    if getattr(_this_thread, "is_worker", False):
        return 1
    if n_jobs is not None and n_jobs > 0:
        return n_jobs
    cores = _usable_cores()
    # joblib tells each of its worker processes its share of the machine this way.
    share = os.environ.get("OMP_NUM_THREADS", "")
    if share.isdigit():
        cores = min(cores, int(share))
    return max(1, cores + 1 + (n_jobs or -1))


@contextmanager
def alone() -> Iterator[None]:
    """Start no threads from this one, which is itself one of several workers."""
    before, _this_thread.is_worker = getattr(_this_thread, "is_worker", False), True
    try:
        yield
    finally:
        _this_thread.is_worker = before


def thread_map(
    function: Callable[[Item], Result], items: Iterable[Item], n_jobs: int | None
) -> list[Result]:
    """`[function(item) for item in items]` on threads; calls nested inside it run serially.

    After an error or Ctrl-C, no further item is started. Ctrl-C does not wait for those under way.
    """
    items = list(items)
    threads = min(thread_count(n_jobs), len(items))
    if threads <= 1:
        return [function(item) for item in items]
    waiting = enumerate(items)
    results: dict[int, Result] = {}
    errors: list[BaseException] = []

    @alone()
    def work() -> None:
        try:
            for position, item in waiting:
                if errors:
                    break
                results[position] = function(item)
        except BaseException as error:
            errors.append(error)

    others = [threading.Thread(target=work, daemon=True) for _ in range(threads - 1)]
    for thread in others:
        thread.start()
    work()
    if not any(isinstance(error, KeyboardInterrupt) for error in errors):
        for thread in others:
            thread.join()
    if errors:
        raise errors[0]
    return [results[position] for position in range(len(items))]


def spans(length: int, step: int) -> list[slice]:
    """Cut `range(length)` into slices of `step` items, the last one shorter."""
    step = max(1, step)
    return [slice(start, min(start + step, length)) for start in range(0, length, step)]
