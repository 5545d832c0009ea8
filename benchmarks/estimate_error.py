"""How far the Dask samplers' estimates are from the exact results, for three orders of the rows.

    python -m benchmarks.estimate_error DATA [--name creditcard] [--time Time]

The samplers see the first 70% in time, in 16 partitions, and the models are tested on the rest.
"""

import argparse
from pathlib import Path
from typing import Any

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
from scipy.stats import spearmanr
from sklearn.metrics import average_precision_score

import rareclass
from benchmarks.harness import Data
from rareclass import distributed
from rareclass.distributed.neighbors import Reference
from rareclass.distributed.pieces import read_pieces
from rareclass.distributed.tall import Tall
from rareclass.distributed.thinning import sparsest
from rareclass.geometry.index import Index
from rareclass.geometry.neighbors import neighbors_among
from rareclass.tables import Scaler

SEEDS = range(3)


def precision_after(module: Any, X: Any, y: Any, test: pd.DataFrame) -> float:
    """The mean average precision of a KELM on the rows that CWBUSC's sampler keeps."""
    scores = []
    for seed in SEEDS:
        rows = module.WeightedBoundaryUnderSampler(random_state=seed).fit_resample(X, y)
        model = rareclass.KELMClassifier(calibrate=False).fit(*dask.compute(*rows))
        margins = model.decision_function(test.drop(columns="rare"))
        scores.append(average_precision_score(test.rare, margins))
    return float(np.mean(scores))


def estimates(train: pd.DataFrame, test: pd.DataFrame) -> pd.DataFrame:
    """For each common row; the frame's attrs hold the average precision."""
    frame = dd.from_pandas(train.reset_index(drop=True), npartitions=16)
    X, y, rng = frame.drop(columns="rare"), frame["rare"], np.random.default_rng(0)
    table, sampler = Tall.of(read_pieces(X, y)), distributed.WeightedBoundaryUnderSampler()
    members, n_rare = table.members([0]), int(train.rare.sum())
    reference = Reference(table.sample(members, table.sizes[:, 0], sampler.sample_size, rng), 5)
    everyone = table.fetch(np.arange(len(table)))
    found = reference.neighbors(Index(everyone.points, like=reference.index), everyone.positions)
    spared = sparsest(table, members, reference, n_rare, n_rare / len(train))[1]
    columns = {
        "distance": found.distances.mean(axis=1),
        "spared": np.concatenate(spared.compute()),
        "boundary": np.concatenate(sampler._measure(table, 0, rng)[1].compute()) > 0,
    }
    result = pd.DataFrame(columns, train.index)[~train.rare].sort_index()
    result.attrs["precision"] = precision_after(distributed, X, y, test)
    return result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--name", default="creditcard")
    parser.add_argument("--time", default="Time")
    args = parser.parse_args()
    X, y = Data(args.data).frame(args.name)
    table = X.assign(rare=y == y.value_counts().idxmin()).sort_values(args.time, ignore_index=True)
    train, test = table[: int(0.7 * len(table))], table[int(0.7 * len(table)) :]
    X, y = train.drop(columns="rare"), train.rare
    scaler = Scaler.fit(X.to_numpy(), np.zeros(X.shape[1], int))
    exact = neighbors_among(scaler.points(X[~y].to_numpy()), 5).distances.mean(axis=1)
    spared = np.argsort(-exact)[: y.sum()]
    boundary = rareclass.WeightedBoundaryUnderSampler().fit(X, y).is_boundary_[~y]
    print(f"Exact sampler: average precision {precision_after(rareclass, X, y, test):.3f}")
    print(
        "| Order | Rank correlation of density | RBNR's spared rows found | Boundary points found "
        "| Average precision |\n" + "|---" * 5 + "|"
    )
    orders = {
        "Shuffled": train.sample(frac=1, random_state=0),
        "By time": train,
        "By class": train.sort_values("rare", kind="stable"),
    }
    for order, rows in orders.items():
        ours = estimates(rows, test)
        print(
            f"| {order} | {spearmanr(ours.distance, exact)[0]:.2f} "
            f"| {ours.spared.iloc[spared].mean():.0%} | {ours.boundary[boundary].mean():.0%} "
            f"| {ours.attrs['precision']:.3f} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
