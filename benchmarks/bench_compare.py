"""`rareclass compare` on three folds of logistic regression, SMOTE before it, and EasyEnsemble,
beside a `cross_validate` script with scikit-learn's and imbalanced-learn's. Each side runs once in
a new process, from the file to its scores. Logistic regression's ROC AUC must agree.
"""

import json
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import Data, Timing
from benchmarks.scripts import Track, write_shape

TITLE = "Comparing methods"
CAUSES: dict[str, str] = {}
INPUTS = ["200 rows", "1,000 columns", "Sparse", "Categories", "1:10,000"]

COMMAND = (
    "compare in.data --target class --methods logistic,smote+logistic,easy-ensemble --folds 3 "
    "--no-resume --json ours.json"
)
SCRIPT = """
from imblearn.ensemble import EasyEnsembleClassifier
from imblearn.over_sampling import SMOTE
from imblearn.pipeline import make_pipeline
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_validate
logistic = LogisticRegression(max_iter=1000)
folds = StratifiedKFold(3, shuffle=True, random_state=0)
scoring = ["average_precision", "roc_auc", "f1", "recall", "precision"]
for steps in [logistic], [SMOTE(), logistic], [EasyEnsembleClassifier()]:
    model = make_pipeline(encoder, *steps)
    print(cross_validate(model, X, y, cv=folds, scoring=scoring)["test_roc_auc"].mean())
"""


def run(data: Data) -> Iterator[Timing]:
    for shape in INPUTS:
        if data.wanted(f"compare, {shape}"):
            with tempfile.TemporaryDirectory() as name:
                yield _race(Track(Path(name), shape))


def _race(track: Track) -> Timing:
    def check(printed: str) -> str:
        results = json.loads((track.folder / "ours.json").read_text())["results"]
        assert not any(result["failed_folds"] for result in results)
        [ours] = [result["roc_auc"] for result in results if result["method"] == "logistic"]
        peer = float(printed.split()[0])
        assert abs(ours - peer) < 0.15
        return f"ROC AUC {ours:.3f}, peer's {peer:.3f}"

    write_shape(track.shape, track.folder / "in.data")
    return track.race(COMMAND, "`cross_validate`", track.read + track.encoder + SCRIPT, check)
