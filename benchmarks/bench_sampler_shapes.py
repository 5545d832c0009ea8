"""Every sampler on the made-up tables of `benchmarks/shapes.py`, beside imbalanced-learn's namesake
or else its nearest relative. Class sizes are checked against the target, and against a peer that
aims for the same. A peer is stopped after 2.5 times our time, or 0.2 s if that is longer.

Samplers that search every row get a tenth of the 2 million rows. `InstanceHardnessThreshold` gets
at most 2,000 rows of each table and forests of five trees. On categories, a peer that needs numbers
one-hot encodes them within its time. `SMOTEN` gets rounded numbers, and `SMOTENC` one such column.
The last column is `GridSearchCV` with `n_jobs=2`, over imbalanced-learn's pipeline on both sides.
"""

import warnings
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from imblearn.pipeline import make_pipeline
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB

import rareclass
from benchmarks.harness import Data, Timing, timed, timed_apart
from benchmarks.sampler_peers import PEERS, RELATIVES, class_sizes, halfway, seeded
from benchmarks.shapes import SHAPES, dense
from rareclass.combine.cleaning import GrowThenClean
from rareclass.sampling import Cleaner

TITLE = "Samplers on awkward shapes"
CAUSES = {
    "^InstanceHardness": "Both sides fit the same scikit-learn forests",
    "^ProWSyn": "It searches from every common row, once for each layer and class; the peer only "
    "from the rare rows",
    "^WeightedBoundary": "Besides the peer's k-means, it finds the ten nearest of every common row",
    "^DensityUnder": "It searches in each of several passes, and the peer once",
    "GridSearchCV": "Handing folds to the workers takes most of the time, and varies",
    "NearMiss, 1,000 columns": "Both sides multiply the same matrices; we also standardise "
    "the columns and measure the neighbours again exactly",
}
LARGEST, TENTH = "2 million rows", "A tenth of 2 million"
SEARCH_EVERY_ROW = {
    *("AllKNN", "BMS", "ClusterCentroids", "CondensedNearestNeighbour", "DensityUnderSampler"),
    *("EditedNearestNeighbours", "NeighbourhoodCleaningRule", "OneSidedSelection", "RBNR"),
    *("RepeatedEditedNearestNeighbours", "SMOTEClustering", "SMOTEENN", "SMOTETomek"),
    "WeightedBoundaryUnderSampler",
}
TAKE_CATEGORIES = {"RandomOverSampler", "RandomUnderSampler", "SMOTEN"}
SETTINGS: dict[str, dict[str, Any]] = {
    "SMOTENC": {"categorical_features": [0]},
    "KMeansSMOTE": {"cluster_balance_threshold": 1e-5, "density_exponent": 2},  # or the peer fails
    "InstanceHardnessThreshold": {"estimator": RandomForestClassifier(5, random_state=0)},
}


def run(data: Data) -> Iterator[Timing]:
    warnings.simplefilter("ignore")
    names = sorted([*PEERS, *RELATIVES])
    for shape, make in {**SHAPES, TENTH: lambda: SHAPES[LARGEST](0.1)}.items():
        X, y = make()
        for name in names:
            left_out = LARGEST if name in SEARCH_EVERY_ROW else TENTH
            if shape != left_out and data.wanted(f"{name}, {shape}"):
                yield measure(name, shape, *adapted(name, X, y))
    for name in names:
        if data.wanted(f"{name}, GridSearchCV"):
            yield measure_search(name)


def adapted(name: str, X: Any, y: np.ndarray) -> tuple[Any, np.ndarray]:
    if name == "InstanceHardnessThreshold":
        return part_of(X, y, 2000)
    if name == "SMOTEN" and isinstance(X, np.ndarray):
        return X.round(), y
    if name == "SMOTENC" and isinstance(X, np.ndarray):
        return np.c_[X[:, 0].round(), X[:, 1:]], y
    return X, y


def part_of(X: Any, y: np.ndarray, size: int) -> tuple[Any, np.ndarray]:
    """About `size` rows, with at least 12 of each class."""
    members = (np.flatnonzero(y == label) for label in range(y.max() + 1))
    rows = np.concatenate([some[: max(12, len(some) * size // len(y))] for some in members])
    return X.iloc[rows] if isinstance(X, pd.DataFrame) else X[rows], y[rows]


def contenders(name: str, peer: str) -> tuple[Any, list[Any]]:
    """Our sampler, and the steps of its peer."""
    steps = [seeded(PEERS[step], **SETTINGS.get(step, {})) for step in peer.split(" + ")]
    if len(steps) > 1:
        steps[0].set_params(sampling_strategy=halfway)
    return seeded(getattr(rareclass, name), **SETTINGS.get(name, {})), steps


def measure(name: str, shape: str, X: Any, y: np.ndarray) -> Timing:
    is_frame = isinstance(X, pd.DataFrame)
    peer = "SMOTEN" if is_frame and name == "SMOTENC" else RELATIVES.get(name, name)
    ours, steps = contenders(name, peer)
    ours.fit_resample(*part_of(X, y, 50))  # compiles or loads the kernels
    seconds, sizes = timed(partial(class_sizes, [ours], X, y), budget=1e-9)
    if seconds < 0.5:  # once more, as the peer is
        seconds = min(seconds, timed(partial(class_sizes, [ours], X, y), budget=0.03)[0])
    call = partial(class_sizes, steps, X, y, one_hot=is_frame and peer not in TAKE_CATEGORIES)
    if name == "InstanceHardnessThreshold":  # both start worker processes, which must not count
        call()
        peer_seconds, outcome = timed(call, budget=0.1)
    else:
        peer_seconds, outcome = timed_apart(call, max(0.2, 2.5 * seconds), 0.03)
    stopped = isinstance(outcome, str)
    assert np.count_nonzero(sizes) == y.max() + 1
    if not isinstance(ours, Cleaner | GrowThenClean):
        assert (sizes == sizes[0]).all()
        if isinstance(outcome, np.ndarray) and peer == name:
            assert sizes[0] in outcome or name == "InstanceHardnessThreshold"
    checked = str(outcome) if isinstance(outcome, Exception) else "class sizes"
    return Timing(name, shape, seconds, peer, peer_seconds, checked, stopped)


def measure_search(name: str) -> Timing:
    peer, n_rows = RELATIVES.get(name, name), 400 if name.startswith("Condensed") else 2000
    X, y = adapted(name, *dense(n_rows, rare=0.1))
    ours, steps = contenders(name, peer)
    grid, times = {"gaussiannb__var_smoothing": [1e-9, 1e-3]}, []
    for samplers in ([ours], steps):
        model = make_pipeline(*samplers, GaussianNB())
        search = GridSearchCV(model, grid, cv=3, scoring="roc_auc", n_jobs=2, error_score="raise")
        search.fit(X, y)  # starts the workers, which load the kernels
        times.append(timed(partial(search.fit, X, y), budget=0.2)[0])
        assert search.best_score_ > 0.5
    return Timing(name, "GridSearchCV", times[0], peer, times[1], "ROC AUC above chance")
