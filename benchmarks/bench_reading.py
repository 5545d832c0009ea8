"""Reading a CSV file, with every check of its layout and cells, beside readers that make none."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl

from benchmarks.harness import Data, Timing, timed
from rareclass.io import read_table


def run(data: Data) -> Iterator[Timing]:
    values = np.random.default_rng(0).normal(size=(100_000, 30))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        pl.DataFrame(values).with_columns(label=pl.col("column_0") > 2).write_csv(path)
        seconds, table = timed(lambda: read_table(path, target="label"))
        np.testing.assert_array_equal(table.drop("label"), values)
        for peer, read in {"pandas": pd.read_csv, "polars": pl.read_csv}.items():
            peer_seconds, _ = timed(lambda read=read: read(path))
            yield Timing(
                "read_table", "CSV, 100,000 x 31", seconds, peer, peer_seconds, "the values written"
            )
