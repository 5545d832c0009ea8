"""AutoClassifier beside its peers, on the same five folds and one thread each.

    python -m benchmarks.auto_quality DATA RESULTS run auto catboost [--group large] [--only REGEX]
    python -m benchmarks.auto_quality DATA RESULTS report [--group large]

Each fold's scores are kept under RESULTS, so a stopped run resumes. A peer's name followed by
`-tuned` also tunes its threshold on inner folds, as AutoClassifier does, in six fits for one.
"""

import argparse
import time
import warnings
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.metrics import average_precision_score, brier_score_loss, f1_score
from sklearn.model_selection import StratifiedKFold
from threadpoolctl import threadpool_limits

from benchmarks.harness import Data
from benchmarks.kelm_peer import TunedKELM
from rareclass import ResampledClassifier, SelfPacedEnsembleClassifier
from rareclass.auto import AutoClassifier

FOLDS = 5
# Sets whose names start alike share a source, as do these.
FAMILIES = dict.fromkeys(("jm1", "mc1", "pc3", "pc4"), "nasa") | {"sick": "hypothyroid"}


def family(name: str) -> str:
    return FAMILIES.get(name, name.split("-")[0])


def halves(data: Data, group: str) -> dict[str, str]:
    """Each set's half. In alphabetical order, the small sets' families take turns."""
    paths = [path for path in (data.folder / group).iterdir() if path.suffix != ".tsv"]
    names = sorted(path.name.split(".")[0] for path in paths)
    families = sorted(set(map(family, names)))
    if group != "small":
        return {name: name for name in names}
    return {name: ("development", "report")[families.index(family(name)) % 2] for name in names}


def folds(data: Data, group: str, name: str) -> Iterator[tuple[Any, Any, Any, Any]]:
    [path] = (data.folder / group).glob(f"{name}.*")
    X = pd.read_parquet(path) if path.suffix == ".parquet" else pd.read_csv(path)
    labels = X.pop("class")
    y = (labels == labels.value_counts().idxmin()).to_numpy(int)
    for column in X.select_dtypes(exclude=["number", "bool"]):
        X[column] = X[column].astype("string").fillna("missing").astype(str).astype("category")
    X.columns = [f"x{at}" for at in range(X.shape[1])]  # LightGBM refuses some characters
    for train, test in StratifiedKFold(FOLDS, shuffle=True, random_state=0).split(X, y):
        yield X.iloc[train], y[train], X.iloc[test], y[test]


def make(method: str, X: pd.DataFrame) -> Any:
    if method.endswith("-tuned"):
        peer = make(method.removesuffix("-tuned"), X)
        return ResampledClassifier(None, peer, threshold="f1", calibrate=False)
    if method == "catboost":
        from catboost import CatBoostClassifier

        levels = tuple(X.select_dtypes("category")) or None
        return CatBoostClassifier(
            thread_count=1, verbose=False, allow_writing_files=False, cat_features=levels
        )
    if method == "lightgbm":
        from lightgbm import LGBMClassifier

        return LGBMClassifier(n_jobs=1, verbose=-1, random_state=0)
    return {
        "auto": AutoClassifier(time_budget=None, threshold="f1", n_jobs=1),
        "kelm": TunedKELM(with_trees=False),
        "kelm-and-trees": TunedKELM(with_trees=True),
        "extra-trees": ExtraTreesClassifier(random_state=0),
        "self-paced": SelfPacedEnsembleClassifier(random_state=0, n_jobs=1, calibrate=False),
    }[method]


def run(data: Data, results: Path, group: str, methods: list[str], n_folds: int) -> None:
    warm = pd.DataFrame(np.random.default_rng(0).random((60, 3)))
    for method in methods:
        make(method, warm).fit(warm, np.arange(60) % 2).predict(warm)
        for name, half in halves(data, group).items():
            if not data.wanted(f"{name} {half}"):
                continue
            for fold, (X, y, X_test, y_test) in enumerate(
                islice(folds(data, group, name), n_folds)
            ):
                path = results / method / f"{name}.{fold}.npz"
                if path.exists():
                    continue
                start = time.process_time()
                model = make(method, X).fit(X, y)
                chances = model.predict_proba(X_test)[:, 1]
                seconds = time.process_time() - start
                path.parent.mkdir(parents=True, exist_ok=True)
                draft = path.with_name("draft-" + path.name)
                np.savez(
                    draft, y=y_test, chances=chances, seconds=seconds, flags=model.predict(X_test)
                )
                draft.replace(path)


def summarise(method: str, parts: list[Any]) -> dict[str, float]:
    """Means over a set's folds, and their total time. F is for tuned thresholds only."""
    rows = []
    for part in parts:
        y, chances = part["y"], part["chances"]
        row = {
            "AP": average_precision_score(y, chances),
            "Brier": brier_score_loss(y, chances),
            "CPU, s": len(parts) * float(part["seconds"]),
        }
        if method.startswith(("auto", "kelm")) or method.endswith("-tuned"):
            row["F"] = f1_score(y, part["flags"])
        rows.append(row)
    return {"folds": len(parts), **pd.DataFrame(rows).mean()}


def report(data: Data, results: Path, group: str, n_folds: int) -> None:
    rows = []
    for method in sorted(path.name for path in results.iterdir()):
        for name, half in halves(data, group).items():
            paths = sorted(results.glob(f"{method}/{name}.?.npz"))[:n_folds]
            parts = [dict(np.load(path)) for path in paths]
            if parts and data.wanted(f"{name} {half}"):
                rows.append({"half": half, "method": method, **summarise(method, parts)})
    table = pd.DataFrame(rows)
    if group == "small":
        table = pd.concat([table, table.assign(half="all")])
    how = dict.fromkeys(table.columns[2:], "mean") | {"folds": "sum", "CPU, s": "sum"}
    print(table.groupby(["half", "method"]).agg(how).round(5).to_string())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("results", type=Path)
    parser.add_argument("action", choices=["run", "report"])
    parser.add_argument("methods", nargs="*")
    parser.add_argument("--group", default="small")
    parser.add_argument("--only", default="", help="a pattern for a set's name or half")
    parser.add_argument("--folds", type=int, default=FOLDS, help="only the first so many")
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    with threadpool_limits(1):
        if args.action == "run":
            run(Data(args.data, args.only), args.results, args.group, args.methods, args.folds)
        else:
            report(Data(args.data, args.only), args.results, args.group, args.folds)
