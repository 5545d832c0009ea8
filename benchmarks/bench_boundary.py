"""The CWBUSC sampler beside ClusterCentroids, which also runs k-means with k = m.

The peer measures raw distances and ours standardised ones, so the large table is also run with
both in the same space. Class sizes must equal the peer's.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np
from imblearn.under_sampling import ClusterCentroids
from sklearn.preprocessing import StandardScaler

from benchmarks.harness import Data, Timing, timed
from rareclass import WeightedBoundaryUnderSampler

TITLE = "The CWBUSC sampler"
CAUSES = {
    "creditcard": "It also needs the exact ten nearest of every common row in 30 dimensions, "
    "which is most of its time",
}


def run(data: Data) -> Iterator[Timing]:
    for name in ("pima", "satimage", "letter-a", "creditcard"):
        yield measure(name, *data.arrays(name), scale=True)
    X, y = data.arrays("creditcard")
    yield measure("creditcard, both raw", X, y, scale=False)
    yield measure("creditcard, both standardised", StandardScaler().fit_transform(X), y, scale=True)


def measure(title: str, X: np.ndarray, y: np.ndarray, scale: bool) -> Timing:
    ours = WeightedBoundaryUnderSampler(random_state=0, scale=scale)
    ours.fit_resample(X[:700], y[:700])
    seconds, (_, our_y) = timed(partial(ours.fit_resample, X, y))
    peer_seconds, (_, peer_y) = timed(partial(ClusterCentroids(random_state=0).fit_resample, X, y))
    assert (np.bincount(our_y) == np.bincount(peer_y)).all()
    return Timing(
        type(ours).__name__, title, seconds, "ClusterCentroids", peer_seconds, "same counts"
    )
