"""imbalanced-learn's samplers. Peers' processes import this, so it leaves rareclass out."""

import inspect
from typing import Any

import numpy as np
import pandas as pd
from imblearn import combine, over_sampling, under_sampling

PEERS = {
    name: getattr(module, name)
    for module in (over_sampling, under_sampling, combine)
    for name in sorted(module.__all__)
}
RELATIVES = {
    "BMS": "SMOTEENN",
    "DensityUnderSampler": "EditedNearestNeighbours",
    "DistanceUnderSampler": "NearMiss",
    "PolynomFitSMOTE": "SMOTE",
    "ProWSyn": "ADASYN",
    "RandomInterpolation": "SMOTE",
    "RBNR": "SMOTEENN",
    "RUSMOTE": "SMOTE + RandomUnderSampler",
    "SafeLevelSMOTE": "BorderlineSMOTE",
    "SMOTEClustering": "SMOTE + ClusterCentroids",
    "WeightedBoundaryUnderSampler": "ClusterCentroids",
}


def seeded(kind: type, **settings: Any) -> Any:
    """A sampler of either library, with a fixed seed and all cores."""
    shared, accepted = {"random_state": 0, "n_jobs": -1}, inspect.signature(kind).parameters
    return kind(**settings, **{key: shared[key] for key in shared if key in accepted})


def halfway(y: np.ndarray) -> dict[int, int]:
    """The sizes to which rareclass's two-sided samplers raise the small classes."""
    counts = np.bincount(y)
    middle = (counts.min() + counts.max()) // 2
    return {label: middle for label, count in enumerate(counts) if count < middle}


def class_sizes(steps: list[Any], X: Any, y: np.ndarray, one_hot: bool = False) -> np.ndarray:
    if one_hot:
        X = pd.get_dummies(X, dtype=float).to_numpy()
    for step in steps:
        X, y = step.fit_resample(X, y)
    return np.bincount(y)
