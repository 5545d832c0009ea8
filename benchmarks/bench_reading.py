"""`read_table` on CSV, with every check of its layout and cells, beside `pandas.read_csv`, which
makes none. Both must give the same values.
"""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from benchmarks.harness import Data, Timing, timed
from benchmarks.scripts import write_shape
from benchmarks.shapes import SHAPES
from rareclass.io import read_table

TITLE = "Reading files"
CAUSES = {
    "read_table": "It checks the layout, and each column for gaps, codes, dates and spellings"
}


def run(data: Data) -> Iterator[Timing]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        for shape in SHAPES:
            if shape != "Sparse":
                write_shape(shape, path)
                yield _race(path, shape)
        X, y = data.frame("adult")
        X.assign(**{"class": y}).to_csv(path, index=False)
        yield _race(path, "adult")


def _race(path: Path, name: str) -> Timing:
    seconds, ours = timed(lambda: read_table(path, target="class"), budget=0.5)
    peer_seconds, peer = timed(lambda: pd.read_csv(path), budget=0.5)
    pd.testing.assert_frame_equal(
        ours.drop("class").to_pandas(), peer.drop(columns="class"), check_dtype=False
    )
    return Timing("`read_table`", name, seconds, "pandas", peer_seconds, "the same values")
