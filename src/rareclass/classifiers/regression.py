"""Classification posed as weighted regression on targets of ±1."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from rareclass.classifiers.training import weights_of
from rareclass.geometry.duplicates import find_duplicates
from rareclass.geometry.points import Points
from rareclass.runtime.checks import check_choice, check_number, did_you_mean
from rareclass.tables import Dataset, Scaler


@dataclass(frozen=True)
class Regression:
    """The distinct rows of a data set, each with its copies' total weight and mean target.

    That has the same solution as the copies have, and leaves them all out together.
    """

    scaler: Scaler
    points: Points
    targets: np.ndarray  # a column per class; with two classes, only that of the second
    weights: np.ndarray
    row_weights: np.ndarray  # without class weights
    classes: np.ndarray  # of each distinct row's first copy
    distinct: np.ndarray  # for each row of the data set, its distinct row

    @classmethod
    def of(cls, data: Dataset, class_weight: Any, scale: bool, n_jobs: int | None) -> Self:
        scaler = data.scaler or Scaler.fit(
            data.matrix, data.n_levels, scale=scale, row_weights=data.weights, n_jobs=n_jobs
        )
        points, copies = scaler.points(data.matrix), find_duplicates(data.matrix)
        shape = len(copies.firsts), len(data.labels)
        cells = copies.groups * shape[1] + data.classes
        mass = np.bincount(cells, weights_of(data), shape[0] * shape[1]).reshape(shape)
        factors = class_factors(class_weight, data)
        weights = mass @ factors
        targets = 2 * (mass * factors) / weights[:, None] - 1
        return cls(
            scaler,
            points if len(weights) == len(data) else points[copies.firsts],
            targets[:, 1:] if shape[1] == 2 else targets,
            weights,
            mass @ np.ones(shape[1]),
            data.classes[copies.firsts],
            copies.groups,
        )


def class_scores(outputs: np.ndarray) -> np.ndarray:
    """Regression outputs as a column per class."""
    return np.hstack([np.zeros_like(outputs), outputs]) if outputs.shape[1] == 1 else outputs


def class_factors(class_weight: Any, data: Dataset, name: str = "class_weight") -> np.ndarray:
    """What each class's rows are multiplied by."""
    labels = data.labels.tolist()
    if isinstance(class_weight, dict):
        unknown = [label for label in class_weight if label not in labels]
        # A fold may lack a class; a key is a slip only if some class is left without one.
        if unknown and not all(label in class_weight for label in labels):
            raise ValueError(
                f"{name} names {unknown[0]!r}, but the classes are {labels}."
                + did_you_mean(unknown[0], labels)
            )
        return np.array(
            [check_number(class_weight.get(c, 1), f"{name}[{c!r}]", above=True) for c in labels]
        )
    if check_choice(class_weight, f"{name}, if not a dict,", (None, "balanced")) is None:
        return np.ones(len(labels))
    totals = np.bincount(data.classes, data.weights)
    return totals.mean() / totals


def spread_over_classes(classes: np.ndarray, size: int, rng: np.random.Generator) -> np.ndarray:
    """Positions of `size` random rows, as evenly over the classes as their sizes allow."""
    if size >= len(classes):
        return np.arange(len(classes))
    ranks = ranks_over_classes(np.bincount(classes), size, rng)
    return np.sort(np.concatenate([np.flatnonzero(classes == c)[r] for c, r in ranks.items()]))


def ranks_over_classes(
    counts: np.ndarray, size: int, rng: np.random.Generator
) -> dict[int, np.ndarray]:
    """For each class, which of its rows `spread_over_classes` takes."""
    ranks = {}
    for done, code in enumerate(np.argsort(counts, kind="stable").tolist()):
        quota = min(counts[code], size // (len(counts) - done))
        ranks[code] = rng.choice(counts[code], quota, replace=False)
        size -= quota
    return ranks
