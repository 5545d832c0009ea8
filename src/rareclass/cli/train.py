"""`rareclass train`."""

from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from rareclass.cli import options
from rareclass.cli.cluster import check_cluster, connected
from rareclass.cli.running import (
    Outputs,
    command_line,
    plain_messages,
    progress_bar,
    read_structured,
    split_target,
)

if TYPE_CHECKING:
    from rareclass.io.options import Reading


def _option(metavar: str, text: str) -> Any:
    return typer.Option(metavar=metavar, help=text)


@options.with_reading
def train(
    context: typer.Context,
    file: options.File,
    target: options.Target,
    output: Annotated[Path, _option("FILE", "The model file to write, such as model.skops.")],
    method: Annotated[str, _option("NAME", "See 'rareclass methods'.")] = "auto",
    threshold: Annotated[
        str | None, _option("f1|gmean|P", "Flag for the best F1 (default) or G-mean, or above P.")
    ] = None,
    recall: Annotated[float | None, _option("R", "Flag this share of the rare rows.")] = None,
    precision: Annotated[float | None, _option("P", "Keep this share of flags right.")] = None,
    false_alarm_rate: Annotated[
        float | None, _option("X", "Flag at most this share of the common rows.")
    ] = None,
    flagged_share: Annotated[
        float | None, _option("X", "Flag at most this share of all rows.")
    ] = None,
    miss_cost: Annotated[
        str | None, _option("N|COL", "Flag for the least cost, where a miss costs this.")
    ] = None,
    false_alarm_cost: Annotated[
        str | None, _option("N|COL", "And where a false alarm costs this.")
    ] = None,
    rare: options.Rare = None,
    drop: options.Drop = None,
    groups: options.Groups = None,
    time: options.Time = None,
    folds: Annotated[
        int | None, _option("N", "Folds to test on. By default 5, or 3 from 20,000 rows.")
    ] = None,
    time_budget: Annotated[
        float | None, _option("SECONDS", "For all fits of auto together. By default, 60 for each.")
    ] = None,
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    report: options.Report = None,
    *,
    reading: "Reading",
) -> None:
    """Train a model, say how it does on held-out rows, and save it for 'rareclass predict'."""
    from rich.console import Console

    from rareclass.evaluation import training
    from rareclass.evaluation.problem import Problem
    from rareclass.io.models import Origin, write_model
    from rareclass.io.writing import check_output, write_whole
    from rareclass.report.text import plain
    from rareclass.report.training import as_html, show
    from rareclass.runtime.checks import check_number

    with plain_messages():
        for path in filter(None, [output, report]):
            check_output(path, [file])
        if report and report.resolve() == output.resolve():
            raise ValueError(f"--output and --report both name {output}. Give each its own file.")
        if time_budget is not None:
            check_number(time_budget, "--time-budget", above=True)
        goal = _operating_point(
            threshold,
            {"miss_cost": miss_cost, "false_alarm_cost": false_alarm_cost},
            recall=recall,
            precision=precision,
            false_alarm_rate=false_alarm_rate,
            flagged_share=flagged_share,
        )
        origin = Origin(
            target,
            missing=list(reading.missing),
            decimal=reading.decimal,
            date_format=reading.date_format,
        )
        problem: Any
        learn: Any = training.train
        name = file.absolute().name
        with ExitStack() as stack:
            if scheduler is None:
                source, table, mark = read_structured(
                    file, reading, target, groups, time, drop or ()
                )
                X, y = split_target(table, target)
                if y.dtype.is_decimal() or y.dtype.is_temporal():
                    y = y.cast(str)  # a model file cannot key a sampler's counts by these
                origin = replace(
                    origin,
                    width=source.cells.width,
                    day_formats=source.day_formats(X, reading.date_format),
                    decimal_comma=mark == ",",
                )
                del source  # its cells take more memory than the table
                problem = Problem.of(X, y, rare or (), name, groups=groups, time=time)
            else:
                check_cluster(groups, time)
                from rareclass.cli.partitions import Partitions
                from rareclass.evaluation import cluster
                from rareclass.evaluation.cluster.methods import Recipe

                Recipe.of(training.one_method(method))  # refused before any row is read
                stack.enter_context(connected(scheduler, jobs, [file]))
                parts = Partitions.open(file, reading, target, drop or (), groups, time)
                X, _ = split_target(parts.empty, target)
                origin = replace(origin, width=len(parts.parts[0].schema))
                problem, learn = parts.problem(rare or (), name), cluster.train
            truths = [column.name for column in X if column.dtype.to_python() is bool]
            origin = replace(origin, text=reading.text_columns(X.columns), truths=truths)
            _check_cost_columns([miss_cost, false_alarm_cost], problem.summary.columns)
            progress = stack.enter_context(progress_bar())
            model, assessment = learn(
                problem,
                method,
                goal,
                folds=folds,
                time_budget=time_budget,
                seed=seed,
                n_jobs=jobs,
                progress=progress,
            )
        assessment, console = replace(assessment, rerun=command_line(context)), Console()
        # The scores are shown even if the disk is full, and files written even if the pipe closes.
        try:
            write_model(model, output, origin)
            if report:
                write_whole(report, as_html(assessment))
        finally:
            show(assessment, console)
        which = "of all rows " if scheduler is None else ""
        console.print(plain(f"Saved the model {which}as {output}."), soft_wrap=True)
        Outputs(None, report).announce()


def _operating_point(
    threshold: str | None, costs: dict[str, str | None], **shares: float | None
) -> Any:
    """The `threshold` of a classifier, or None for the default."""
    from rareclass.classifiers.thresholds import BEST
    from rareclass.runtime.checks import check_number

    goals: dict[str, Any] = {}
    if threshold is not None:
        goals["--threshold"] = value = _number_or_name(threshold)
        if value not in BEST:
            check_number(value, "--threshold, if not f1 or gmean,", 0, 1)
    for name, share in shares.items():
        if share is not None:
            flag = f"--{name.replace('_', '-')}"
            goals[flag] = {name: check_number(share, flag, 0, 1)}
    if given := {name: _number_or_name(cost) for name, cost in costs.items() if cost is not None}:
        if len(given) < len(costs):
            raise ValueError("--miss-cost and --false-alarm-cost go together. Give both.")
        for name, cost in given.items():
            if not isinstance(cost, str):
                check_number(cost, f"--{name.replace('_', '-')}, if not a column,", above=True)
        goals["the costs"] = given
    if len(goals) > 1:
        raise ValueError(f"{' and '.join(goals)} each set the threshold. Choose one.")
    return next(iter(goals.values()), None)


def _number_or_name(written: str) -> float | str:
    with suppress(ValueError):
        return float(written)
    return written


def _check_cost_columns(costs: list[str | None], columns: list[str]) -> None:
    from rareclass.runtime.checks import did_you_mean

    for cost in filter(None, costs):
        if isinstance(_number_or_name(cost), str) and cost not in columns:
            raise ValueError(
                f"The cost {cost!r} is neither a number nor a column that the model learns from."
                f"{did_you_mean(cost, columns)} It cannot be the target, the groups, the time or "
                "a dropped column."
            )
