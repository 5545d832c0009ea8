"""A data set checked for comparing, with its rare classes decided."""

import warnings
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import sparse

from rareclass.evaluation.fingerprints import fingerprint
from rareclass.evaluation.structure import Structure
from rareclass.evaluation.summary import DataSummary
from rareclass.geometry.duplicates import find_duplicates
from rareclass.runtime.checks import did_you_mean
from rareclass.tables import Labels, Schema, Table, as_table
from rareclass.tables.scaling import check_finite


class Classes(NamedTuple):
    """Labels in classes, of which the first is all that is not rare. `recode` gives each label's.

    `labels` has the commonest label of each class, and `pooled` those that became one.
    """

    recode: np.ndarray
    labels: np.ndarray
    counts: dict[str, int]
    rare: list[str]
    pooled: list[str]

    @property
    def outputs(self) -> np.ndarray:
        """What a saved model calls each class."""
        return np.array(list(self.counts), object) if self.pooled else self.labels

    @classmethod
    def of(cls, labels: np.ndarray, counts: np.ndarray, rare: Sequence[Any]) -> "Classes":
        values = labels.tolist()
        chosen = {_find(label, values) for label in rare}
        chosen = chosen or set(range(len(values))) - {int(counts.argmax())}

        # Class 0 is all that is not rare, so that of two classes the rare one is the positive.
        order = sorted(chosen, key=lambda code: (-counts[code], code))
        rare_names = [str(values[code]) for code in order]
        others = [str(value) for code, value in enumerate(values) if code not in chosen]
        names = [_joint_name(others, rare_names), *rare_names] if others else rare_names
        recode = np.zeros(len(values), np.intp)
        recode[order] = np.arange(len(order)) + bool(others)

        sizes = np.bincount(recode, counts).astype(np.intp)
        if sizes[0] < sizes.max() or not others:
            warnings.warn(
                f"{names[sizes.argmax()]!r} counts as rare but is the largest class. It is scored, "
                "but samplers and tuned thresholds favour the smaller ones.",
                stacklevel=4,
            )
        commonest_first = np.argsort(-counts, kind="stable")
        _, firsts = np.unique(recode[commonest_first], return_index=True)
        own, sized = labels[commonest_first[firsts]], dict(zip(names, sizes.tolist(), strict=True))
        return cls(recode, own, sized, rare_names, others if len(others) > 1 else [])


@dataclass(frozen=True)
class Problem:
    """`classes` gives each row's position in `summary.class_counts` and in `labels`.

    `labels` are the user's own; the commonest of those that were pooled stands for them all.
    Rows with the same number in `twins` must share a fold; None leaves every row free, or leaves
    the folds to the groups and times of `structure`.
    """

    table: Table
    classes: np.ndarray
    labels: np.ndarray
    summary: DataSummary
    cells: int
    is_sparse: bool
    fingerprint: str | None
    twins: np.ndarray | None
    structure: Structure = field(default_factory=Structure)

    @classmethod
    def of(
        cls,
        X: Any,
        y: Any,
        rare: Sequence[Any],
        name: str,
        join_twins: bool = True,
        *,
        groups: Any = None,
        time: Any = None,
    ) -> Self:
        X, structure = Structure.split_off(X, groups, time)
        table = as_table(X)
        labels, schema = Labels.of(y, len(table)), Schema.of(table)
        matrix = schema.encode(table)
        check_finite(matrix, table.names)
        found = Classes.of(labels.values, np.bincount(labels.codes), rare)
        classes, own = found.recode[labels.codes], found.labels
        columns = [str(column) for column in table.names or range(table.shape[1])]
        duplicates = len(table) - len(find_duplicates(matrix).firsts)
        twins = None
        if duplicates and join_twins and structure.independent:
            from rareclass.classifiers.folds import find_twins  # brings in scikit-learn

            twins = find_twins(matrix)
        summary = DataSummary(
            name=name,
            rows=len(table),
            columns=columns,
            text_columns=[columns[position] for position in np.flatnonzero(schema.n_levels)],
            class_counts=found.counts,
            rare=found.rare,
            pooled=found.pooled,
            duplicates=duplicates,
            duplicates_together=twins is not None,
        )
        kinds = type(table.native), [str(kind) for kind in getattr(table.native, "dtypes", ())]
        digest = fingerprint(matrix, schema, kinds, classes, own, summary, structure)
        is_sparse = sparse.issparse(matrix)
        return cls(table, classes, own, summary, matrix.size, is_sparse, digest, twins, structure)

    def rows(self, positions: np.ndarray) -> Any:
        return self.table.take(positions)

    def scarcest(self, units: np.ndarray | None) -> tuple[str, int]:
        """The class found in the fewest units, or else rows, and in how many."""
        sizes = self.summary.class_counts
        if units is not None:
            sizes = {c: len(np.unique(units[self.classes == code])) for code, c in enumerate(sizes)}
        return min(sizes.items(), key=lambda pair: pair[1])

    def check_enough_rows(self, folds: int) -> None:
        counts = self.summary.class_counts
        smallest, size = self.scarcest(self.twins)
        # Folds by groups or time shrink to fit.
        if size >= folds or (size > 1 and not self.structure.independent):
            return
        rows = ("" if size == counts[smallest] else "distinct ") + ("row" if size == 1 else "rows")
        ways = [f"use --folds {size}"] if size >= 2 else ["gather more rows of it"]
        if len(counts) > 2:
            ways.append("name the classes that matter with --rare")
        advice = f"{', or '.join(ways).capitalize()}."
        if len(counts) > max(20, self.summary.rows / 10):
            advice = f"The target has {len(counts):,} distinct values: is it the right column?"
        raise ValueError(
            f"Class {smallest!r} has {size} {rows}, fewer than the "
            f"{folds} folds, each of which needs one to test on. {advice}"
        )


def _find(wanted: Any, labels: list[Any]) -> int:
    """The position of a label, which a command line can only give as text."""
    for spelling in (str, _loosely):
        found = [code for code, label in enumerate(labels) if spelling(label) == spelling(wanted)]
        if len(found) == 1:
            return found[0]
    listed = ", ".join(map(repr, labels[:20])) + (", ..." if len(labels) > 20 else "")
    raise ValueError(
        f"No row has the label {wanted!r}.{did_you_mean(wanted, labels)} The labels are {listed}."
    )


def _loosely(label: Any) -> float | str:
    text = str(label).strip().casefold()
    with suppress(ValueError):
        return float({"false": "0", "true": "1"}.get(text, text))
    return text


def _joint_name(labels: list[str], taken: list[str]) -> str:
    name = labels[0] if len(labels) == 1 else "rest"
    while name in taken:
        name = f"({name})"
    return name
