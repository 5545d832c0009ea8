"""One pass over the partitions, for the classes, the columns' levels and their scale."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from dask.dataframe.dispatch import concat

from rareclass.distributed.pieces import Piece
from rareclass.distributed.ranks import quantiles
from rareclass.distributed.rows import Coding
from rareclass.distributed.spread import Spread, compute
from rareclass.tables import Labels, Scaler, Schema, as_table
from rareclass.tables.containers import read_vector
from rareclass.tables.labels import code_labels
from rareclass.tables.scaling import Summary, block_sums, check_finite

MOST_LEVELS = 100_000
MOST_CLASSES = 1000
GLIMPSED_ROWS = 32


class _Findings(NamedTuple):
    labels: pd.Series
    counts: np.ndarray
    schema: Schema
    sums: np.ndarray


def survey(
    pieces: Spread, scale: bool, reads_values: bool
) -> tuple[Coding, np.ndarray, list[np.ndarray]]:
    """The coding, and each partition's number of rows of each class and its `glimpse`."""
    numbers = Spread.of(range(len(pieces)))
    looks = pieces.map(_look_at, numbers, reads_values=reads_values)
    findings, glimpses = compute([looks, pieces.map(glimpse, reads_values=reads_values)])
    filled = {at: found for at, found in enumerate(findings) if found is not None}
    if not filled:
        raise ValueError("X is empty: none of its partitions has a row.")
    examples, counts, schemas, sums = zip(*filled.values(), strict=True)
    labels = Labels.of(concat(list(examples)), sum(map(len, examples)))
    sizes = np.zeros((len(pieces), len(labels.values)), np.intp)
    sizes[np.repeat(list(filled), list(map(len, examples))), labels.codes] = np.concatenate(counts)

    _check_alike(dict(zip(filled, schemas, strict=True)))
    schema, summary = _merged(schemas), Summary.of(list(sums))
    scaler = Scaler.of(summary, schema.n_levels, scale)
    if len(gapped := np.flatnonzero(summary.has_gaps & (schema.n_levels == 0))):
        matrices = pieces.map(_encoded, schema=schema)
        columns = [matrices.map(np.take, indices=column, axis=1) for column in gapped]
        scaler.fills[gapped] = np.nan_to_num(quantiles(columns, [0.5] * len(columns)))
    return Coding(labels.values, schema, scaler), sizes, glimpses


def glimpse(piece: Piece, reads_values: bool) -> np.ndarray:
    """The number of rows and a few of them, by which to know a partition at its next reading."""
    count = len(piece.y)
    if not (count and reads_values):
        return np.array([count])
    some = as_table(piece.X.iloc[np.linspace(0, count - 1, GLIMPSED_ROWS).astype(np.intp)])
    return np.append(Schema.of(some).encode(some).astype(np.float64), count)


def _look_at(piece: Piece, number: int, reads_values: bool) -> _Findings | None:
    if len(piece.y) == 0:
        return None
    try:
        codes, examples = code_labels(read_vector(piece.y))
        if len(examples) > MOST_CLASSES:
            raise ValueError(f"y has over {MOST_CLASSES:,} classes. Is it the right column?")
        schema, sums = Schema(None, [], np.empty(0, np.intp), []), np.empty((7, 0))
        if reads_values:
            table = as_table(piece.X)
            schema = _checked(Schema.of(table))
            check_finite(matrix := schema.encode(table), schema.names)
            sums = block_sums(matrix)
    except ValueError as error:
        raise ValueError(f"In partition {number + 1}: {error}") from None
    return _Findings(piece.y.iloc[examples], np.bincount(codes), schema, sums)


def _check_alike(schemas: dict[int, Schema]) -> None:
    firsts: dict[int, tuple[str, int]] = {}
    for number, schema in schemas.items():
        for column, kind in enumerate(schema.kinds):
            if kind is None:
                continue
            if kind == "numbers" and schema.n_levels[column]:
                kind = "categories"
            usual, where = firsts.setdefault(column, (kind, number))
            if kind != usual:
                raise ValueError(
                    f"Column {(schema.names or [])[column]!r} holds {usual} in partition "
                    f"{where + 1}, but {kind} in partition {number + 1}. Give it one type, with "
                    "astype or the reader's dtype."
                )


def _merged(schemas: tuple[Schema, ...]) -> Schema:
    """The schema of all rows. A partition with only gaps in a column says nothing of it."""
    levels: list[list[Any] | None] = []
    kinds = [next(filter(None, own), None) for own in zip(*(s.kinds for s in schemas), strict=True)]
    for own in zip(*(schema.levels for schema in schemas), strict=True):
        found = list(dict.fromkeys(level for part in own for level in part or ()))
        levels.append(found if found or None not in own else None)
    n_levels = np.array([0 if known is None else len(known) or 1 for known in levels], np.intp)
    return _checked(Schema(schemas[0].names, levels, n_levels, kinds))


def _checked(schema: Schema) -> Schema:
    if schema.names and schema.n_levels.max() > MOST_LEVELS:
        raise ValueError(
            f"Column {schema.names[schema.n_levels.argmax()]!r} has over {MOST_LEVELS:,} different "
            "values, which every worker would have to hold. If it is an id, drop it."
        )
    return schema


def _encoded(piece: Piece, schema: Schema) -> np.ndarray:
    return schema.encode(as_table(piece.X)) if len(piece.X) else np.empty(piece.X.shape)
