"""Test-then-train beside the sampler-and-classifier pairs of river that score best.

Times are CPU seconds on one thread, without reading the rows or making river's dicts.
[Streams](stream.md#measured) describes the streams and how the pairs were found.
"""

import argparse
import pickle
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone
from sklearn.metrics import average_precision_score
from threadpoolctl import threadpool_limits

from benchmarks.harness import Data, Timing
from rareclass.stream import OnlineKELMClassifier, WindowedCWBUSCClassifier, WindowedRBNRClassifier

TITLE = "Streams"
CAUSES = {"Windowed": "It boosts trees anew at each refit, and the peer is a linear model"}
BATCH = 1000
WINNERS = {  # by G-mean, and by average precision
    "creditcard": ["under 0.5 + fast logistic", "under 0.05 + logistic"],
    "moving": ["over 0.5 + logistic", "over 0.2 + logistic"],
}
LONG_MEMORY = OnlineKELMClassifier(half_life=20_000, rare_half_life=100)
ENTRIES = [
    (OnlineKELMClassifier(), BATCH),
    (OnlineKELMClassifier(), 250),
    (LONG_MEMORY, BATCH),
    (LONG_MEMORY, 250),
    (WindowedRBNRClassifier(), BATCH),
    (WindowedCWBUSCClassifier(), BATCH),
]


class Result(NamedTuple):
    gmean: float
    average_precision: float
    seconds: float

    @classmethod
    def of(cls, y: np.ndarray, chances: Any, flags: Any, seconds: float) -> "Result":
        flags = np.asarray(flags)
        gmean = np.sqrt(flags[y].mean() * (1 - flags[~y].mean()))
        return cls(gmean, average_precision_score(y, chances), seconds)

    def __str__(self) -> str:
        return f"G-mean {self.gmean:.3f}, AP {self.average_precision:.3f}"


def moving(n_rows: int = 200_000, seed: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """Ten normal columns. In four, 1% of the rows form a cluster, which goes once round a ring."""
    rng = np.random.default_rng(seed)
    X, y = rng.normal(size=(n_rows, 10)), rng.random(n_rows) < 0.01
    angle = 2 * np.pi * np.flatnonzero(y) / n_rows
    X[y, :4] *= 0.5
    X[y, :2] += 2.5 * np.column_stack([np.cos(angle), np.sin(angle)])
    return X, y


def streams(data: Data) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
    X, y = data.arrays("creditcard")
    order = np.argsort(X[:, 0], kind="stable")
    yield "creditcard", X[order], y[order] == min(set(y), key=lambda label: (y == label).sum())
    yield "moving", *moving()


def pairs() -> dict[str, Any]:
    """Fresh river models. A name's number is the rare class's share after sampling."""
    from river import (
        forest,
        imblearn,
        linear_model,
        naive_bayes,
        neighbors,
        optim,
        preprocessing,
        tree,
    )

    def scaled(model: Any) -> Any:
        return preprocessing.StandardScaler() | model

    def shares(rare: float) -> dict[bool, float]:
        return {False: 1 - rare, True: rare}

    learners = {
        "logistic": scaled(linear_model.LogisticRegression()),
        "fast logistic": scaled(linear_model.LogisticRegression(optim.SGD(0.05))),
        "Bayes": naive_bayes.GaussianNB(),
        "tree": tree.HoeffdingTreeClassifier(),
        "adaptive tree": tree.HoeffdingAdaptiveTreeClassifier(seed=0),
        "forest": forest.ARFClassifier(seed=0),
        "neighbours": scaled(neighbors.KNNClassifier(engine=neighbors.LazySearch(200))),
    }
    models = {}
    for name, learner in learners.items():
        linear, slow = "logistic" in name, name in ("forest", "neighbours")
        for rare in (0.5, 0.2, 0.05) if linear else (0.5, 0.1):
            under = imblearn.RandomUnderSampler(learner.clone(), shares(rare), seed=0)
            models[f"under {rare} + {name}"] = under
        for rare in (0.5, 0.2, 0.01) if linear else () if slow else (0.5,):
            both = imblearn.RandomSampler(learner.clone(), shares(rare), 0.1, seed=0)
            models[f"both {rare} + {name}"] = both
            if name != "adaptive tree":
                over = imblearn.RandomOverSampler(learner.clone(), shares(rare), seed=0)
                models[f"over {rare} + {name}"] = over
        if linear or name == "Bayes":
            hard = imblearn.HardSamplingClassifier(learner.clone(), size=100, p=0.1, seed=0)
            models[f"hard + {name}"] = hard
    return models


def row_by_row(model: Any, X: np.ndarray, y: np.ndarray) -> Result:
    names = [f"x{column}" for column in range(X.shape[1])]
    chances, seconds = [], 0.0
    for at in range(0, len(y), BATCH):
        rows = [dict(zip(names, row, strict=True)) for row in X[at : at + BATCH].tolist()]
        start = time.process_time()
        for row, label in zip(rows, y[at : at + BATCH].tolist(), strict=True):
            chances.append(model.predict_proba_one(row).get(True, 0.0))
            model.learn_one(row, label)
        seconds += time.process_time() - start
    chances = np.nan_to_num(chances)
    return Result.of(y, chances, chances > 0.5, seconds)


def in_batches(model: Any, X: np.ndarray, y: np.ndarray, batch: int = BATCH) -> Result:
    """The first batch, which nothing can score, counts as not flagged."""
    chances, flags = np.zeros(len(y)), np.zeros(len(y), bool)
    start = time.process_time()
    for at in range(0, len(y), batch):
        rows = slice(at, at + batch)
        if at and len(model.classes_) == 2:
            chances[rows] = model.predict_proba(X[rows])[:, 1]
            flags[rows] = chances[rows] > model.threshold_
        model.partial_fit(X[rows], y[rows])
    return Result.of(y, chances, flags, time.process_time() - start)


def run(data: Data) -> Iterator[Timing]:
    for name, X, y in streams(data):
        with threadpool_limits(1):
            peers = {pair: row_by_row(pairs()[pair], X, y) for pair in WINNERS[name]}
        for model, batch in ENTRIES:
            if not data.wanted(type(model).__name__):
                continue
            with threadpool_limits(1):
                early = clone(model).fit(X[: len(y) // 4], y[: len(y) // 4])  # this compiles, too
                ours = in_batches(late := clone(model), X, y, batch)
            sizes = " and ".join(f"{len(pickle.dumps(m)) / 1e3:.0f}" for m in (early, late))
            for pair, peer in peers.items():
                checked = f"{ours} against {peer}; {sizes} kB after a quarter and all of the rows"
                feature = f"{' '.join(repr(model).split())}, batches of {batch}"
                yield Timing(feature, name, ours.seconds, f"river {pair}", peer.seconds, checked)


def search(data: Data, n_rows: int | None) -> None:
    """Run every pair of the grid."""
    for name, X, y in streams(data):
        for pair, model in pairs().items():
            if data.wanted(pair):
                result = row_by_row(model, X[:n_rows], y[:n_rows])
                print(f"{name}, {pair}: {result}, {result.seconds:.1f} s", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=search.__doc__)
    parser.add_argument("data", type=Path, help="the folder of data sets")
    parser.add_argument("--rows", type=int, help="use only the first so many rows")
    parser.add_argument("--only", default="", help="a pattern for the pairs to run")
    arguments = parser.parse_args()
    search(Data(arguments.data, arguments.only), arguments.rows)
