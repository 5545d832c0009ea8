"""`profile`: what makes a rare class hard to learn."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from rareclass.evaluation.problem import Problem
from rareclass.evaluation.profile_advice import advise
from rareclass.evaluation.profile_columns import scan_columns
from rareclass.evaluation.profile_results import (
    KIND_BY_FRIENDS,
    KINDS,
    NEIGHBORS,
    ClassProfile,
    Conflicts,
    Profile,
    Rule,
)
from rareclass.geometry.duplicates import Duplicates, find_duplicates
from rareclass.geometry.neighbors import neighbors_among
from rareclass.tables import Dataset, Schema

MOST_EXAMINED = 10_000  # rows of a class, which give its shares to within a point
RULES_SHOWN = 5
EXAMPLES_SHOWN = 3


def profile(
    X: Any, y: Any, *, rare: Any = None, name: str = "data", n_jobs: int | None = None
) -> Profile:
    """Find what makes the rare classes hard to learn, and what to try.

    Parameters
    ----------
    X : table of shape (n_rows, n_columns)
        Any table that the samplers take. The columns of a sparse one are not examined singly.
    y : array-like of shape (n_rows,)
        The class labels.
    rare : label or list of labels, optional
        The classes that matter; the others become one class. By default, all but the largest.
    name : str, default="data"
        What to call the table.
    n_jobs : int, optional
        The number of threads; all cores by default. It does not change the result.

    Returns
    -------
    Profile
    """
    if isinstance(rare, str) or not isinstance(rare, Iterable):
        rare = [] if rare is None else [rare]
    rare = list(rare)
    problem = Problem.of(X, y, rare, name, join_twins=False)
    summary, schema = problem.summary, Schema.of(problem.table)
    labels = list(summary.class_counts)
    check_few_classes(len(labels), summary.rows)
    if summary.rows <= NEIGHBORS:
        raise ValueError(f"A profile needs more than {NEIGHBORS} rows, not {summary.rows}.")
    matrix = schema.encode(problem.table)
    scans = scan_columns(problem, schema, matrix, n_jobs)
    rules = sorted((rule for found, _ in scans for rule in found), key=lambda rule: -rule.f1)
    suspects = [suspect for _, suspect in scans if suspect]
    suspects.sort(key=lambda suspect: ("giveaway", "id", "constant").index(suspect.kind))

    # An id hides duplicates, and in a file sorted by label makes every row look safe.
    ids = [n for n, (_, suspect) in enumerate(scans) if suspect and suspect.kind == "id"]
    ids = ids if len(ids) < matrix.shape[1] else []
    if ids:
        matrix = np.delete(matrix, ids, axis=1)
    data = Dataset(matrix, np.delete(schema.n_levels, ids), problem.classes, np.array(labels))
    classes = _describe_classes(data, labels, summary.rare, rules, n_jobs)
    duplicates = find_duplicates(matrix)
    conflicts = _conflicts(duplicates, problem.classes, [labels.index(r) for r in summary.rare])
    headline, advice, methods = advise(summary.rows, classes, conflicts, suspects)
    chosen = f", rare={summary.rare}" if rare else ""
    return Profile(
        data=summary,
        classes=classes,
        duplicates=summary.rows - len(duplicates.firsts),
        conflicts=conflicts,
        suspects=suspects,
        set_aside=[summary.columns[position] for position in ids],
        headline=headline,
        advice=advice,
        methods=methods,
        next_step=f"rareclass.compare(X, y, methods={methods}{chosen})",
    )


def check_few_classes(classes: int, rows: int) -> None:
    if classes > max(50, rows / 10):
        raise ValueError(
            f"The target has {classes:,} distinct values in {rows:,} rows: is it the right column?"
        )


def _describe_classes(
    data: Dataset, labels: list[str], rare: list[str], rules: list[Rule], n_jobs: int | None
) -> list[ClassProfile]:
    # Ties go to the earlier row, which in a file sorted by label would favour one class.
    data = data.take(np.random.default_rng(0).permutation(len(data)))
    samples = [data.members(labels.index(label))[:MOST_EXAMINED] for label in rare]
    rows = np.concatenate(samples)
    nearest = neighbors_among(data.points(n_jobs=n_jobs), NEIGHBORS, n_jobs, rows=rows).indices
    profiles = []
    for label in rare:
        code = labels.index(label)
        around = data.classes[nearest[data.classes[rows] == code]]
        kinds = np.array(KIND_BY_FRIENDS)[(around == code).sum(axis=1)]
        strangers = around[around != code]
        profiles.append(
            ClassProfile(
                label=label,
                rows=int(data.counts[code]),
                examined=len(around),
                kinds={kind: float(np.mean(kinds == kind)) for kind in KINDS},
                overlap=len(strangers) / around.size,
                confused_with=labels[np.bincount(strangers).argmax()] if len(strangers) else None,
                rules=[rule for rule in rules if rule.label == label][:RULES_SHOWN],
            )
        )
    return profiles


def _conflicts(duplicates: Duplicates, classes: np.ndarray, rare: list[int]) -> Conflicts:
    groups = duplicates.groups
    dissenters = np.flatnonzero(classes != classes[duplicates.firsts[groups]])
    split, first_dissent = np.unique(groups[dissenters], return_index=True)
    pairs = np.column_stack([duplicates.firsts[split], dissenters[first_dissent]])
    involved = classes[np.isin(groups, split)]
    return Conflicts(
        sets=len(split),
        rows=len(involved),
        rare_rows=int(np.isin(involved, rare).sum()),
        examples=(pairs[:EXAMPLES_SHOWN] + 1).tolist(),
    )
