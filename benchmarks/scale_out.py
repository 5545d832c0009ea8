"""Time the Dask samplers and KELM on millions of made-up rows, on one-thread workers of 1.5 GB.

    python -m benchmarks.scale_out FOLDER [--millions 2 20] [--workers 1 2] [--only rbnr]

The Parquet files are kept in FOLDER: 125 MB for each million rows. Times leave out the start of
the cluster, and a first run on a few rows, which loads the kernels.
"""

import argparse
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import dask.dataframe as dd
import numpy as np
import pandas as pd
import psutil
from distributed import Client, LocalCluster
from sklearn.metrics import average_precision_score

from rareclass.distributed import RBNR, KELMClassifier, WeightedBoundaryUnderSampler

FILE_ROWS = 250_000
RARE_SHARE = 0.001


def make_rows(seed: int, n_rows: int = FILE_ROWS) -> pd.DataFrame:
    """30 columns that mix 10 hidden factors, with noise: 50 common clusters and 10 rare ones."""
    world, rng = np.random.default_rng(0), np.random.default_rng([1, seed])
    centres, mixing = world.normal(0, 1.5, (60, 10)), world.normal(size=(10, 30))
    rare = rng.random(n_rows) < RARE_SHARE
    clusters = np.where(rare, rng.integers(50, 60, n_rows), rng.integers(50, size=n_rows))
    factors = centres[clusters] + rng.normal(size=(n_rows, 10))
    values = (factors @ mixing + rng.normal(0, 0.5, (n_rows, 30))).astype(np.float32)
    return pd.DataFrame(values).add_prefix("x").assign(label=rare.astype(np.int8))


def read(folder: Path, millions: float) -> tuple[Any, Any]:
    paths = [folder / f"{at:04}.parquet" for at in range(round(millions * 1e6 / FILE_ROWS))]
    for at, path in enumerate(paths):
        if not path.exists():
            make_rows(at).to_parquet(path.with_suffix(".draft"), use_dictionary=False)
            path.with_suffix(".draft").replace(path)
    table = dd.read_parquet(list(map(str, paths)))
    return table.drop(columns="label"), table["label"]


@contextmanager
def local_client(workers: int) -> Iterator[Client]:
    cluster = LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        memory_limit="1.5GB",
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
    )
    with cluster, Client(cluster) as client:
        yield client


def rbnr_with_kelm(X: Any, y: Any) -> Any:
    return KELMClassifier(n_landmarks=500, calibrate=False).fit(
        *RBNR(random_state=0).fit_resample(X, y)
    )


def check_model(model: Any) -> str:
    test = make_rows(10**6)
    truth = test.pop("label")
    precision = average_precision_score(truth, model.decision_function(test))
    assert precision > 100 * RARE_SHARE
    return f"average precision {precision:.2f} on new rows"


def cwbusc_sampler(X: Any, y: Any) -> Any:
    X, y = WeightedBoundaryUnderSampler(random_state=0).fit_resample(X, y)
    return X.assign(label=y).compute()


def check_rows(rows: pd.DataFrame) -> str:
    assert rows.label.mean() == 0.5
    return f"{len(rows) // 2:,} rows of each class"


def peak_memory() -> tuple[int, float]:
    """Of this process, in GB; Linux only."""
    status = Path("/proc/self/status").read_text()
    return psutil.Process().pid, int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) * 1024 / 1e9


RUNS = {
    "RBNR with KELM": (rbnr_with_kelm, check_model),
    "CWBUSC sampler": (cwbusc_sampler, check_rows),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--millions", type=float, nargs="+", default=[2, 20])
    parser.add_argument("--workers", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--only", default="")
    args = parser.parse_args()
    args.folder.mkdir(parents=True, exist_ok=True)
    few = dd.from_pandas(make_rows(0, 20_000), npartitions=8)
    print(
        "| Run | Million rows | Workers | Seconds | Worker's peak, GB | Checked |\n"
        + "|---" * 6
        + "|"
    )
    for name, (run, check) in RUNS.items():
        for millions in args.millions if re.search(args.only, name, re.IGNORECASE) else ():
            X, y = read(args.folder, millions)
            for workers in args.workers:
                with local_client(workers) as client:
                    run(few.drop(columns="label"), few["label"])
                    before, start = dict(client.run(peak_memory).values()), time.perf_counter()
                    result = run(X, y)
                    seconds = time.perf_counter() - start
                    peaks = dict(client.run(peak_memory).values())
                assert peaks.keys() == before.keys(), "A worker was restarted."
                cells = (
                    name,
                    f"{millions:g}",
                    workers,
                    f"{seconds:.1f}",
                    f"{max(peaks.values()):.2f}",
                )
                print("|", " | ".join(map(str, [*cells, check(result)])), "|", flush=True)


if __name__ == "__main__":
    main()
