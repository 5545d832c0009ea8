"""Every sampler that imbalanced-learn also has, with its defaults, on creditcard (adult for
`SMOTEN` and `SMOTENC`), as an array and as a DataFrame. Small is 2,000 rows. Large is the whole
table, or as much of it as the peer does in a few seconds: 100,000 rows for `ClusterCentroids` and
`SVMSMOTE`, 30,000 for the cleaning rules, 20,000 for `SMOTENC`, 15,000 for `SMOTEENN` and
`SMOTETomek`, 10,000 for `SMOTEN`, and 4,000 for `CondensedNearestNeighbour` and
`InstanceHardnessThreshold`. Samplers that aim for counts must reach them, and with `scale=False`
the deterministic ones must keep the peer's rows, up to one in a thousand for ties.
"""

import warnings
from collections.abc import Iterator
from functools import cache, partial
from typing import Any

import numpy as np
import pandas as pd

import rareclass
from benchmarks.harness import Data, Timing, timed
from benchmarks.sampler_peers import PEERS, seeded
from rareclass.combine.cleaning import GrowThenClean
from rareclass.sampling import Cleaner

TITLE = "Samplers on real tables"
CAUSES = {"^InstanceHardness": "Both sides fit the same five scikit-learn forests"}
PARTS = {
    "AllKNN": 30_000,
    "ClusterCentroids": 100_000,
    "CondensedNearestNeighbour": 4000,
    "EditedNearestNeighbours": 30_000,
    "InstanceHardnessThreshold": 4000,
    "NeighbourhoodCleaningRule": 30_000,
    "OneSidedSelection": 30_000,
    "RepeatedEditedNearestNeighbours": 30_000,
    "SMOTEENN": 15_000,
    "SMOTEN": 10_000,
    "SMOTENC": 20_000,
    "SMOTETomek": 15_000,
    "SVMSMOTE": 100_000,
    "TomekLinks": 30_000,
}
SETTINGS = {
    "SMOTENC": {"categorical_features": "auto"},
    # On creditcard, the peer fails with the default of either.
    "KMeansSMOTE": {"cluster_balance_threshold": 0.001, "density_exponent": 2},
}
DETERMINISTIC = {
    "TomekLinks",
    "EditedNearestNeighbours",
    "RepeatedEditedNearestNeighbours",
    "AllKNN",
    "NearMiss",
}
read_frame = cache(Data.frame)


def run(data: Data) -> Iterator[Timing]:
    warnings.simplefilter("ignore")
    for title in ("Small", "Large"):
        for name in filter(data.wanted, PEERS):
            X, y = table_for(name, data)
            size = 2000 if title == "Small" else PARTS.get(name, len(X))
            yield from measure(name, title, *part_of(X, y, size))


def table_for(name: str, data: Data) -> tuple[pd.DataFrame, pd.Series]:
    if name not in ("SMOTENC", "SMOTEN"):
        return read_frame(data, "creditcard")
    X, y = read_frame(data, "adult")
    text = X.select_dtypes(exclude="number").astype(object).fillna("unknown").astype("category")
    return text if name == "SMOTEN" else X.assign(**text), y


def part_of(X: pd.DataFrame, y: pd.Series, size: int) -> tuple[pd.DataFrame, pd.Series]:
    """Random rows: all the rare ones, or as many as make a twentieth."""
    if size >= len(X):
        return X, y
    rare = y[y == 1].sample(min(y.sum(), size // 20), random_state=0).index
    rows = rare.union(y[y == 0].sample(size - len(rare), random_state=0).index)
    return X.loc[rows].reset_index(drop=True), y[rows].reset_index(drop=True)


def make(kind: type, X: pd.DataFrame, **extra: Any) -> Any:
    settings = SETTINGS.get(kind.__name__, {}) | extra
    if "categorical_features" in settings:
        settings["categorical_features"] = np.flatnonzero(X.dtypes == "category").tolist()
    return seeded(kind, **settings)


def measure(name: str, title: str, X: pd.DataFrame, y: pd.Series) -> Iterator[Timing]:
    ours, peer = make(getattr(rareclass, name), X), make(PEERS[name], X)
    arrays = np.ascontiguousarray(X.to_numpy()), y.to_numpy()
    few = np.r_[np.flatnonzero(y == 0)[:40], np.flatnonzero(y == 1)[:20]]
    for kind, (rows, labels) in {"array": arrays, "DataFrame": (X, y)}.items():
        ours.fit_resample(rows.take(few, axis=0), labels.take(few))  # compiles or loads the kernels
        seconds, (_, our_y) = timed(partial(ours.fit_resample, rows, labels), budget=0.3)
        peer_seconds, _ = timed(partial(peer.fit_resample, rows, labels), budget=0.3)
        common, rare = np.bincount(our_y)
        assert common == rare or isinstance(ours, Cleaner | GrowThenClean)
        checked = f"{common} and {rare} rows"
        if kind == "array" and name in DETERMINISTIC:
            raw = make(type(ours), X, scale=False).fit(*arrays)
            differing = len(np.setxor1d(raw.sample_indices_, peer.sample_indices_))
            assert differing <= len(peer.sample_indices_) / 1000
            checked = f"with `scale=False`, {differing} rows differ"
        yield Timing(name, f"{title} {kind}", seconds, "imbalanced-learn", peer_seconds, checked)
