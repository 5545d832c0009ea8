"""Samplers with their defaults beside imbalanced-learn's, on arrays and on DataFrames."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from imblearn import over_sampling, under_sampling

import rareclass
from benchmarks.harness import Data, Timing, timed

PAIRS = [
    (rareclass.SMOTE, over_sampling.SMOTE),
    (rareclass.WeightedBoundaryUnderSampler, under_sampling.ClusterCentroids),
]


def run(data: Data) -> Iterator[Timing]:
    for ours, peer in PAIRS:
        for name in ("pima", "satimage", "letter-a", "creditcard"):
            inputs = {"array": data.arrays(name)}
            if ours is rareclass.SMOTE:
                inputs["DataFrame"] = data.frame(name)
            for kind, (X, y) in inputs.items():
                ours().fit_resample(X[:700], y[:700])
                seconds, (_, y_ours) = timed(partial(ours(random_state=0).fit_resample, X, y))
                peer_seconds, (_, y_peer) = timed(partial(peer(random_state=0).fit_resample, X, y))
                assert (np.bincount(y_ours) == np.bincount(y_peer)).all()
                yield Timing(
                    ours.__name__,
                    f"{name}, {kind}",
                    seconds,
                    peer.__name__,
                    peer_seconds,
                    "same counts",
                )
