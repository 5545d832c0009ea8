"""`rareclass resample`."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from rareclass.cli import options
from rareclass.cli.cluster import check_cluster, connected, refuse
from rareclass.cli.running import count_labels, plain_messages, split_target

if TYPE_CHECKING:
    import polars as pl

    from rareclass.io.options import Reading
    from rareclass.sampling import Plan, Sampler

Method = Annotated[
    str, typer.Option("--method", metavar="SAMPLER", help="A sampler; see 'rareclass methods'.")
]
Ratio = Annotated[
    float | None,
    typer.Option(
        "--ratio",
        metavar="R",
        help="The smallest class over the largest afterwards. By default, 1.",
    ),
]
Mark = Annotated[bool, typer.Option("--mark", help="Add a column 'synthetic': true for new rows.")]
Parents = Annotated[
    bool,
    typer.Option("--parents", help="Add 'parent1' and 'parent2': the input rows that made each."),
]


@options.with_reading
def resample(
    file: options.File,
    target: options.Target,
    output: options.TableOutput,
    method: Method = "rbnr",
    ratio: Ratio = None,
    mark: Mark = False,
    parents: Parents = False,
    rare: options.Rare = None,
    drop: options.Drop = None,
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    *,
    reading: "Reading",
) -> None:
    """Write a table again with its classes balanced. Real rows keep their values as written."""
    import polars as pl

    from rareclass.evaluation.problem import Problem
    from rareclass.evaluation.profiler import check_few_classes
    from rareclass.io.reading import read_source
    from rareclass.io.saving import output_format, save_table
    from rareclass.io.spelling import spell_column
    from rareclass.io.writing import check_output, check_output_folder

    with plain_messages():
        added = ["synthetic"] * mark + ["parent1", "parent2"] * parents
        if scheduler is not None:
            refuse(parents="a cluster keeps no record of them" if parents else None)
            check_output_folder(output, [file])
            check_cluster()
            from rareclass.cli.partitions import Partitions
            from rareclass.cli.resample_parts import resample_parts
            from rareclass.evaluation.cluster.methods import cluster_sampler

            sampler = cluster_sampler(_make_sampler(method, ratio, seed, jobs))
            with connected(scheduler, jobs, [file]), _naming_ratio():
                parts = Partitions.open(file, reading, target, drop or ())
                _check_free(added, parts.empty.columns, file)
                _show_counts(output, *resample_parts(parts, sampler, rare or (), mark, output))
            return

        check_output(output, [file])
        as_cells = output_format(output) != "parquet"
        sampler = _make_sampler(method, ratio, seed, jobs)
        source = read_source(file, reading, as_cells or [target])
        table, decimal = source.typed(target, drop or (), reading)
        _check_free(added, table.columns, file)
        X, labels = split_target(table, target)
        check_few_classes(labels.n_unique(), len(labels))
        y: Any = labels
        if rare:
            problem = Problem.of(X, labels, rare, file.name, join_twins=False)
            y = problem.labels[problem.classes]
        with _naming_ratio():
            rows, _ = sampler.fit_resample(X, y)

        plan, written, date_format = sampler.plan_, source.cells, reading.date_format
        if source.format == "parquet":
            new_values = [
                _in_own_type(new, read, written[read.name])
                for new, read in zip(rows.slice(len(plan.kept)), X, strict=True)
            ]
            rows = pl.concat([written[X.columns][plan.kept], pl.DataFrame(new_values)])
        elif as_cells:
            new_cells = [
                spell_column(new, plan.parents, written[read.name], read, decimal, date_format)
                for new, read in zip(rows.slice(len(plan.kept)), X, strict=True)
            ]
            rows = pl.concat([written[X.columns][plan.kept], pl.DataFrame(new_cells)])
        own_labels = written[target] if as_cells or source.format == "parquet" else labels
        rows = rows.with_columns(own_labels.gather(plan.origins))[table.columns]
        rows = rows.with_columns(marks for marks in _provenance(plan) if marks.name in added)
        separator = source.separator if source.format == "delimited" else None
        save_table([rows], output, rows.columns, separator)
        sides = labels, labels.gather(plan.kept), labels.gather(plan.parents[:, 0])
        _show_counts(output, *map(count_labels, sides))


def _check_free(added: list[str], columns: list[str], file: Path) -> None:
    if taken := [name for name in added if name in columns]:
        raise ValueError(f"{file} already has a column {taken[0]!r}. Rename it, or --drop it.")


@contextmanager
def _naming_ratio() -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise ValueError(str(error).replace("sampling_strategy", "--ratio")) from None


def _make_sampler(method: str, ratio: float | None, seed: int, jobs: int | None) -> "Sampler":
    from rareclass.evaluation.catalogue import SAMPLERS, usual_name
    from rareclass.runtime.checks import did_you_mean
    from rareclass.sampling import Cleaner

    name = usual_name(method, SAMPLERS)
    if name is None:
        raise ValueError(
            f"There is no sampler named {method!r}.{did_you_mean(method, SAMPLERS)} "
            "'rareclass methods' lists them."
        )
    sampler = SAMPLERS[name].kind(**SAMPLERS[name].settings, n_jobs=jobs)
    if ratio is not None:
        if isinstance(sampler, Cleaner):
            raise ValueError(f"{name} drops rows by a rule, not to a count. Leave out --ratio.")
        sampler.set_params(sampling_strategy=ratio)
    return sampler.set_params(random_state=seed) if hasattr(sampler, "random_state") else sampler


def _in_own_type(new: "pl.Series", read: "pl.Series", own: "pl.Series") -> "pl.Series":
    """New values of a Parquet column that --text had `read` as categories."""
    if new.dtype == own.dtype:
        return new
    first = read.is_first_distinct()
    return new.replace_strict(read.filter(first), own.filter(first), return_dtype=own.dtype)


def _provenance(plan: "Plan") -> "pl.DataFrame":
    """Rows count from 1. A real row is its own first parent, and has no second."""
    import numpy as np
    import polars as pl

    second = pl.Series(plan.parents[:, 1] + 1)
    return pl.DataFrame(
        {
            "synthetic": np.arange(len(plan)) >= len(plan.kept),
            "parent1": plan.origins + 1,
            "parent2": second.clear(len(plan.kept)).append(second),
        }
    )


def _show_counts(output: Path, before: Counter[Any], kept: Counter[Any], new: Counter[Any]) -> None:
    from rich.console import Console

    from rareclass.report.text import plain

    lines = [f"Wrote {kept.total() + new.total():,} rows to {output}."] + [
        f"  {label}: {count:,} -> {kept[label] + new[label]:,} "
        f"({kept[label]:,} real, {new[label]:,} new)"
        for label, count in before.most_common()
    ]
    lines.append("Train on these rows, but test on others that were set aside before resampling.")
    for line in lines:
        Console().print(plain(line), soft_wrap=True)
