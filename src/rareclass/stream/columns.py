"""Columns as a stream reveals them: new levels, and values that only tell the time."""

from typing import Any

import numpy as np

from rareclass.tables import Schema, Table

MOST_COLUMNS = 10_000
MOST_LEVELS = 1000  # later ones count as unseen, so that a column of identifiers stays bounded
TREND_ROWS = 24
LEAST_TREND = 0.9  # Kendall's tau with the order of arrival


def check_width(width: int) -> None:
    if width > MOST_COLUMNS:
        raise ValueError(
            f"The rows have {width} columns, but a stream classifier keeps dense rows of at most "
            f"{MOST_COLUMNS}. Select columns, or leave categories as text instead of one-hot."
        )


def extended(schema: Schema | None, table: Table) -> Schema:
    """The schema with the table's new levels and newly known kinds. Old codes stay as they are."""
    check_width(table.shape[1])
    found = Schema.of(table)
    if schema is not None and schema.kinds == found.kinds and not schema.n_levels.any():
        return schema
    levels: list[list[Any] | None] = [known and known[:MOST_LEVELS] for known in found.levels]
    kinds = list(found.kinds)
    for column, kind in enumerate(schema.kinds if schema else []):
        if schema and kind is not None:
            known = schema.levels[column]
            if known is not None and len(known) < MOST_LEVELS:
                new = table.column(column).as_nominal().levels or []
                known = list(dict.fromkeys(known + new))[:MOST_LEVELS]
            levels[column], kinds[column] = known, kind
    n_levels = np.array([0 if known is None else len(known) or 1 for known in levels], np.intp)
    return Schema((schema or found).names, levels, n_levels, kinds)


def trending(matrix: np.ndarray) -> np.ndarray:
    """A mask of the columns that rise or fall steadily down the rows."""
    if len(matrix) < TREND_ROWS:
        return np.zeros(matrix.shape[1], bool)
    some = matrix[np.linspace(0, len(matrix) - 1, TREND_ROWS).astype(np.intp)]
    earlier, later = np.triu_indices(TREND_ROWS, 1)
    steps = some[later] - some[earlier]
    return abs((steps > 0).mean(axis=0) - (steps < 0).mean(axis=0)) > LEAST_TREND
