"""The time of a member beside imbalanced-ensemble's, uncalibrated, with trees of the same depth and
classes made equal. imbalanced-ensemble 0.2.3 pins an older scikit-learn, so it runs in an
environment of its own, whose interpreter `IMBENS_PYTHON` names.
"""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.metrics import average_precision_score
from sklearn.tree import DecisionTreeClassifier

from benchmarks.bench_boosting import thirds
from benchmarks.harness import Data, Timing, timed
from rareclass import C45Classifier, SelfPacedEnsembleClassifier, SMOTEBoostClassifier

TITLE = "SMOTEBoost and the self-paced ensemble"
CAUSES = {"scikit-learn's trees": "Fitting those trees is nearly all the time on both sides"}

MEMBERS, DEPTH = 10, 4

PEER = """
import sys
import numpy as np
from benchmarks.harness import timed
from imbens import ensemble
from sklearn.tree import DecisionTreeClassifier

task = dict(np.load(sys.argv[1]))
tree = DecisionTreeClassifier(max_depth=int(task["depth"]), min_samples_leaf=2)
model = getattr(ensemble, sys.argv[2])(tree, n_estimators=int(task["members"]), random_state=0)
seconds, _ = timed(lambda: model.fit(task["X"], task["y"]), 0.5)
score = getattr(model, "decision_function", lambda X: model.predict_proba(X)[:, 1])
np.savez(sys.argv[1], seconds=seconds / len(model.estimators_), scores=score(task["X_test"]))
"""


def run_peer(python: str, name: str, **task: Any) -> tuple[float, np.ndarray]:
    """The peer's seconds per member, and its scores of the test rows."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "task.npz")
        np.savez(path, depth=DEPTH, members=MEMBERS, **task)
        command = [os.path.abspath(python), "-c", PEER, path, name]
        subprocess.run(command, check=True, cwd=Path(__file__).parents[1])
        with np.load(path) as result:
            return float(result["seconds"]), result["scores"]


def run(data: Data) -> Iterator[Timing]:
    """Times are per member kept, since ours may stop early or pass a member over."""
    if not (python := os.environ.get("IMBENS_PYTHON")):
        print(f"Skipped, as IMBENS_PYTHON is not set. {__doc__}", file=sys.stderr)
        return
    theirs = {"scikit-learn's": DecisionTreeClassifier(max_depth=DEPTH, min_samples_leaf=2)}
    trees = {
        SMOTEBoostClassifier: {"C4.5": C45Classifier(max_depth=DEPTH)} | theirs,
        SelfPacedEnsembleClassifier: theirs,
    }
    for name in "pima", "letter-a", "skin":
        X, X_test, y, y_test = thirds(data, name)
        for kind, choices in trees.items():
            peer_seconds, peer_scores = run_peer(python, kind.__name__, X=X, y=y, X_test=X_test)
            for whose, tree in choices.items():
                ours = kind(tree, n_estimators=MEMBERS, random_state=0, calibrate=False)
                ours.fit(X[::20], y[::20])  # Compiles or loads the kernels.
                seconds, _ = timed(partial(ours.fit, X, y), 0.5)
                scores = [
                    average_precision_score(y_test, margins)
                    for margins in (ours.decision_function(X_test), peer_scores)
                ]
                assert scores[0] > scores[1] - 0.15, (name, kind, scores)
                yield Timing(
                    f"{kind.__name__}, {whose} trees",
                    f"{name}, {len(X):,} x {X.shape[1]}",
                    seconds / len(ours.estimators_),
                    "imbalanced-ensemble",
                    peer_seconds,
                    "held-out average precision {:.3f} against {:.3f}".format(*scores),
                )
