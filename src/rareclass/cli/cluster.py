"""`--scheduler`: starting or reaching a Dask cluster."""

import logging
import os
import warnings
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any

ANSWER_SECONDS = 5


def refuse(**causes: str | None) -> None:
    """Each keyword is an option, with the reason why a cluster cannot take it if it was given."""
    for name, cause in causes.items():
        if cause:
            raise ValueError(
                f"--{name.replace('_', '-')} does not go with --scheduler: {cause}. Leave out "
                "one of the two."
            )


def check_cluster(groups: str | None = None, time: str | None = None) -> None:
    """What can be refused before a cluster is started."""
    if groups is not None and time is not None:
        raise ValueError("With --scheduler, folds follow --groups or --time, not both. Choose one.")
    try:
        import rareclass.distributed  # noqa: F401
    except ImportError as error:
        raise ValueError(str(error).replace("rareclass.distributed", "--scheduler")) from None


@contextmanager
def connected(scheduler: str, jobs: int | None, inputs: Sequence[Path]) -> Iterator[None]:
    """Inside, Dask computes on that cluster. One that is started here is always shut down."""
    import dask
    from distributed import KilledWorker

    with ExitStack() as stack:
        for log in map(logging.getLogger, ["distributed", "asyncio"]):  # the latter after Ctrl-C
            stack.callback(log.setLevel, log.level)
            log.setLevel(logging.CRITICAL)
        address = stack.enter_context(_local_cluster(jobs)) if scheduler == "local" else scheduler
        client = stack.enter_context(_client(address))
        stack.enter_context(dask.config.set(scheduler=client))
        if not client.nthreads():
            warnings.warn(f"{scheduler} has no workers yet. Waiting for one.", stacklevel=1)
            client.wait_for_workers(1)
        if lacking := [w for w, spec in client.run(_finder()).items() if not spec]:
            raise ValueError(f"The worker {lacking[0]} lacks rareclass. Install it on every one.")
        for path in inputs:
            path.stat()
            check_shared(path)
        try:
            yield
        except KilledWorker:
            raise ValueError(
                "Workers died again and again on the same rows, most likely for lack of memory. "
                "Give each worker more; with --scheduler local, use fewer --jobs."
            ) from None


def check_shared(path: Path) -> None:
    from dask.base import get_scheduler

    client = getattr(get_scheduler(), "__self__", None)
    seen = client.run(os.path.exists, str(path.absolute())) if client else {}
    if blind := [worker for worker, exists in seen.items() if not exists]:
        raise ValueError(
            f"The worker {blind[0]} does not see {path.absolute()}. Input and output must be on a "
            "file system that this machine and all workers share, under the same path."
        )


def _finder() -> Any:
    """A function made here travels whole, and so runs on a worker that cannot import it."""
    return lambda: find_spec("rareclass") is not None


def _local_cluster(jobs: int | None) -> Any:
    from distributed import LocalCluster

    from rareclass.runtime.threads import thread_count

    return LocalCluster(
        n_workers=thread_count(jobs),
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        # Even without a dashboard it serves a few pages, by default on a fixed port.
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
        silence_logs=logging.CRITICAL,
        env={"POLARS_MAX_THREADS": "1"},
    )


def _client(address: Any) -> Any:
    from distributed import Client

    try:
        timeout = {"timeout": ANSWER_SECONDS} if isinstance(address, str) else {}
        return Client(address, set_as_default=False, **timeout)
    except (OSError, ValueError) as error:
        raise ValueError(
            f"No Dask scheduler answers at {address} ({error}). Give the address that it printed "
            "when it started, such as tcp://HOST:8786, or use --scheduler local."
        ) from None
