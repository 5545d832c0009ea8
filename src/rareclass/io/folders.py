"""A folder of Parquet files as one table, in parts that can be read apart."""

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import polars as pl

# pandas and Dask store an unnamed index under these names. Row numbers give sorted labels away.
STORED_INDEX = re.compile(r"__index_level_\d+__|__null_dask_index__")
_ENDINGS = (".parquet", ".parq", ".pq")
_NULL_KEYS = ("__HIVE_DEFAULT_PARTITION__", "NULL")
_TEXT = pl.String, pl.Categorical, pl.Enum


@dataclass(frozen=True)
class Part:
    """Some rows of one file. `keys` are the values that its key=value folders give them."""

    path: Path
    keys: dict[str, Any]
    schema: dict[str, pl.DataType]
    height: int
    start: int = 0

    def read(self, columns: list[str] | None = None) -> pl.DataFrame:
        with readable(self.path):
            keys = (pl.lit(key, self.schema[name]).alias(name) for name, key in self.keys.items())
            rows = _scan(self.path).slice(self.start, self.height).with_columns(keys)
            # By position, since polars takes some names for patterns.
            places = {name: pl.nth(at) for at, name in enumerate(rows.collect_schema())}
            wanted = (places[name].cast(self.schema[name]) for name in columns or self.schema)
            return rows.select(wanted).collect()

    def cut(self, cells: int) -> list["Part"]:
        """Equal parts of at most about so many cells."""
        count = -(-self.height * len(self.schema) // cells)
        step = -(-self.height // count)
        return [
            replace(self, start=self.start + at, height=min(step, self.height - at))
            for at in range(0, self.height, step)
        ]


@contextmanager
def readable(path: Path) -> Iterator[None]:
    try:
        yield
    except pl.exceptions.PolarsError as error:
        raise ValueError(f"{path} is not a readable Parquet file: {error}") from None


def list_parts(path: Path) -> list[Part]:
    """One for each file with rows, all with the same columns. `path` may also be one file."""
    files = list(_files(path.absolute())) if path.is_dir() else [path.absolute()]
    if not files:
        raise ValueError(f"{path} is a folder with no Parquet files. Name one that has, or a file.")
    parts = [_describe(file, file.relative_to(path.absolute()).parts[:-1]) for file in files]
    parts = [part for part in parts if part.height]
    if not parts:
        raise ValueError(f"{path} has no rows.")
    schema = _common_schema(parts)
    for name in schema:
        if all(name in part.keys for part in parts):
            values = _typed_keys(pl.Series([part.keys[name] for part in parts], dtype=pl.String))
            schema[name] = values.dtype
            for part, value in zip(parts, values, strict=True):
                part.keys[name] = value
    return [replace(part, schema=schema) for part in parts]


def _files(folder: Path) -> Iterator[Path]:
    """In natural order, without the writers' own records such as _SUCCESS and .crc files."""
    if (folder / "_delta_log").is_dir() or any(folder.glob("metadata/*.metadata.json")):
        raise ValueError(
            f"{folder} is a Delta or Iceberg table, whose files may hold rows that were since "
            "deleted. Export it to plain Parquet files."
        )
    for entry in sorted(folder.iterdir(), key=_natural):
        if entry.name.startswith(".") or (entry.name.startswith("_") and "=" not in entry.name):
            continue
        if entry.is_dir():
            yield from _files(entry)
        elif entry.stat().st_size and (entry.suffix.lower() in _ENDINGS or is_parquet(entry)):
            yield entry
        else:
            cause = "is not a Parquet file" if entry.stat().st_size else "is empty"
            warnings.warn(f"{entry} {cause}, and is left out.", stacklevel=2)


def is_parquet(file: Path) -> bool:
    with file.open("rb") as content:
        return content.read(4) == b"PAR1"


def _natural(entry: Path) -> tuple[list[Any], str]:
    runs = re.split(r"(\d+)", entry.name)
    return [int(run) if at % 2 else run for at, run in enumerate(runs)], entry.name


def _scan(file: Path) -> pl.LazyFrame:
    return pl.scan_parquet(file, glob=False, hive_partitioning=False)


def _describe(file: Path, folders: tuple[str, ...]) -> Part:
    with readable(file):
        rows = _scan(file)
        stored, height = rows.collect_schema(), rows.select(pl.len()).collect().item()
    schema = {name: kind for name, kind in stored.items() if not STORED_INDEX.fullmatch(name)}
    pairs = (map(unquote, folder.split("=", 1)) for folder in folders if "=" in folder[1:])
    keys = {
        key: None if value in _NULL_KEYS else value for key, value in pairs if key not in schema
    }
    return Part(file, keys, schema | dict.fromkeys(keys, pl.String()), height)


def _common_schema(parts: list[Part]) -> dict[str, pl.DataType]:
    first, schema = parts[0], dict(parts[0].schema)
    for part in parts[1:]:
        if odd := sorted(schema.keys() ^ part.schema.keys()):
            verb = "lacks the" if odd[0] in schema else "has a further"
            raise ValueError(
                f"{part.path} {verb} column {odd[0]!r}, unlike {first.path}. The files of a "
                "folder must have the same columns: move it away, or write it anew."
            )
        for name, kind in part.schema.items():
            if (common := _common_type(schema[name], kind)) is None:
                raise ValueError(
                    f"Column {name!r} holds {kind} in {part.path}, but {schema[name]} in the "
                    "files before it. Move that file away, or write it anew with the same type."
                )
            schema[name] = common
    return schema


def _common_type(one: pl.DataType, other: pl.DataType) -> pl.DataType | None:
    """pandas writes integers with gaps as floats, and a column of only gaps without a type."""
    if one == other or pl.Null in (one, other):
        return other if one == pl.Null else one
    if isinstance(one, _TEXT) and isinstance(other, _TEXT):
        return pl.String()
    zones = {getattr(kind, "time_zone", kind) for kind in (one, other)}
    if (one.is_numeric() and other.is_numeric()) or len(zones) == 1:
        both = [pl.DataFrame(schema={"": kind}) for kind in (one, other)]
        return pl.concat(both, how="vertical_relaxed").dtypes[0]
    return None


def _typed_keys(keys: pl.Series) -> pl.Series:
    """As numbers or dates if that loses nothing, so that 007 stays a code."""
    readings = [
        keys.cast(pl.Int64, strict=False),
        keys.cast(pl.Float64, strict=False),
        keys.str.to_date("%Y-%m-%d", strict=False),
        keys.str.to_lowercase() == "true",
    ]
    for values in readings:
        if values.cast(pl.String).eq_missing(keys.str.to_lowercase()).all():
            return values
    return keys
