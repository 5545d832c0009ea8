"""A partitioned data set, its folds, and draws of it that fit on one machine."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from rareclass.classifiers.regression import ranks_over_classes
from rareclass.distributed.folds import split
from rareclass.distributed.pieces import Piece
from rareclass.distributed.rows import Rows
from rareclass.distributed.spread import Spread
from rareclass.distributed.tall import Tall, draw
from rareclass.distributed.units import COUNTED_UNITS, Units
from rareclass.evaluation.problem import Classes
from rareclass.evaluation.summary import DataSummary, Splitting


@dataclass(frozen=True)
class Side:
    """Some rows: as `pieces` with their groups or times, and as a counted `table`."""

    pieces: Spread
    table: Tall

    def capped(self, size: int) -> np.ndarray:
        """The rows of each class among `size` in all, where only the large classes give any up."""
        ranks = ranks_over_classes(self.table.counts, size, np.random.default_rng(0))
        return np.array([len(ranks[code]) for code in range(len(ranks))])

    def draw(self, quotas: np.ndarray, seed: int) -> tuple[Rows, np.ndarray]:
        """So many random rows of each class, and how many rows each stands for."""
        table, rng = self.table, np.random.default_rng(seed)
        masks = [
            draw(table.members([code]), table.sizes[:, code], quota, rng)
            for code, quota in enumerate(quotas.tolist())
        ]
        rows = Rows(Piece.join(self.pieces.map(_marked, *masks).compute()), table.coding)
        return rows, (table.counts / quotas.clip(1))[rows.classes]


@dataclass(frozen=True)
class TallFold:
    repeat: int
    number: int
    train: Side
    test: Side
    seed: int


@dataclass(frozen=True)
class TallProblem:
    """`labels` are the pieces' own, in the order of `summary.class_counts`.

    There are no `units` where the folds follow time.
    """

    whole: Side
    labels: np.ndarray
    summary: DataSummary
    units: Units | None

    @classmethod
    def of(
        cls, pieces: Spread, classes: Classes, name: str, groups: str | None, time: str | None
    ) -> Self:
        """The pieces have `classes.outputs` for labels, and any groups or times for keys."""
        table = Tall.of(pieces)
        schema, by = table.coding.schema, {"groups": groups, "time": time}
        columns = [str(column) for column in schema.names or ()]
        keyed = [key for key, column in by.items() if column is not None]
        units = Units.of(table) if time is None else None
        summary = DataSummary(
            name=name,
            rows=len(table),
            columns=columns,
            text_columns=[columns[position] for position in np.flatnonzero(schema.n_levels)],
            class_counts=classes.counts,
            rare=classes.rare,
            pooled=classes.pooled,
            duplicates=None,
            duplicates_together=groups is None and units is not None and not units.recur,
            split=Splitting(keyed, groups, time, stratified=False),
        )
        return cls(Side(pieces, table), classes.outputs, summary, units)

    @property
    def by_time(self) -> bool:
        return self.units is None

    @property
    def outputs(self) -> np.ndarray:
        """Each class's place among the sorted labels, by which tables count and models score."""
        return np.argsort(np.argsort(self.labels))

    def folds(self, most: int, repeats: int, seed: int) -> list[TallFold]:
        """Up to `most` in each repeat: as many as have every class on both sides."""
        for count in range(min(most, self.whole.table.counts.min()), 1, -1):
            if made := self._folds(count, repeats, seed):
                return made
        label, size = min(self.summary.class_counts.items(), key=lambda pair: pair[1])
        units = {"groups": "groups", "time": "periods"}.get("".join(self.summary.split.by))
        raise ValueError(
            f"Not even two folds can both learn and test every class; {label!r} has {size:,} of "
            f"the rows. Each class needs several {units or 'distinct rows'}: pool classes with "
            "--rare, or run without --scheduler, where folds are chosen with more care."
        )

    def _folds(self, count: int, repeats: int, seed: int) -> list[TallFold]:
        made, table = [], self.whole.table
        for repeat in range(1, repeats + 1):
            salt, *seeds = np.random.default_rng([seed, repeat]).integers(2**31, size=count + 1)
            pairs = split(table, self.units, count, int(salt))
            for number, (pair, own) in enumerate(zip(pairs, seeds, strict=True), 1):
                train, test = (Side(pieces, table.part(pieces)) for pieces in pair)
                if not (train.table.counts.all() and test.table.counts.all()):
                    return []
                made.append(TallFold(repeat, number, train, test, int(own)))
        return made

    def described(self, folds: list[TallFold], notes: list[str]) -> DataSummary:
        data, first = self.summary, [fold for fold in folds if fold.repeat == 1]
        tested = np.transpose([fold.test.table.counts[self.outputs] for fold in first])
        splitting = replace(
            data.split,
            folds=len(first),
            train_rows=[len(fold.train.table) for fold in first],
            test_rows=dict(zip(data.class_counts, tested.tolist(), strict=True)),
        )
        if self.units is not None and "groups" in splitting.by:
            counts = self.units.count, min(map(len, self.units.by_class))
            groups, fewest = (count if count < COUNTED_UNITS else None for count in counts)
            splitting = replace(splitting, groups=groups, fewest_groups=fewest)
        if data.duplicates_together:
            notes = ["All copies of a row share a fold.", *notes]
        return replace(data, split=splitting, notes=notes)


def _marked(piece: Piece, *masks: np.ndarray) -> Piece:
    return piece.take(np.any(masks, axis=0))
