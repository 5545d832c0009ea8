import itertools

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest


@pytest.fixture(autouse=True)
def objects_stay_objects():
    with dask.config.set({"dataframe.convert-string": False}):
        yield


def make_table(kind="numbers", n_rows=1500, seed=0):
    """Overlapping classes: plain numbers, a grid full of ties, or mixed columns in 3 classes."""
    rng = np.random.default_rng(seed)
    y = rng.choice(["ok", "fault", "leak"], n_rows, p=[0.9, 0.06, 0.04])
    if kind != "mixed":
        y[y == "leak"] = "fault"
    values = (rng.normal(size=(n_rows, 4)) + 1.2 * (y != "ok")[:, None]) * [1, 10, 100, 1]
    table = pd.DataFrame(values, columns=list("abcd"))
    if kind == "grid":
        table = (table / [1, 10, 100, 1]).round().astype(int)
    if kind == "mixed":
        table["a"] = table["a"].mask(rng.random(n_rows) < 0.1).astype("float32")
        table["count"] = pd.array(rng.poisson(3, n_rows), "Int64")
        table["site"] = pd.Series(rng.choice(["x", "y", "z", None], n_rows), dtype="str")
        table["shift"] = pd.Categorical(rng.choice(["day", "night"], n_rows))
        table["on"] = rng.random(n_rows) < 0.3
        table["when"] = pd.Timestamp("2026-01-01") + pd.to_timedelta(np.arange(n_rows), "h")
    return table.assign(label=y)


def partitioned(table, cuts=(0, 0, 400, 401, 900, 900)):
    """X and y as Dask frames. The default cuts leave empty partitions, and one of a single row."""
    edges = [0, *cuts, len(table)]
    parts = [table.iloc[a:b].reset_index(drop=True) for a, b in itertools.pairwise(edges)]
    frame = dd.from_delayed([dask.delayed(part) for part in parts], meta=table.iloc[:0])
    return frame.drop(columns="label"), frame["label"]


@pytest.fixture(name="make_table", scope="session")
def make_table_fixture():
    return make_table


@pytest.fixture(name="partitioned", scope="session")
def partitioned_fixture():
    return partitioned


@pytest.fixture(params=["numbers", "grid", "mixed", "sorted"])
def table(request):
    """Sorted by class, most partitions hold no rare row."""
    table = make_table(request.param)
    return table.sort_values("label", ignore_index=True) if request.param == "sorted" else table
