"""SMOTEBoost beside imbalanced-ensemble's: trees of the same depth, 10 rounds, classes made equal.

imbalanced-ensemble 0.2.3 pins an older scikit-learn, so it runs in an environment of its own:

    uv venv peer && uv pip install -p peer imbalanced-ensemble==0.2.3
    IMBENS_PYTHON=peer/bin/python python -m benchmarks DATA smoteboost
"""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.metrics import average_precision_score
from sklearn.model_selection import train_test_split
from sklearn.tree import DecisionTreeClassifier

from benchmarks.bench_boosting import DEPTHS, is_rare
from benchmarks.harness import Data, Timing, timed
from rareclass.classifiers.c45 import C45Classifier
from rareclass.ensemble import SMOTEBoostClassifier

# The peer needs many seconds for each round on creditcard.
ROUNDS = {"pima": 10, "satimage": 10, "letter-a": 10, "skin": 10, "creditcard": 2}

PEER = """
import sys
import numpy as np
from benchmarks.harness import timed
from imbens.ensemble import SMOTEBoostClassifier
from sklearn.tree import DecisionTreeClassifier

task = dict(np.load(sys.argv[1]))
tree = DecisionTreeClassifier(max_depth=int(task["depth"]), min_samples_leaf=2)
model = SMOTEBoostClassifier(tree, n_estimators=int(task["n_rounds"]), random_state=0)
seconds, _ = timed(lambda: model.fit(task["X"], task["y"]))
scores = model.decision_function(task["X_test"])
np.savez(sys.argv[1], seconds=seconds / len(model.estimators_), scores=scores)
"""


def run_peer(python: str, **task: np.ndarray | int) -> tuple[float, np.ndarray]:
    """The peer's seconds per member, and its scores of the test rows."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "task.npz")
        np.savez(path, **task)
        command = [os.path.abspath(python), "-c", PEER, path]
        subprocess.run(command, check=True, cwd=Path(__file__).parents[1])
        with np.load(path) as result:
            return float(result["seconds"]), result["scores"]


def run(data: Data) -> Iterator[Timing]:
    """Times are per member kept, since ours may stop early or pass a member over."""
    if not (python := os.environ.get("IMBENS_PYTHON")):
        print(f"Skipped, as IMBENS_PYTHON is not set. {__doc__}", file=sys.stderr)
        return
    for name, n_rounds in ROUNDS.items():
        X, y = data.arrays(name)
        y = is_rare(y).astype(int)
        X, X_test, y, y_test = train_test_split(X, y, test_size=1 / 3, stratify=y, random_state=0)
        for depth in DEPTHS:
            peer_seconds, peer_scores = run_peer(
                python, X=X, y=y, X_test=X_test, depth=depth, n_rounds=n_rounds
            )
            trees = {"C4.5": C45Classifier(max_depth=depth)}
            if depth == 4:  # With the peer's very trees, most of the time is their fit.
                trees["scikit-learn"] = DecisionTreeClassifier(max_depth=4, min_samples_leaf=2)
            for kind, tree in trees.items():
                ours = SMOTEBoostClassifier(
                    tree, n_estimators=n_rounds, random_state=0, calibrate=False
                )
                ours.fit(X[::20], y[::20])  # Compiles or loads the kernels.
                seconds, _ = timed(partial(ours.fit, X, y))
                scores = [
                    average_precision_score(y_test, margins)
                    for margins in (ours.decision_function(X_test), peer_scores)
                ]
                if scores[0] < scores[1] - 0.15:
                    raise AssertionError(f"{name}, depth {depth}: average precisions {scores}")
                yield Timing(
                    f"SMOTEBoost round, {kind} trees of depth {depth}",
                    f"{name}, {len(X):,} x {X.shape[1]}",
                    seconds / len(ours.estimators_),
                    "imbalanced-ensemble",
                    peer_seconds,
                    "held-out average precision {:.3f} against {:.3f}".format(*scores)
                    + f"; {len(ours.estimators_)} and {n_rounds} members",
                )
