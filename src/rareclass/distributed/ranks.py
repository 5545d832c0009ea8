"""Exact order statistics of values that stay in their partitions. NaN is no value."""

import math
from collections.abc import Sequence

import numpy as np

from rareclass.distributed.spread import Spread, compute
from rareclass.geometry import density

MARKS = 1024  # for each partition; about 2 / MARKS of the values are then looked at closely


def quantiles(vectors: Sequence[Spread], shares: Sequence[float]) -> list[float]:
    """For each vector, the value with that share of the others below it; NaN if it has none.

    Between two values, their mean.
    """
    sketches = compute([vector.map(_sketch) for vector in vectors])
    counts = [sum(int(steps.sum()) for _, steps in parts) for parts in sketches]
    ranks = [share * (count - 1) for share, count in zip(shares, counts, strict=True)]
    return _select(vectors, sketches, ranks)


def largest(vector: Spread, count: int) -> Spread:
    """A mask of the `count` largest values, of which there must be so many. Earlier ones win."""
    quotas = np.zeros(len(vector), np.intp)
    if count:
        sketches = vector.map(_sketch).compute()
        [bar] = _select([vector], [sketches], [sum(s.sum() for _, s in sketches) - count])
        tallies = vector.map(lambda v: (np.sum(v > bar), np.sum(v == bar))).compute()
        above, level = np.transpose(tallies)
        quotas = above + np.diff(np.minimum(level.cumsum(), count - above.sum()), prepend=0)
    return vector.map(_mask_of_largest, Spread.of(quotas.tolist()))


def _select(vectors: Sequence[Spread], sketches: list[list], ranks: list[float]) -> list[float]:
    brackets = map(_bracket, sketches, ranks)
    parts = [v.map(_between, low=a, high=b) for v, (a, b) in zip(vectors, brackets, strict=True)]
    return [_pick(found, rank) for found, rank in zip(compute(parts), ranks, strict=True)]


def _sketch(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Evenly spaced values in order, and how many each stands for: itself and those before."""
    known = np.sort(values[~np.isnan(values)])
    ends = np.unique(np.linspace(0, len(known), MARKS + 1).astype(np.intp))
    return known[ends[1:] - 1].astype(np.float64), np.diff(ends)


def _bracket(sketches: list[tuple[np.ndarray, np.ndarray]], rank: float) -> tuple[float, float]:
    """Two values, between which those on both sides of this rank are sure to lie."""
    marks, steps = map(np.concatenate, zip(*sketches, strict=True))
    order = np.argsort(marks)
    passed, marks = steps[order].cumsum(), np.r_[-np.inf, marks[order], np.inf]
    doubt = sum(own.max(initial=0) for _, own in sketches)
    low = passed.searchsorted(math.floor(rank) - doubt, "right")
    return marks[low], marks[1 + passed.searchsorted(math.ceil(rank), "right")]


def _between(values: np.ndarray, low: float, high: float) -> tuple[int, np.ndarray, np.ndarray]:
    inside = values[(low <= values) & (values <= high)].astype(np.float64)
    return int(np.sum(values < low)), *np.unique(inside, return_counts=True)


def _pick(parts: list[tuple[int, np.ndarray, np.ndarray]], rank: float) -> float:
    below, values, counts = zip(*parts, strict=True)
    inside = np.concatenate(values)
    if len(inside) == 0:
        return math.nan
    order = np.argsort(inside)
    passed = sum(below) + np.concatenate(counts)[order].cumsum()
    sides = passed.searchsorted([math.floor(rank), math.ceil(rank)], "right")
    return float(inside[order[sides]].mean())


def _mask_of_largest(values: np.ndarray, count: int) -> np.ndarray:
    known, mask = np.flatnonzero(~np.isnan(values)), np.zeros(len(values), bool)
    mask[known[density.largest(values[known], count)]] = True
    return mask
