"""The commands from a CSV file to their output, beside the scripts that a user would write.

Each side runs in a new process, so start-up counts.
"""

import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.harness import Data, Timing, timed

RESAMPLE = """
import pandas as pd
from imblearn.over_sampling import SMOTE
table = pd.read_csv("in.csv")
X, y = SMOTE(random_state=0).fit_resample(table.drop(columns="class"), table["class"])
X.assign(**{"class": y}).to_csv("peer.csv", index=False)
"""
PREDICT = """
import joblib, pandas as pd
model, table = joblib.load("peer.joblib"), pd.read_csv("in.csv")
chances = model.predict_proba(table[model.feature_names_in_])[:, 1]
table.assign(prediction=(chances > 0.5) * 1, probability=chances).to_csv("peer.csv", index=False)
"""
PROFILE = """
import json, pandas as pd
from sklearn.metrics import roc_auc_score
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import StandardScaler
table = pd.read_csv("in.csv")
X, rare = table.drop(columns="class"), table["class"].to_numpy() == 1
points = StandardScaler().fit_transform(X)
nearest = NearestNeighbors(n_neighbors=6, n_jobs=-1).fit(points).kneighbors(points[rare])[1]
print(json.dumps({
    "rows": int(rare.sum()),
    "overlap": 1 - rare[nearest[:, 1:]].mean(),
    "duplicates": int(table.duplicated().sum()),
    "conflicts": int(table.drop_duplicates().duplicated(list(X)).sum()),
    "ids": [name for name in X if X[name].is_unique],
    "leaks": [name for name in X if abs(roc_auc_score(rare, X[name]) - 0.5) > 0.49],
}))
"""


def run(data: Data) -> Iterator[Timing]:
    X, y = data.frame("creditcard")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        X.assign(**{"class": y}).to_csv(folder / "in.csv", index=False)
        for command, race in {
            "resample": _resample,
            "predict": _predict,
            "profile": _profile,
        }.items():
            if data.wanted(command):
                yield Timing(f"`{command}`", f"creditcard, {len(y):,} rows", *race(folder, X, y))


def _python(folder: Path, *arguments: str) -> bytes:
    return subprocess.check_output([sys.executable, *arguments], cwd=folder, stderr=subprocess.PIPE)


def _race(folder: Path, command: str, script: str) -> tuple[float, float, bytes]:
    seconds, _ = timed(lambda: _python(folder, "-m", "rareclass", *command.split()), budget=5)
    return seconds, *timed(lambda: _python(folder, "-c", script), budget=5)


def _resample(folder: Path, X: pd.DataFrame, y: pd.Series) -> tuple[float, str, float, str]:
    command = "resample in.csv --target class --method smote --output ours.csv"
    seconds, peer_seconds, _ = _race(folder, command, RESAMPLE)
    ours, peer = (pd.read_csv(folder / name) for name in ("ours.csv", "peer.csv"))
    assert ours["class"].equals(peer["class"])
    np.testing.assert_allclose(ours[: len(y)], peer[: len(y)])
    checked = "the same real rows and class counts"
    return seconds, "pandas, imbalanced-learn's SMOTE", peer_seconds, checked


def _predict(folder: Path, X: pd.DataFrame, y: pd.Series) -> tuple[float, str, float, str]:
    train = "train in.csv --target class --method logistic --folds 2 --output ours.skops"
    _python(folder, "-m", "rareclass", *train.split())
    model = make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000))
    joblib.dump(model.fit(X, y), folder / "peer.joblib")
    seconds, peer_seconds, _ = _race(folder, "predict ours.skops in.csv --output ours.csv", PREDICT)
    ours, peer = (pd.read_csv(folder / name)["probability"] for name in ("ours.csv", "peer.csv"))
    agreement = ours.corr(peer)
    assert agreement > 0.95
    checked = f"probabilities correlate {agreement:.3f}"
    return seconds, "pandas, scikit-learn's logistic regression", peer_seconds, checked


def _profile(folder: Path, X: pd.DataFrame, y: pd.Series) -> tuple[float, str, float, str]:
    command = "profile in.csv --target class --json ours.json"
    seconds, peer_seconds, printed = _race(folder, command, PROFILE)
    [ours], peer = json.loads((folder / "ours.json").read_text())["classes"], json.loads(printed)
    assert ours["rows"] == peer["rows"]
    assert abs(ours["overlap"] - peer["overlap"]) < 0.1
    checked = f"overlap {ours['overlap']:.2f}, peer's {peer['overlap']:.2f}"
    return seconds, "pandas, scikit-learn's neighbours", peer_seconds, checked
