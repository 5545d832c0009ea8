"""What the benchmarks share: finding data sets, timing, and one line of results."""

import math
import multiprocessing
import re
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

STOPPED = "stopped"
WARM_UP = 0.25  # seconds of a first call in a new process that are not held against the peer


@dataclass(frozen=True)
class Data:
    """A folder of `<group>/<name>.csv.gz` or `.parquet` tables, labels in the column `class`."""

    folder: Path
    only: str = ""

    def wanted(self, feature: str) -> bool:
        """Whether a long benchmark should run this feature."""
        return bool(re.search(self.only, feature))

    def path(self, name: str) -> Path:
        """A name that several groups have means the one in the last of them."""
        found = sorted(self.folder.glob(f"*/{name}.*"))
        if not found:
            raise SystemExit(f"No data set {name!r} in the folders of {self.folder}.")
        return found[-1]

    def frame(self, name: str) -> tuple[pd.DataFrame, pd.Series]:
        path = self.path(name)
        table = pd.read_parquet(path) if path.suffix == ".parquet" else pd.read_csv(path)
        return table.drop(columns="class"), table["class"]

    def arrays(self, name: str) -> tuple[np.ndarray, np.ndarray]:
        X, y = self.frame(name)
        return np.ascontiguousarray(X, dtype=np.float64), y.to_numpy()


@dataclass(frozen=True)
class Timing:
    """One feature on one input beside its peer; `checked` says how the result was verified.

    The peer's time is NaN if it cannot take the input, and a lower bound if it was `stopped`.
    """

    feature: str
    input: str
    seconds: float
    peer: str
    peer_seconds: float
    checked: str
    stopped: bool = False

    HEADER = "| Feature | Input | Ours, s | Peer | Ratio | Checked |\n" + "|---" * 6 + "|"

    @property
    def ratio(self) -> float:
        return self.peer_seconds / self.seconds

    @property
    def verdict(self) -> str:
        if math.isnan(self.ratio):
            return "–"
        figure = (
            f"{self.ratio:,.0f}" if self.ratio >= 10 else f"{self.ratio:.{1 + (self.ratio < 1)}f}"
        )
        return f"{'over ' * self.stopped}{figure}x"

    def __str__(self) -> str:
        cells = (
            self.feature,
            self.input,
            f"{self.seconds:.3g}",
            self.peer,
            self.verdict,
            self.checked,
        )
        return f"| {' | '.join(cells)} |"


def timed(call: Callable[[], Any], budget: float = 1.5) -> tuple[float, Any]:
    """The best time and the result of up to seven calls, as many as start within the budget."""
    times: list[float] = []
    while len(times) < 7 and sum(times) < budget:
        start = time.perf_counter()
        result = call()
        times.append(time.perf_counter() - start)
    return min(times), result


def timed_apart(call: Callable[[], Any], patience: float, budget: float = 0.3) -> tuple[float, Any]:
    """`timed` in a new process, for a peer that may take hours. `call` and its result must pickle.

    The result is `STOPPED` if the first call outlasts `patience`, or else any error that it
    raised, whose time is NaN.
    """
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["benchmarks.harness", "imblearn", "sklearn.svm"])
    ours, theirs = context.Pipe()
    process = context.Process(target=_time_and_send, args=(call, budget, theirs))
    process.start()
    theirs.close()
    try:
        ours.recv()  # the clock starts once the input has arrived
        if not ours.poll(patience + WARM_UP):
            return patience, STOPPED
        ours.recv()
        outcome = ours.recv()
    except EOFError:
        return math.nan, MemoryError("The process died.")
    finally:
        process.kill()
        process.join()
    if outcome[0] < WARM_UP:  # a new process's threads take many calls to settle
        with warnings.catch_warnings(action="ignore"):
            outcome = min(outcome, timed(call, max(budget, 0.15)), key=lambda pair: pair[0])
    return outcome


def _time_and_send(call: Callable[[], Any], budget: float, pipe: Any) -> None:
    warnings.simplefilter("ignore")
    pipe.send("started")
    try:
        outcome = timed(call, 1e-9)
    except Exception as error:
        outcome = math.nan, RuntimeError(repr(error))
    pipe.send("ended")
    if WARM_UP <= outcome[0] < 1:  # a new process's first call is slower than it need be
        outcome = min(outcome, timed(call, budget), key=lambda pair: pair[0])
    pipe.send(outcome)
