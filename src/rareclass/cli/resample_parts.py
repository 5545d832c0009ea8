"""`rareclass resample --scheduler`: each worker writes the rows of its partitions."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from rareclass.cli.cluster import check_shared
from rareclass.cli.partitions import Layout, Partitions, places
from rareclass.distributed.pieces import Piece
from rareclass.distributed.spread import Spread, compute
from rareclass.evaluation.problem import Classes
from rareclass.io.folders import Part
from rareclass.io.writing import part_file, replacing_folder


def resample_parts(
    table: Partitions, sampler: Any, rare: Sequence[str], mark: bool, output: Path
) -> list[Counter[Any]]:
    """Write the folder. For each label, the rows that there were, that stay and that are new."""
    labels, layout, n_parts = table.labels, table.layout, len(table.parts)
    if rare:
        classes = Classes.of(labels, table.counts, rare)
        labels = classes.labels[classes.recode]
    heights = np.array([part.height for part in table.parts])
    schema = {name: table.parts[0].schema[name] for name in table.empty.columns}
    with replacing_folder(output) as folder:
        check_shared(folder)
        pieces = sampler.resample_pieces(table.pieces(labels))
        files = Spread.of(part_file(folder, number) for number in range(len(pieces)))
        old, young = range(n_parts), range(n_parts, len(pieces))
        real = pieces[old].map(
            _write_real,
            files[old],
            Spread.of(table.parts),
            Spread.of((heights.cumsum() - heights).tolist()),
            layout=layout,
            columns=list(schema),
            written=table.written,
            mark=mark,
        )
        bred = pieces[young].map(_write_new, files[young], schema=schema, mark=mark)
        kept, new = compute([real, bred])
    tallies = table.counts, np.bincount(table.tidy, np.sum(kept, axis=0)).astype(np.intp)
    names = table.labels.tolist()
    before, after = (Counter(dict(zip(names, t.tolist(), strict=True))) for t in tallies)
    return [before, after, sum(new, Counter())]


def _write_real(
    piece: Piece,
    file: Path,
    part: Part,
    start: int,
    layout: Layout,
    columns: list[str],
    written: pl.Series,
    mark: bool,
) -> np.ndarray:
    """Rows are copied from the input, so that they keep their values and types."""
    if len(piece.y) == 0:
        return np.zeros(len(written), np.intp)
    rows = part.read(columns)[piece.y.index.to_numpy() - start]
    _write(rows, file, False if mark else None)
    return np.bincount(places(layout.labels(rows), written), minlength=len(written))


def _write_new(
    piece: Piece, file: Path, schema: dict[str, pl.DataType], mark: bool
) -> Counter[Any]:
    rows = pl.from_pandas(piece.X.assign(**{str(piece.y.name): piece.y}))
    own = [_in_type(rows[name], kind) for name, kind in schema.items()]
    _write(pl.DataFrame(own), file, True if mark else None)
    return Counter(piece.y.value_counts().to_dict())


def _in_type(new: pl.Series, kind: pl.DataType) -> pl.Series:
    """Undo what --text and pandas did to a column's type."""
    if new.dtype == pl.String and kind == pl.Boolean:
        return new == "true"
    if new.dtype == pl.String and kind.is_temporal():
        return new.str.strptime(kind)  # type: ignore[arg-type]
    if new.dtype == pl.Duration and kind == pl.Time:
        new = new.dt.total_nanoseconds()
    return new.clear(len(new)).cast(kind) if kind == pl.Null else new.cast(kind)


def _write(rows: pl.DataFrame, file: Path, synthetic: bool | None) -> None:
    (rows if synthetic is None else rows.with_columns(synthetic=synthetic)).write_parquet(file)
