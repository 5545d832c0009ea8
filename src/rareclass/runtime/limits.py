"""Refuse at once what cannot fit in memory, instead of swapping or being killed later."""

import math
import os
import sys
from functools import cache
from pathlib import Path

CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")


def memory_limit() -> float:
    """In bytes, the least of the machine's, the container's and what `ulimit -v` allows."""
    if sys.platform == "win32":  # which promises no memory that it lacks, and so refuses by itself
        return math.inf
    import resource

    installed = min(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"), _container_limit())
    cap = resource.getrlimit(resource.RLIMIT_AS)[0]
    return installed if cap == resource.RLIM_INFINITY else min(installed, cap)


@cache
def _container_limit() -> float:
    try:
        return int(CONTAINER_LIMIT.read_text())
    except (OSError, ValueError):  # the file says "max" if there is no limit
        return math.inf


def check_memory(n_bytes: int, what: str, way_out: str) -> None:
    if n_bytes > (limit := memory_limit()):
        raise ValueError(
            f"{what} would need {n_bytes // 10**8 / 10:,} GB of memory, and the limit here is "
            f"{limit / 1e9:,.1f} GB. {way_out}"
        )
