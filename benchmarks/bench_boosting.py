"""The time of a round beside scikit-learn's AdaBoost over trees of the same depth, uncalibrated,
on at most 60,000 rows. Shallow C4.5 trees often rank rows worse than the peer's.
"""

import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn import ensemble
from sklearn.metrics import average_precision_score, f1_score, recall_score
from sklearn.model_selection import StratifiedKFold, train_test_split
from sklearn.tree import DecisionTreeClassifier

from benchmarks.harness import Data, Timing, timed
from rareclass.classifiers.c45 import C45Classifier
from rareclass.ensemble import (
    AdaBoostClassifier,
    CWBUSCClassifier,
    KAcBagClassifier,
    PCBoostClassifier,
    SMOTEBoostClassifier,
)

TITLE = "Boosting on public data"

# scikit-learn needs seconds for each round on creditcard.
ROUNDS = {"pima": 50, "satimage": 30, "creditcard": 2}
DEPTHS = (1, 4, 12)


def is_rare(y: np.ndarray) -> np.ndarray:
    labels, counts = np.unique(y, return_counts=True)
    return y == labels[counts.argmin()]


def thirds(data: Data, name: str) -> list[np.ndarray]:
    """Training rows, test rows, and 1 where each is rare."""
    X, y = data.arrays(name)
    y, size = is_rare(y).astype(int), min(len(y) * 2 // 3, 60_000)
    return train_test_split(X, y, train_size=size, stratify=y, random_state=0)


def run(data: Data) -> Iterator[Timing]:
    """Times are per member, since either side may stop early."""
    for name, n_rounds in ROUNDS.items():
        X, X_test, y, y_test = thirds(data, name)
        for depth in DEPTHS:
            ours = AdaBoostClassifier(
                C45Classifier(max_depth=depth), n_estimators=n_rounds, calibrate=False
            )
            # With leaves of one row, a deep tree is flawless and boosting ends at once.
            tree = DecisionTreeClassifier(max_depth=depth, min_samples_leaf=2)
            peer = ensemble.AdaBoostClassifier(tree, n_estimators=n_rounds, random_state=0)
            ours.fit(X[::20], y[::20])  # Compiles or loads the kernels.
            seconds, _ = timed(partial(ours.fit, X, y), 0.5)
            peer_seconds, _ = timed(partial(peer.fit, X, y), 0.5)
            scores = [
                average_precision_score(y_test, model.decision_function(X_test))
                for model in (ours, peer)
            ]
            if scores[0] < scores[1] - 0.15:
                raise AssertionError(f"{name}, depth {depth}: average precisions {scores}")
            members = len(ours.estimators_), len(peer.estimators_)
            yield Timing(
                f"Boosting round, depth {depth}",
                f"{name}, {len(X):,} x {X.shape[1]}",
                seconds / members[0],
                "scikit-learn AdaBoost",
                peer_seconds / members[1],
                "held-out average precision {:.3f} against {:.3f}".format(*scores)
                + "; {} and {} rounds".format(*members),
            )


def score_variants(data: Data) -> None:
    """What `python -m benchmarks.bench_boosting DATA` prints."""
    models = {
        "AdaBoost": AdaBoostClassifier(),
        "CWBUSC": CWBUSCClassifier(),
        "CWBUSC, 10 rounds": CWBUSCClassifier(n_estimators=10),
        'CWBUSC, `"once"`': CWBUSCClassifier(balance="once"),
        'CWBUSC, `"each_round"`': CWBUSCClassifier(balance="each_round"),
        "SMOTEBoost": SMOTEBoostClassifier(),
        "PCBoost": PCBoostClassifier(),
        "KAcBag": KAcBagClassifier(),
    }
    frames = map(pd.read_csv, sorted(data.folder.glob("small/*.csv.gz")))
    tables = [(X, is_rare(X.pop("class").to_numpy())) for X in frames if len(X) <= 5000]
    print(f"| {len(tables)} sets | F | G-mean | Average precision |\n|---|---|---|---|")
    for name, model in models.items():
        model.set_params(calibrate=False, random_state=0)
        scores = []
        for X, y in tables:
            for train, test in StratifiedKFold(3, shuffle=True, random_state=0).split(X, y):
                margins = model.fit(X.iloc[train], y[train]).decision_function(X.iloc[test])
                gmean = np.sqrt(recall_score(y[test], margins > 0, average=None).prod())
                precision = average_precision_score(y[test], margins)
                scores.append((f1_score(y[test], margins > 0), gmean, precision))
        print("| {} | {:.3f} | {:.3f} | {:.3f} |".format(name, *np.mean(scores, axis=0)))


if __name__ == "__main__":
    score_variants(Data(Path(sys.argv[1])))
