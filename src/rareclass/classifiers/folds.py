"""Inner folds that keep related rows together and every class in every training part."""

import math
import warnings
from collections.abc import Iterable

import numpy as np
from scipy import sparse

from rareclass.geometry.duplicates import find_duplicates
from rareclass.geometry.points import Matrix
from rareclass.tables import Dataset

Split = tuple[np.ndarray, np.ndarray]
NEVER_HELD_OUT = -1
FEW_PATTERNS = 200


def find_twins(matrix: Matrix) -> np.ndarray | None:
    """For each row, a number that its duplicates share.

    None for a table whose patterns recur by nature, because they are few or the columns allow
    no more: new rows will repeat them too, so holding a pattern out whole would make the model
    look worse than it is.
    """
    duplicates = find_duplicates(matrix)
    n_rows, n_patterns = matrix.shape[0], len(duplicates.firsts)
    if are_few(n_patterns, n_rows):
        return None
    if n_patterns <= most_patterns(n_rows) and not sparse.issparse(matrix):
        possible = math.prod(len(np.unique(column)) for column in matrix[duplicates.firsts].T)
        if possible <= most_patterns(n_rows):
            return None
    return duplicates.groups


def are_few(n_patterns: int, n_rows: int) -> bool:
    """Whether so few distinct rows recur by nature."""
    return n_patterns <= min(FEW_PATTERNS, n_rows / 10)


def most_patterns(n_rows: int) -> int:
    """Rows also recur by nature if their columns' values allow at most so many patterns."""
    return n_rows // 3


def stratified_splits(data: Dataset, units: np.ndarray, n_folds: int) -> list[Split]:
    """Up to `n_folds` splits, fewer if a class has fewer units; a unit's rows share a fold."""
    n_units = units.max() + 1
    rarest_first = np.argsort(data.counts, kind="stable")
    rows_in = np.array(
        [np.bincount(units[data.members(c)], minlength=n_units) for c in rarest_first]
    )
    n_folds = min(n_folds, *(n for n in np.count_nonzero(rows_in, axis=1) if n > 1), n_units)
    # Deal the units like cards: by their rarest class, those with most of its rows first.
    suit = (rows_in > 0).argmax(axis=0)
    shuffled = np.random.default_rng(0).permutation(n_units)
    order = shuffled[np.lexsort((-rows_in[suit, np.arange(n_units)][shuffled], suit[shuffled]))]
    folds = np.empty(n_units, np.intp)
    folds[order] = np.arange(n_units) % n_folds
    for holders in rows_in > 0:
        if np.ptp(folds[holders]) == 0:
            folds[holders] = NEVER_HELD_OUT
    folds = folds[units]
    return [(np.flatnonzero(folds != f), np.flatnonzero(folds == f)) for f in range(n_folds)]


def usable_splits(data: Dataset, splits: Iterable[Split]) -> list[Split]:
    """The splits that train on every class, and one more if some class is never held out."""

    def has_class(rows: np.ndarray) -> np.ndarray:
        return np.bincount(data.classes[rows], minlength=len(data.labels)) > 0

    usable = [(train, test) for train, test in splits if len(test) and has_class(train).all()]
    tested = np.zeros(len(data.labels), bool)
    for _, test in usable:
        tested |= has_class(test)
    if not tested.all():
        warnings.warn(
            f"No inner fold can both learn and hold out the classes {data.labels[~tested].tolist()}"
            ", so their probabilities, thresholds and tuning rest on rows that the model saw. "
            "Each class needs two distinct rows, in different groups and folds.",
            stacklevel=2,
        )
        usable.append((np.arange(len(data)), np.flatnonzero(~tested[data.classes])))
    return usable
