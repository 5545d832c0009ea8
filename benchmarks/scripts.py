"""The scripts that a user would write for what the commands do, and a race against them."""

import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import polars as pl
from scipy import sparse
from sklearn.datasets import dump_svmlight_file

from benchmarks.harness import Timing
from benchmarks.shapes import SHAPES

_READ_TABLE = """
import pandas as pd
table = pd.read_csv("in.data")
X, y = table.drop(columns="class"), table["class"]
"""
_READ_SPARSE = """
from sklearn.datasets import load_svmlight_file
X, y = load_svmlight_file("in.data")
"""
_ENCODERS = {
    "Sparse": "MaxAbsScaler()",
    "Categories": "OneHotEncoder(sparse_output=False, handle_unknown='ignore')",
}


def write_shape(shape: str, path: Path, size: float = 1) -> None:
    """As CSV, or LIBSVM if it is sparse. Numbers get six decimals."""
    X, y = SHAPES[shape](size)
    if sparse.issparse(X):
        dump_svmlight_file(X, y, str(path), zero_based=False)
    else:
        pl.DataFrame(X).with_columns(pl.Series("class", y)).write_csv(path, float_precision=6)


def run_python(folder: Path, *arguments: str, patience: float | None = None) -> tuple[float, str]:
    """The seconds that a new Python takes, and what it printed."""
    start = time.perf_counter()
    done = subprocess.run(
        [sys.executable, *arguments], cwd=folder, capture_output=True, text=True, timeout=patience
    )
    assert done.returncode == 0, done.stderr
    return time.perf_counter() - start, done.stdout


@dataclass(frozen=True)
class Track:
    """A folder with one shape's file, `in.data`."""

    folder: Path
    shape: str

    @property
    def read(self) -> str:
        """Lines that read X and y."""
        return _READ_SPARSE if self.shape == "Sparse" else _READ_TABLE

    @property
    def encoder(self) -> str:
        """Lines that make an `encoder` fit for the shape."""
        made = _ENCODERS.get(self.shape, "StandardScaler()")
        return f"from sklearn import preprocessing\nencoder = preprocessing.{made}\n"

    def race(self, command: str, peer: str, script: str, check: Callable[[str], str]) -> Timing:
        """One run of each. `check` gets what the script printed, unless that had to be stopped."""
        feature = f"`{command.split()[0]}`"
        seconds, _ = run_python(self.folder, "-m", "rareclass", *command.split())
        patience = max(5, 2 * seconds)
        try:
            peer_seconds, printed = run_python(self.folder, "-c", script, patience=patience)
        except subprocess.TimeoutExpired:
            return Timing(feature, self.shape, seconds, peer, patience, "–", stopped=True)
        return Timing(feature, self.shape, seconds, peer, peer_seconds, check(printed))
