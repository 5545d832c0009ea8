"""A data set and its folds in figures, as a comparison, a profile or a model describes them."""

from dataclasses import dataclass, field
from statistics import fmean

import numpy as np


@dataclass(frozen=True)
class Splitting:
    """How one data set's rows were split: `by` "groups", "time", both, or else at random.

    The columns are None where values were given instead. `groups` is their number, and
    `fewest_groups` the fewest that a class is found in. `folds` is the number made in a repeat;
    `train_rows` and, by class, `test_rows` are those of the first. On a cluster, folds at random
    are not `stratified`, and very many groups are not counted.
    """

    by: list[str] = field(default_factory=list)
    group_column: str | None = None
    time_column: str | None = None
    groups: int | None = None
    fewest_groups: int | None = None
    folds: int = 0
    train_rows: list[int] = field(default_factory=list)
    test_rows: dict[str, list[int]] = field(default_factory=dict)
    stratified: bool = True

    def note(self, asked: int) -> str:
        """In plain words, given the number of folds asked for; empty for folds at random."""
        if not self.by:
            return ""
        named = {"groups": self.group_column, "time": self.time_column}
        by = " and ".join(key + (f" ({named[key]})" if named[key] else "") for key in self.by)
        if "time" in self.by:
            sizes = f"{min(self.train_rows):,} to {max(self.train_rows):,} earlier rows"
            others = " of other groups" if self.groups else ""
            how = f"each fold tests on one period, and trains on {sizes}{others}"
        else:
            each = f"each of the {self.groups:,}" if self.groups else "each"
            how = f"{each} is held out whole"
        fewer = f" There are {self.folds} folds, not {asked}, so that each has every class."
        return f"Split by {by}: {how}.{fewer if self.folds < asked else ''}"


@dataclass(frozen=True)
class DataSummary:
    """A data set as the methods saw it. `pooled` lists the labels that became one class.

    `duplicates` counts the rows that repeat an earlier one, whatever their labels, and
    `duplicates_together` says whether all copies of a row were given the same fold. On a
    cluster they are not counted, and `notes` say what else differs there.
    """

    name: str
    rows: int
    columns: list[str]
    text_columns: list[str]
    class_counts: dict[str, int]
    rare: list[str]
    pooled: list[str]
    duplicates: int | None = 0
    duplicates_together: bool = False
    split: Splitting = field(default_factory=Splitting)
    notes: list[str] = field(default_factory=list)

    @property
    def duplicates_note(self) -> str:
        if not self.duplicates:
            return ""
        rows = "1 row repeats" if self.duplicates == 1 else f"{self.duplicates:,} rows repeat"
        if self.duplicates_together:
            return f"{rows} an earlier one; all copies of a row share a fold."
        return f"{rows} an earlier one; a test row may have copies among the training rows."

    @property
    def chance(self) -> float:
        """The average precision of guessing."""
        return fmean(map(self.tested_share, self.rare))

    def tested_share(self, label: str) -> float:
        """A class's mean share of a fold's test rows, which groups and periods make uneven."""
        if not self.split.by:
            return self.class_counts[label] / self.rows
        tested = self.split.test_rows
        return fmean(np.divide(tested[label], np.sum(list(tested.values()), axis=0)))
