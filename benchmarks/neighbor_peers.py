"""Other exact searches. Peers' processes import this, so it leaves rareclass out."""

from typing import Any

import faiss
import numpy as np
from scipy.spatial import KDTree
from sklearn.neighbors import NearestNeighbors


def with_faiss(X: np.ndarray, k: int) -> None:
    index, rows = faiss.IndexFlatL2(X.shape[1]), X.astype(np.float32)
    index.add(rows)
    index.search(rows, k + 1)


def with_sklearn(X: Any, k: int) -> None:
    NearestNeighbors(n_neighbors=k + 1, n_jobs=-1).fit(X).kneighbors(X)


def with_scipy(X: np.ndarray, k: int) -> None:
    KDTree(X).query(X, k + 1, workers=-1)


PEERS = {"faiss flat": with_faiss, "scikit-learn": with_sklearn, "SciPy KD-tree": with_scipy}
