"""`fit` of the ensembles that imbalanced-learn also has, beside its own, with the same threads and
`calibrate=False`. Average precision is the mean over held-out thirds of the same splits, and its
difference has the standard error of those pairs.
"""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from imblearn import ensemble as peers
from sklearn.base import clone
from sklearn.metrics import average_precision_score
from sklearn.model_selection import StratifiedShuffleSplit

from benchmarks.harness import Data, Timing, timed
from rareclass import ensemble
from rareclass.runtime.threads import thread_count

TITLE = "Ensembles on creditcard"
CAUSES = {"^RUSBoost": "It runs all its rounds, where the peer stops after a few and ranks worse"}

NAMES = ("RUSBoost", "EasyEnsemble", "BalancedBagging", "BalancedRandomForest")
N_SPLITS = 5
BUDGET = 0.4  # seconds, for the repeats of one timing


def inputs(data: Data) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
    X, y = data.arrays("creditcard")
    rng = np.random.default_rng(0)
    drawn = [
        rng.choice(np.flatnonzero(y == c), n, replace=False) for c, n in enumerate((1900, 100))
    ]
    rows = np.sort(np.concatenate(drawn))
    yield "part of creditcard", X[rows], y[rows]
    yield "creditcard", X, y


def pair(name: str, seed: int = 0) -> tuple[Any, Any]:
    threads = thread_count(None)
    peer = getattr(peers, f"{name}Classifier")(random_state=seed)
    if "n_jobs" in peer.get_params():
        peer.set_params(n_jobs=threads)
    ours = getattr(ensemble, f"{name}Classifier")
    return ours(random_state=seed, n_jobs=threads, calibrate=False), peer


def precisions(name: str, X: np.ndarray, y: np.ndarray) -> str:
    splits = StratifiedShuffleSplit(N_SPLITS, test_size=1 / 3, random_state=0).split(X, y)
    scores = np.zeros((N_SPLITS, 2))
    for seed, (train, test) in enumerate(splits):
        for side, model in enumerate(pair(name, seed)):
            risks = model.fit(X[train], y[train]).predict_proba(X[test])[:, 1]
            scores[seed, side] = average_precision_score(y[test], risks)
    gains = scores[:, 0] - scores[:, 1]
    error = gains.std(ddof=1) / N_SPLITS**0.5
    checked = "average precision {:.3f} against {:.3f}".format(*scores.mean(axis=0))
    checked += f" ({gains.mean():+.3f} ± {error:.3f}, {N_SPLITS} splits)"
    if gains.mean() < -3 * error - 0.02:
        raise AssertionError(f"{name}: {checked}")
    return checked


def timings(name: str, X: Any, y: Any, label: str, checked: str) -> Iterator[Timing]:
    def seconds(model: Any) -> float:
        return timed(partial(model.fit, X, y), BUDGET)[0]

    ours, peer = pair(name)
    peer_seconds, calibrated = seconds(peer), seconds(clone(ours).set_params(calibrate=True))
    own_seconds = seconds(ours)
    notes = f"{checked}; {len(ours)} and {len(peer)} members; calibrated default {calibrated:.3g} s"
    yield Timing(name, label, own_seconds, "imbalanced-learn", peer_seconds, notes)
    if len(peer) < len(ours):  # The peer's boosting stops early.
        own_seconds = seconds(ours.set_params(n_estimators=len(peer)))
        feature, notes = f"{name}, as few rounds as the peer", f"{len(peer)} rounds; time only"
        yield Timing(feature, label, own_seconds, "imbalanced-learn", peer_seconds, notes)


def run(data: Data) -> Iterator[Timing]:
    for source, X, y in inputs(data):
        for name in NAMES:
            checked = precisions(name, X, y)  # This also loads the kernels and starts the workers.
            yield from timings(name, X, y, f"{source}, {len(X):,} x {X.shape[1]}", checked)
