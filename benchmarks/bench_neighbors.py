"""Every row's five nearest neighbours, on standardised columns, beside the fastest peer."""

from collections.abc import Iterator
from functools import partial

import faiss
import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import StandardScaler

from benchmarks.harness import Data, Timing, timed
from rareclass.geometry import nearest_neighbors

K = 5
TRIAL_ROWS = 2000


def with_faiss(X: np.ndarray, queries: np.ndarray) -> None:
    index = faiss.IndexFlatL2(X.shape[1])
    index.add(X.astype(np.float32))
    index.search(queries.astype(np.float32), K + 1)


def with_sklearn(X: np.ndarray, queries: np.ndarray) -> None:
    NearestNeighbors(n_neighbors=K + 1, n_jobs=-1).fit(X).kneighbors(queries)


def with_scipy(X: np.ndarray, queries: np.ndarray) -> None:
    KDTree(X).query(queries, K + 1, workers=-1)


PEERS = {"faiss flat": with_faiss, "scikit-learn": with_sklearn, "SciPy KD-tree": with_scipy}


def contenders(X: np.ndarray) -> list[str]:
    """The peers that a trial puts anywhere near the fastest; others take many minutes."""
    queries = X[:: len(X) // TRIAL_ROWS]
    estimates = {}
    for name, peer in PEERS.items():
        building, _ = timed(partial(peer, X, X[:1]), budget=0.1)
        asking, _ = timed(partial(peer, X, queries), budget=0.1)
        estimates[name] = building + max(asking - building, 0) * len(X) / len(queries)
    return [name for name in PEERS if estimates[name] <= 3 * min(estimates.values()) + 3]


def run(data: Data) -> Iterator[Timing]:
    for name in ("letter-a", "skin", "creditcard"):
        X = StandardScaler().fit_transform(data.arrays(name)[0])
        nearest_neighbors(X[:1000], K)
        seconds, (distances, indices) = timed(partial(nearest_neighbors, X, K))
        for row in range(0, len(X), len(X) // 100):
            exact = cdist(X[[row]], X)[0]
            exact[row] = np.inf
            assert (indices[row] == exact.argsort(kind="stable")[:K]).all()
            assert (distances[row] == exact[indices[row]]).all()
        times = {peer: timed(partial(PEERS[peer], X, X))[0] for peer in contenders(X)}
        fastest = min(times, key=times.__getitem__)
        checked = "100 rows equal brute force"
        yield Timing("`nearest_neighbors`", name, seconds, fastest, times[fastest], checked)
