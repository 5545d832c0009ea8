"""Share the cores among a comparison's fits.

A large table is fitted one fold at a time with all threads, so that memory holds one fold. On any
other, each fit has one thread and fits run side by side, in processes: threads would wait for the
interpreter's lock, which spoils fit times, and share random states and warnings.
"""

import os
import threading
import time
from collections import deque
from collections.abc import Iterator, Sequence

from joblib import parallel_config
from sklearn.utils.parallel import Parallel, delayed

from rareclass.evaluation.folds import Fit, stopwatch
from rareclass.evaluation.results import FoldResult

LARGE_ROWS, LARGE_CELLS = 50_000, 4_000_000
# Starting the workers takes a few seconds, which a shorter rest of the run would not repay.
TRIAL_SECONDS, WORTH_WORKERS_SECONDS = 2.0, 8.0


def run_fits(fits: Sequence[Fit], cores: int) -> Iterator[tuple[int, FoldResult]]:
    """Each fit's position and result, as it finishes."""
    waiting = deque(p for p, fit in enumerate(fits) if not _is_large(fit))
    done, seconds = 0, 0.0
    while waiting:
        expected = seconds / max(done, 1) * len(waiting)
        # A run that has taken long may go on so, since later data sets can be larger.
        worth_it = seconds >= TRIAL_SECONDS and max(seconds, expected) >= WORTH_WORKERS_SECONDS
        if worth_it and min(cores, len(waiting)) > 1:
            yield from _in_workers({position: fits[position] for position in waiting}, cores)
            break
        position = waiting.popleft()
        with stopwatch() as laps:
            result = fits[position].run(threads=1)
        done, seconds = done + 1, seconds + sum(laps)
        yield position, result
    yield from ((p, fit.run(threads=cores)) for p, fit in enumerate(fits) if _is_large(fit))


def _is_large(fit: Fit) -> bool:
    return len(fit.problem.classes) > LARGE_ROWS or fit.problem.cells > LARGE_CELLS


def _in_workers(fits: dict[int, Fit], cores: int) -> Iterator[tuple[int, FoldResult]]:
    with parallel_config("loky", inner_max_num_threads=1):
        workers = Parallel(
            min(cores, len(fits)),
            return_as="generator_unordered",
            batch_size=1,
            max_nbytes=None,
            initializer=_end_with,
            initargs=(os.getpid(),),
        )
        results = workers(delayed(_run)(position, fit) for position, fit in fits.items())
    yield from results


def _run(position: int, fit: Fit) -> tuple[int, FoldResult]:
    return position, fit.run(threads=1)


def _end_with(parent: int) -> None:
    """Keep a worker from outliving a run that was killed."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    if os.name == "posix":
        threading.Thread(target=watch, daemon=True).start()
