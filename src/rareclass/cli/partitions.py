"""Parquet files as labelled partitions, each read by the worker that needs it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
import polars as pl

from rareclass.cli.running import split_target
from rareclass.distributed.pieces import Piece
from rareclass.distributed.spread import Spread
from rareclass.distributed.survey import MOST_CLASSES
from rareclass.evaluation.cluster import TallProblem
from rareclass.evaluation.problem import Classes
from rareclass.evaluation.profiler import check_few_classes
from rareclass.io.columns import as_text, filled_cells, plain_labels, read_labels
from rareclass.io.folders import Part, list_parts
from rareclass.io.formats import input_format
from rareclass.io.options import Reading
from rareclass.io.reading import Source
from rareclass.runtime.checks import check_choice
from rareclass.tables import Labels

PARTITION_CELLS = 1 << 23


def open_parts(path: Path, reading: Reading) -> list[Part]:
    if input_format(path, reading) != "parquet":
        raise ValueError(
            f"--scheduler reads Parquet, and {path} is not. Convert it, or leave out --scheduler."
        )
    reading.check_use(path, "parquet")
    return [piece for part in list_parts(path) for piece in part.cut(PARTITION_CELLS)]


@dataclass(frozen=True)
class Layout:
    """How a part becomes rows to learn from. `key` names the groups or, `by_time`, the time."""

    path: Path
    reading: Reading
    target: str
    drop: Sequence[str]
    key: str | None = None
    by_time: bool = False

    def typed(self, cells: pl.DataFrame) -> pl.DataFrame:
        """Labels lose their outer spaces here, but only all parts together settle a spelling."""
        table, _ = Source(self.path, "parquet", cells).typed(None, self.drop, self.reading)
        return table.with_columns(self.labels(cells)) if self.target in table.columns else table

    def labels(self, cells: pl.DataFrame) -> pl.Series:
        own = replace(self.reading, text=[self.target] * self.verbatim)
        labels = Source(self.path, "parquet", cells[[self.target]]).typed(None, (), own)[0][:, 0]
        if labels.dtype in (pl.String, pl.Categorical) and not self.verbatim:
            return filled_cells(labels.cast(pl.String), ())
        if labels.dtype == pl.Enum:
            return labels.cast(pl.String)
        return labels.fill_nan(None) if labels.dtype.is_float() else labels

    @property
    def verbatim(self) -> bool:
        return self.target in self.reading.text_columns([self.target])


@dataclass(frozen=True)
class Partitions:
    """`written` are the labels as the parts give them; `tidy` numbers each among the `labels`."""

    parts: list[Part]
    layout: Layout
    empty: pl.DataFrame  # the typed table's columns
    written: pl.Series
    tidy: np.ndarray
    labels: np.ndarray
    counts: np.ndarray

    @classmethod
    def open(
        cls,
        path: Path,
        reading: Reading,
        target: str,
        drop: Sequence[str],
        groups: str | None = None,
        time: str | None = None,
    ) -> Self:
        key, parts = time if groups is None else groups, open_parts(path, reading)
        if key == target:
            raise ValueError(f"The target {target!r} cannot also be the groups or the time.")
        drop = [name for name in drop if name != key]
        layout = Layout(path, reading, target, drop, key, time is not None)
        source = Source(path, "parquet", pl.DataFrame(schema=parts[0].schema))
        empty, _ = source.typed(target, drop, reading)
        X, _ = split_target(empty, target)
        if key is not None:
            check_choice(key, "--time" if layout.by_time else "--groups", X.columns)
            split_target(empty.drop(key), target)
        if nested := [c.name for c in X if c.dtype.is_nested() or c.dtype == pl.Binary]:
            raise ValueError(
                f"Column {nested[0]!r} holds {X[nested[0]].dtype}, which cannot be learnt from. "
                f"Pass --drop {nested[0]!r}."
            )

        tallies = pl.concat(Spread.of(parts).map(_tally, layout=layout).compute())
        tally = tallies.group_by("label").sum().sort("label")
        written = spelt = tally["label"].alias(target)
        check_few_classes(len(written), int(tally["rows"].sum()))
        if source.cells[target].dtype in (pl.String, pl.Categorical) and not layout.verbatim:
            # Repeats by rank tell the commonest spelling as well as all the rows would.
            ranks = tally["rows"].rank("dense").to_numpy().astype(np.intp)
            repeated = written.gather(np.arange(len(written)).repeat(ranks))
            spelt = read_labels(repeated, ()).gather(ranks.cumsum() - 1)
        labels = Labels.of(spelt, len(spelt))
        counts = np.bincount(labels.codes, tally["rows"].to_numpy()).astype(np.intp)
        return cls(parts, layout, empty, written, labels.codes, labels.values, counts)

    def pieces(self, labels: np.ndarray) -> Spread:
        """The rows, under these labels in the place of the table's own."""
        return Spread.of(self.parts).map(
            _piece, layout=self.layout, written=self.written, labels=labels[self.tidy]
        )

    def problem(self, rare: Sequence[str], name: str) -> TallProblem:
        classes, key = Classes.of(self.labels, self.counts, rare), self.layout.key
        groups, time = (None, key) if self.layout.by_time else (key, None)
        pieces = self.pieces(classes.outputs[classes.recode])
        return TallProblem.of(pieces, classes, name, groups, time)


