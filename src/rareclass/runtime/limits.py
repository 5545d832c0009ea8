"""Refuse at once what cannot fit in memory, instead of swapping or being killed later."""

import math
import os
import sys


def memory_limit() -> float:
    """The machine's memory in bytes, or this process's cap on it (`ulimit -v`) if that is less."""
    if sys.platform == "win32":  # which promises no memory that it lacks, and so refuses by itself
        return math.inf
    import resource

    installed = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    cap = resource.getrlimit(resource.RLIMIT_AS)[0]
    return installed if cap == resource.RLIM_INFINITY else min(installed, cap)


def check_memory(n_bytes: int, what: str, way_out: str) -> None:
    if n_bytes > (limit := memory_limit()):
        raise ValueError(
            f"{what} would need {n_bytes // 10**8 / 10:,} GB of memory, and the limit here is "
            f"{limit / 1e9:,.1f} GB. {way_out}"
        )
