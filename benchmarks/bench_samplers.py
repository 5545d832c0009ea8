"""Every sampler that imbalanced-learn also has, with its defaults, as arrays and as DataFrames."""

import inspect
import warnings
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from imblearn import combine, over_sampling, under_sampling

import rareclass
from benchmarks.harness import Data, Timing, timed

PEERS = {
    name: getattr(module, name)
    for module in (over_sampling, under_sampling, combine)
    for name in sorted(module.__all__)
}
# On all of creditcard, the peer needs over five minutes for these.
PARTS = {
    "AllKNN": 100_000,
    "RepeatedEditedNearestNeighbours": 100_000,
    "CondensedNearestNeighbour": 20_000,
    "InstanceHardnessThreshold": 30_000,
    "SMOTEENN": 60_000,
    "SMOTETomek": 100_000,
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
SLOW = 10  # seconds of the peer, past which it is run only once, on arrays


def run(data: Data) -> Iterator[Timing]:
    warnings.simplefilter("ignore")
    for is_large in (False, True):
        for name in PEERS:
            if data.wanted(name):
                yield from measure(name, *table_for(name, data, is_large))


def table_for(name: str, data: Data, is_large: bool) -> tuple[str, pd.DataFrame, pd.Series]:
    source = "adult" if name in ("SMOTENC", "SMOTEN") else "creditcard"
    X, y = data.frame(source)
    if source == "adult":
        text = X.select_dtypes(exclude="number").astype(object).fillna("unknown").astype("category")
        X = text if name == "SMOTEN" else X.assign(**text)
    X, y = part_of(X, y, PARTS.get(name, len(X)) if is_large else 2000)
    return f"{source}, {len(X):,}", X, y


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
    shared = {"random_state": 0, "n_jobs": -1}
    accepted = inspect.signature(kind).parameters
    return kind(**settings, **{key: shared[key] for key in shared if key in accepted})


def measure(name: str, title: str, X: pd.DataFrame, y: pd.Series) -> Iterator[Timing]:
    ours, peer = make(getattr(rareclass, name), X), make(PEERS[name], X)
    arrays = np.ascontiguousarray(X.to_numpy()), y.to_numpy()
    peer_seconds, (_, peer_y) = timed(partial(peer.fit_resample, *arrays), budget=0.5)
    for kind, inputs in {"array": arrays, "DataFrame": (X, y)}.items():
        ours.fit_resample(*inputs)  # compiles or loads the kernels
        seconds, (_, our_y) = timed(partial(ours.fit_resample, *inputs), budget=0.5)
        checked = "{} and {} rows, peer {} and {}".format(*np.bincount(our_y), *np.bincount(peer_y))
        if kind == "array" and name in DETERMINISTIC:
            raw = make(type(ours), X, scale=False).fit(*arrays)
            differing = len(np.setxor1d(raw.sample_indices_, peer.sample_indices_))
            checked = f"with `scale=False`, {differing} rows differ"
        if kind == "DataFrame" and peer_seconds < SLOW:
            peer_seconds, _ = timed(partial(peer.fit_resample, *inputs), budget=0.5)
        yield Timing(name, f"{title}, {kind}", seconds, "imbalanced-learn", peer_seconds, checked)
