"""Every row's five nearest, beside the fastest of faiss's flat index, scikit-learn and SciPy's
KD-tree: on real tables with standardised columns, and on the made-up ones of
`benchmarks/shapes.py`, with categories one-hot encoded beforehand. Peers are stopped after three
times our time, or 3 s if that is longer. The 2 million rows are given only to SciPy.
"""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.preprocessing import StandardScaler

from benchmarks.harness import STOPPED, Data, Timing, timed, timed_apart
from benchmarks.neighbor_peers import PEERS
from benchmarks.shapes import SHAPES
from rareclass.geometry import nearest_neighbors

TITLE = "Neighbours"
CAUSES = {
    "200 rows": "A call takes under a millisecond, most of it in setting up",
    "1,000 columns": "Both multiply the same float32 matrices; we then measure the neighbours "
    "again exactly, which faiss does not",
}
K, CHECKED_ROWS = 5, 20
MOST_REAL_ROWS = {"letter-a": None, "skin": None, "creditcard": 40_000}


def run(data: Data) -> Iterator[Timing]:
    for name, most in MOST_REAL_ROWS.items():
        if data.wanted(name):
            X = StandardScaler().fit_transform(data.arrays(name)[0][:most])
            yield measure(f"{name}, {len(X):,}", X)
    for name, make in SHAPES.items():
        if data.wanted(name):
            X = make()[0]
            is_frame = isinstance(X, pd.DataFrame)
            yield measure(name, pd.get_dummies(X).to_numpy(float) if is_frame else X)


def measure(title: str, X: Any) -> Timing:
    nearest_neighbors(X[:100], K)
    seconds, (distances, indices) = timed(partial(nearest_neighbors, X, K), budget=0.3)
    for row in range(0, X.shape[0], X.shape[0] // CHECKED_ROWS):
        exact = distances_from(X, row)
        exact[row] = np.inf
        near = np.flatnonzero(exact <= np.partition(exact, K)[K])
        assert (indices[row] == near[exact[near].argsort(kind="stable")[:K]]).all()
        assert (distances[row] == exact[indices[row]]).all()
    fastest, best, stopped = "any", max(3, 3 * seconds), True
    for peer in contenders(X):
        peer_seconds, outcome = timed_apart(partial(PEERS[peer], X, K), 1.2 * best + 0.1, 0.1)
        if outcome != STOPPED and (peer_seconds < best or (stopped and peer_seconds > 0)):
            fastest, best, stopped = peer, peer_seconds, False
    checked = f"{CHECKED_ROWS} rows equal brute force"
    return Timing("`nearest_neighbors`", title, seconds, fastest, best, checked, stopped)


def contenders(X: Any) -> list[str]:
    """The likely winner first, so that the others are stopped sooner."""
    if sparse.issparse(X):
        return ["scikit-learn"]
    if len(X) > 1_000_000:
        return ["SciPy KD-tree"]
    return list(PEERS)[:: 1 if X.shape[1] > 10 else -1]


def distances_from(X: Any, row: int) -> np.ndarray:
    if sparse.issparse(X):
        return np.sqrt((X - X[np.full(X.shape[0], row)]).power(2).sum(axis=1).A1)
    return cdist(X[[row]], X)[0]
