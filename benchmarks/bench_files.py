"""Each command from a CSV file to its output, beside the script that a user would write with
pandas, scikit-learn and imbalanced-learn. The sparse input is a LIBSVM file, which only `profile`
and `compare` take at that size. Each side runs once in a new process, so start-up counts, and on
small files is nearly all. `resample` is SMOTE. `train` is logistic regression with a tuned
threshold, tested on three folds, with each column's importance. `predict` uses that model. Class
counts, overlaps and probabilities are checked against the script's.
"""

import json
import tempfile
from collections.abc import Iterator
from pathlib import Path

import polars as pl

from benchmarks.harness import Data, Timing, timed
from benchmarks.scripts import Track, run_python, write_shape

TITLE = "Commands"
CAUSES = {
    "`profile`, Sparse": "Both sides mostly wait for scikit-learn to load, and we for Numba too",
    "`train`": "Both sides mostly fit scikit-learn's model; we also calibrate it, and load skops",
    "`predict`": "A model file runs no code, unlike the script's pickle; skops, which ensures "
    "that, imports all of scikit-learn",
}
INPUTS = ["200 rows", "2 million rows", "1,000 columns", "Sparse", "Categories", "30 classes"]

PROFILE = """
import json, numpy as np
from sklearn.metrics import roc_auc_score
from sklearn.neighbors import NearestNeighbors
points, y = encoder.fit_transform(X), np.asarray(y)
rows = np.flatnonzero(y == 1)[:10_000]
others = np.flatnonzero(y > 1)
search = NearestNeighbors(n_neighbors=6, n_jobs=-1).fit(points)
nearest = search.kneighbors(points[np.append(rows, others)])[1][: len(rows), 1:]
found = {"rows": int((y == 1).sum()), "overlap": (y[nearest] != 1).mean()}
if hasattr(X, "columns"):
    found["duplicates"] = int(table.duplicated().sum())
    found["conflicts"] = int(table.drop_duplicates().duplicated(list(X)).sum())
    found["ids"] = [name for name in X if X[name].is_unique]
    found["leaks"] = [roc_auc_score(y > 0, X[name]) for name in X.select_dtypes("number")]
print(json.dumps(found))
"""
RESAMPLE = """
from imblearn.over_sampling import SMOTE, SMOTEN
sampler = SMOTEN if X.select_dtypes("number").empty else SMOTE
X, y = sampler(random_state=0).fit_resample(X, y)
X.assign(**{"class": y}).to_csv("peer.csv", index=False)
"""
MODEL = """
import joblib
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
model = make_pipeline(encoder, LogisticRegression(max_iter=1000))
"""
TRAIN = """
from sklearn.calibration import CalibratedClassifierCV
from sklearn.inspection import permutation_importance
from sklearn.model_selection import TunedThresholdClassifierCV, cross_validate
inner = 5 if len(y) < 20_000 else 3  # as many inner folds as ours
if y.nunique() == 2:
    model = TunedThresholdClassifierCV(model, scoring="f1", cv=inner)
else:
    model = CalibratedClassifierCV(model, method="temperature", cv=inner, ensemble=False)
scoring = ["f1_macro", "roc_auc_ovr"]
folds = cross_validate(
    model, X, y, cv=3, scoring=scoring, return_estimator=True, return_indices=True
)
for fitted, test in zip(folds["estimator"], folds["indices"]["test"]):
    if X.shape[1] <= 300:
        size = min(len(test), 60_000 // X.shape[1])
        permutation_importance(fitted, X.iloc[test], y.iloc[test], n_repeats=1, max_samples=size)
joblib.dump(model.fit(X, y), "peer.joblib")
"""
PREDICT = """
import joblib, pandas as pd
model, table = joblib.load("peer.joblib"), pd.read_csv("in.data")
X = table[model.feature_names_in_]
chances = pd.DataFrame(model.predict_proba(X)).add_prefix("probability_")
if chances.shape[1] == 2:
    chances = chances["probability_1"].rename("probability")
table.assign(prediction=model.predict(X)).join(chances).to_csv("peer.csv", index=False)
"""


def run(data: Data) -> Iterator[Timing]:
    if data.wanted("start"):
        yield from _start_up()
    for shape in INPUTS:
        races = {"profile": _profile, "resample": _resample, "train, predict": _train_and_predict}
        with tempfile.TemporaryDirectory() as name:
            track = Track(Path(name), shape)
            write_shape(shape, track.folder / "in.data")
            for command, race in races.items():
                if data.wanted(f"{command}, {shape}") and (shape != "Sparse" or race is _profile):
                    yield from race(track)


def _start_up() -> Iterator[Timing]:
    def best(*arguments: str) -> float:
        return timed(lambda: run_python(Path(), *arguments), budget=1.5)[0]

    peer = "`import imblearn`", best("-c", "import imblearn"), "exit code 0"
    yield Timing("`import rareclass`", "200 rows", best("-c", "import rareclass"), *peer)
    yield Timing("`--help`", "200 rows", best("-m", "rareclass", "--help"), *peer)


def _profile(track: Track) -> Iterator[Timing]:
    def check(printed: str) -> str:
        classes = json.loads((track.folder / "ours.json").read_text())["classes"]
        [ours], peer = [c for c in classes if c["label"] == "1"], json.loads(printed)
        assert ours["rows"] == peer["rows"]
        assert abs(ours["overlap"] - peer["overlap"]) < 0.15
        return f"overlap {ours['overlap']:.2f}, peer's {peer['overlap']:.2f}"

    command = "profile in.data --target class --json ours.json"
    yield track.race(command, "script", track.read + track.encoder + PROFILE, check)


def _resample(track: Track) -> Iterator[Timing]:
    def check(_: str) -> str:
        ours, peer = _written(track, "class")
        assert ours.sort().equals(peer.sort())
        return "the same class counts"

    method = "smoten" if track.shape == "Categories" else "smote"
    command = f"resample in.data --target class --method {method} --output ours.csv"
    yield track.race(command, "script", track.read + RESAMPLE, check)


def _train_and_predict(track: Track) -> Iterator[Timing]:
    def check(_: str) -> str:
        ours, peer = _written(track, "probability_1" if "classes" in track.shape else "probability")
        agreement = ours.to_pandas().corr(peer.to_pandas(), method="spearman")
        assert agreement > 0.9
        return f"ranks correlate {agreement:.3f}"

    command = "train in.data --target class --method logistic --folds 3 --output ours.skops"
    model = track.read + track.encoder + MODEL
    yield (trained := track.race(command, "script", model + TRAIN, lambda _: "by `predict`"))
    if trained.stopped:
        run_python(track.folder, "-c", model + 'joblib.dump(model.fit(X, y), "peer.joblib")')
    yield track.race("predict ours.skops in.data --output ours.csv", "script", PREDICT, check)


def _written(track: Track, column: str) -> list[pl.Series]:
    files = (track.folder / name for name in ("ours.csv", "peer.csv"))
    return [pl.read_csv(file, columns=[column]).to_series() for file in files]
