"""Average precision after our samplers and after imbalanced-learn's, and our peak memory.

Run as `python -m benchmarks.sampler_quality DATA precision` or `... DATA memory`.
"""

import sys
import tracemalloc
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import rareclass
from benchmarks.bench_samplers import PEERS, make, part_of, table_for
from benchmarks.harness import Data

ROWS = 20_000  # what the peer's quadratic samplers can do in every fold
FOLDS = 5


def fold_scores(sampler: Any, X: pd.DataFrame, y: pd.Series) -> np.ndarray:
    levels = OneHotEncoder(handle_unknown="ignore"), make_column_selector(dtype_include="category")
    encoder = make_column_transformer(levels, remainder=StandardScaler())
    model, scores = make_pipeline(encoder, LogisticRegression(max_iter=300)), []
    for train, test in StratifiedKFold(FOLDS, shuffle=True, random_state=0).split(X, y):
        model.fit(*sampler.fit_resample(X.iloc[train], y.iloc[train]))
        scores.append(average_precision_score(y.iloc[test], model.decision_function(X.iloc[test])))
    return np.array(scores)


def precision(data: Data) -> None:
    print("| Sampler | Ours | Peer | Standard error of the difference | Ours, `scale=False` |")
    print("|---" * 5 + "|")
    for name, peer in PEERS.items():
        slow = name in ("CondensedNearestNeighbour", "InstanceHardnessThreshold")
        X, y = part_of(*table_for(name, data), ROWS // 5 if slow else ROWS)
        kind = getattr(rareclass, name)
        samplers = make(kind, X), make(peer, X), make(kind, X, scale=False)
        ours, theirs, raw = (fold_scores(sampler, X, y) for sampler in samplers)
        error = np.std(ours - theirs, ddof=1) / np.sqrt(FOLDS)
        cells = (f"{value:.3f}" for value in (ours.mean(), theirs.mean(), error, raw.mean()))
        print("|", " | ".join([name, *cells]), "|", flush=True)


def memory(data: Data) -> None:
    """Allocations are traced, which sees all of NumPy's, and the kernels make none."""
    print("| Sampler | A tenth of creditcard | All of it |\n|---|---|---|")
    whole = data.frame("creditcard")
    packages = rareclass.over_sampling, rareclass.under_sampling, rareclass.combine
    for name in (name for package in packages for name in package.__all__):
        peaks = []
        for frame, labels in (part_of(*whole, len(whole[1]) // 10), whole):
            X, y = np.ascontiguousarray(frame), labels.to_numpy()
            sampler = getattr(rareclass, name)(n_jobs=1)
            if name == "InstanceHardnessThreshold":
                sampler.estimator = LogisticRegression(max_iter=10)
            sampler.fit_resample(X[::20], y[::20])
            tracemalloc.start()
            output, _ = sampler.fit_resample(X, y)
            peaks.append(tracemalloc.get_traced_memory()[1] / (X.nbytes + output.nbytes))
            tracemalloc.stop()
        print("| {} | {:.1f} | {:.1f} |".format(name, *peaks), flush=True)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    {"precision": precision, "memory": memory}[sys.argv[2]](Data(Path(sys.argv[1])))
