"""From a folder of Parquet files to the result, on two one-thread workers.

No peer takes partitions, so this one reads the 250,000 rows into memory, where it also has both
cores. It is checked that both leave the same class sizes or rank new rows as well. A cluster's
start is left out, and [Beyond one machine](distributed.md#time-and-memory) has larger runs.
"""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import dask.dataframe as dd
import numpy as np
import pandas as pd
from imblearn import over_sampling, under_sampling
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import Ridge
from sklearn.metrics import average_precision_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.class_weight import compute_sample_weight

from benchmarks.harness import STOPPED, Data, Timing, timed, timed_apart
from benchmarks.scale_out import local_client, make_rows
from rareclass import distributed

TITLE = "On Dask"
CAUSES = {
    "Random|SMOTE|RBNR": "Each step reads the files again and waits for the scheduler, which costs "
    "more than the method itself at a size that fits in memory",
    "Boundary": "It also finds ten neighbours for every common row",
}
PEERS = {
    "RandomUnderSampler": under_sampling.RandomUnderSampler(),
    "SMOTE": over_sampling.SMOTE(),
    "RBNR": over_sampling.BorderlineSMOTE(sampling_strategy=0.5),
    "TomekLinks": under_sampling.TomekLinks(n_jobs=2),
    "EditedNearestNeighbours": under_sampling.EditedNearestNeighbours(n_jobs=2),
    "WeightedBoundaryUnderSampler": under_sampling.ClusterCentroids(),
}
INPUT = "250,000 × 30 in 4 files"


def read(library: Any, folder: str) -> tuple[Any, Any]:
    table = library.read_parquet(folder)
    return table.drop(columns="label"), table["label"]


def class_sizes(library: Any, folder: str, sampler: Any) -> list[int]:
    X, y = sampler.fit_resample(*read(library, folder))
    sizes = X.assign(label=y).groupby("label").x0.count()
    return (sizes.compute() if library is dd else sizes).sort_index().tolist()


def our_sizes(folder: str, sampler: Any) -> list[int]:
    return class_sizes(dd, folder, sampler)


def peer_sizes(folder: str, sampler: Any) -> list[int]:
    return class_sizes(pd, folder, sampler)


def run(data: Data) -> Iterator[Timing]:
    with tempfile.TemporaryDirectory() as folder, local_client(2):
        for at in range(4):
            make_rows(at, 62_500).to_parquet(Path(folder, f"{at}.parquet"))
        for name, peer in PEERS.items():
            if data.wanted(name):
                yield race(name, peer, folder)
        if data.wanted("KELMClassifier"):
            yield race_kelm(folder)


def race(name: str, peer: Any, folder: str) -> Timing:
    call = partial(our_sizes, folder, getattr(distributed, name)())
    call()  # loads the kernels
    seconds, ours = timed(call)
    peer_seconds, theirs = timed_apart(partial(peer_sizes, folder, peer), max(5, 3 * seconds))
    stopped = theirs == STOPPED
    assert ours[1] > 0 if stopped else np.isclose(min(ours), min(theirs), rtol=0.01)
    checked = "{:,} and {:,} rows".format(*ours)
    return Timing(f"`{name}`", INPUT, seconds, type(peer).__name__, peer_seconds, checked, stopped)


def race_kelm(folder: str) -> Timing:
    ours = distributed.KELMClassifier(n_landmarks=500, class_weight="balanced", calibrate=False)
    peer = make_pipeline(
        StandardScaler(), Nystroem(n_components=500, random_state=0), Ridge(fit_intercept=False)
    )
    ours.fit(*read(dd, folder))
    seconds, _ = timed(lambda: ours.fit(*read(dd, folder)))

    def fit_peer() -> None:  # on the KELM's targets, so that both solve the same kind of equations
        X, y = read(pd, folder)
        peer.fit(X, 2.0 * y - 1, ridge__sample_weight=compute_sample_weight("balanced", y))

    peer_seconds, _ = timed(fit_peer)
    truth = (test := make_rows(9)).pop("label")
    scores = ours.decision_function(test), peer.predict(test)
    found, expected = (average_precision_score(truth, each) for each in scores)
    assert found > max(expected - 0.05, 20 * truth.mean())
    checked = f"average precision {found:.2f}, peer {expected:.2f}"
    return Timing("`KELMClassifier`", INPUT, seconds, "Nystroem + Ridge", peer_seconds, checked)
