"""What the benchmarks share: finding data sets, timing, and one line of results."""

import re
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd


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
    """One feature on one input beside its peer; `checked` says how the result was verified."""

    feature: str
    input: str
    seconds: float
    peer: str
    peer_seconds: float
    checked: str

    HEADER = "| Feature | Input | Ours, s | Peer | Peer, s | Ratio | Checked |\n" + "|---" * 7 + "|"

    def __str__(self) -> str:
        return (
            f"| {self.feature} | {self.input} | {self.seconds:.3g} | {self.peer} "
            f"| {self.peer_seconds:.3g} | {self.peer_seconds / self.seconds:.1f}x "
            f"| {self.checked} |"
        )


def timed(call: Callable[[], Any], budget: float = 1.5) -> tuple[float, Any]:
    """The best time and the result of up to seven calls, as many as start within the budget."""
    times: list[float] = []
    while len(times) < 7 and sum(times) < budget:
        start = time.perf_counter()
        result = call()
        times.append(time.perf_counter() - start)
    return min(times), result