def places(labels: pl.Series, written: pl.Series) -> np.ndarray:
    """Each label's position among the distinct ones."""
    return labels.replace_strict(written, range(len(written)), return_dtype=pl.Int64).to_numpy()


def _tally(part: Part, layout: Layout) -> pl.DataFrame:
    labels = layout.labels(part.read([layout.target])).alias("label")
    if labels.has_nulls():
        raise ValueError(
            f"{part.path} has no {layout.target!r} in its row "
            f"{part.start + labels.is_null().arg_true()[0] + 1}. Drop or label such rows."
        )
    tally = labels.value_counts(name="rows").cast({"rows": pl.Int64})
    if len(tally) > MOST_CLASSES:
        raise ValueError(
            f"The target has over {MOST_CLASSES:,} distinct values: is it the right column?"
        )
    return tally


def _piece(part: Part, layout: Layout, written: pl.Series, labels: np.ndarray) -> Piece:
    wanted = [name for name in part.schema if name not in layout.drop]
    text = [name for name in layout.reading.text_columns(wanted) if name in wanted]
    layout = replace(layout, drop=(), reading=replace(layout.reading, text=text))
    X, y = split_target(layout.typed(part.read(wanted)), layout.target)
    columns, key = {column.name: column for column in X}, None
    if layout.key is not None:
        keys = columns.pop(layout.key)
        if not (layout.by_time or layout.key in text):
            keys = plain_labels(filled_cells(as_text(keys), layout.reading.missing))
        key = _as_pandas(keys)
    rows = pd.DataFrame({name: _as_pandas(column) for name, column in columns.items()}, copy=False)
    return Piece(rows, pd.Series(labels[places(y, written)], name=y.name), key)


def _as_pandas(column: pl.Series) -> pd.Series:
    """In a type that does not depend on the part's gaps, so that integers stay whole."""
    kind = column.dtype
    if kind.is_integer() or kind == pl.Boolean:
        nullable: Any = "boolean" if kind == pl.Boolean else str(kind)
        values = pd.array(column.fill_null(strategy="zero").to_numpy(), nullable)
        values[column.is_null().to_numpy()] = pd.NA
        return pd.Series(values, name=column.name)
    plain: dict[Any, Any] = {
        pl.Categorical: pl.String,
        pl.Enum: pl.String,
        pl.Decimal: pl.Float64,
        pl.Null: pl.Float64,
        pl.Time: pl.Duration("ns"),
    }
    return column.cast(plain.get(kind.base_type(), kind)).to_pandas()
